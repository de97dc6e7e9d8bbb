#include "compiler/r600/legalize/regroup.h"

#include <llvm/IR/InstIterator.h>

#include <bit>

#include "compiler/r600/legalize/accesses.h"

namespace teracl::r600::legalize {
namespace {

std::vector<llvm::Instruction*> queries(llvm::Function& kernel, LegalOp id, unsigned axis) {
  std::vector<llvm::Instruction*> found;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (legal_op_of(instruction) == id && constant_operand(llvm::cast<llvm::CallInst>(instruction), 0) == axis)
      found.push_back(&instruction);
  }
  return found;
}

void replace(const std::vector<llvm::Instruction*>& old, Val id) {
  for (llvm::Instruction* query : old) query->replaceAllUsesWith(id.get());
}

}  // namespace

bool items_share_nothing(const llvm::Function& kernel) {
  return llvm::none_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    return accesses_local_memory(instruction) || legal_op_of(instruction) == LegalOp::Barrier;
  });
}

void regroup(LegalFunction& legal, const Chip& chip, const compiler::Extent& local_size) {
  llvm::Function& kernel = *legal.function;
  const Arrangement& arrangement = legal.layout.arrangement;
  const unsigned axis = arrangement.axis;
  Emitter emitter(kernel, chip);
  emitter.builder().SetInsertPoint(kernel.getEntryBlock().begin());
  if (arrangement.parts > 1) {
    const auto items = queries(kernel, LegalOp::LocalId, axis);
    const auto part_size = static_cast<std::uint32_t>(arrangement.shape(local_size, {}).threads.at(axis));
    replace(items, emitter.op(LegalOp::MulAddU24,
                              {emitter.op(LegalOp::GroupId, {2}), part_size, emitter.op(LegalOp::LocalId, {axis})}));
    return;
  }
  const auto depths = queries(kernel, LegalOp::LocalId, 2);
  const auto groups = queries(kernel, LegalOp::GroupId, axis);
  const auto depth = static_cast<std::uint32_t>(local_size[2]);
  const Val z = emitter.op(LegalOp::LocalId, {2});
  const Val group = emitter.op(
      LegalOp::MulAddU24, {emitter.op(LegalOp::GroupId, {axis}), arrangement.joined, z >> std::countr_zero(depth)});
  replace(depths, z & (depth - 1));
  replace(groups, group);
  skip_missing_groups(kernel, *group.get(), axis);
}

llvm::BasicBlock::iterator start_of(llvm::Function& kernel) {
  llvm::BasicBlock& entry = kernel.getEntryBlock();
  const auto spill_base =
      llvm::find_if(entry, [](const llvm::Instruction& step) { return legal_op_of(step) == LegalOp::SpillBase; });
  return spill_base == entry.end() ? entry.begin() : std::next(spill_base);
}

Val thread_in_group(Emitter& emitter, const std::optional<compiler::Extent>& threads) {
  Val thread = emitter.word(0);
  for (const unsigned axis : {2, 1, 0}) {
    if (threads && threads->at(axis) == 1) continue;
    const Val count =
        threads ? emitter.word(threads->at(axis)) : emitter.op(LegalOp::Argument, {abi::kLocalSize + axis});
    const Val id = emitter.op(LegalOp::LocalId, {axis});
    thread = thread.is_zero() ? id : emitter.op(LegalOp::MulAddU24, {thread, count, id});
  }
  return thread;
}

// SpillBase stays in the entry block.
void skip_missing_groups(llvm::Function& kernel, llvm::Value& group, unsigned axis) {
  llvm::BasicBlock& entry = kernel.getEntryBlock();
  const auto first_access = llvm::find_if(entry, [](const llvm::Instruction& instruction) {
    return instruction.isTerminator() ||
           (instruction.mayReadOrWriteMemory() && legal_op_of(instruction) != LegalOp::SpillBase);
  });
  llvm::BasicBlock* body = entry.splitBasicBlock(first_access);
  const auto exit = llvm::find_if(kernel, [](const llvm::BasicBlock& block) { return llvm::succ_empty(&block); });
  if (exit == kernel.end()) return;  // Then the groups that exist never end either.
  llvm::BasicBlock* end = exit->splitBasicBlock(exit->getTerminator());
  entry.getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(&entry);
  llvm::Value* groups = call_legal_op(builder, LegalOp::Argument, {builder.getInt32(abi::kDispatchGroups + axis)});
  builder.CreateCondBr(builder.CreateICmpULT(&group, groups), body, end);
}

}  // namespace teracl::r600::legalize
