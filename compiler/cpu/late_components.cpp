// A search compares one component of each record, and wants the others of only the last. In lanes, a loop would gather
// them all and carry them through its rounds.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::ExtractElementInst;
using llvm::Instruction;
using llvm::Value;

bool changes_no_memory(const llvm::Loop& loop) {
  return llvm::all_of(loop.blocks(), [](const llvm::BasicBlock* block) {
    return llvm::none_of(*block, [](const Instruction& instruction) { return instruction.mayHaveSideEffects(); });
  });
}

// Only an index should leave the loop, since lanes carry that more cheaply than a pointer.
Value* address_after(Value* value, const llvm::Loop& loop, llvm::IRBuilderBase& builder) {
  if (loop.isLoopInvariant(value)) return value;
  // The freeze keeps the copy from being merged with the original.
  if (!llvm::isa<llvm::GetElementPtrInst, llvm::CastInst>(value)) return builder.CreateFreeze(value);
  Instruction* copy = llvm::cast<Instruction>(value)->clone();
  for (llvm::Use& operand : copy->operands()) operand = address_after(operand, loop, builder);
  return builder.Insert(copy);
}

void load_alone(ExtractElementInst& component, const llvm::LoadInst& whole, Value* address,
                llvm::IRBuilderBase& builder) {
  const std::uint64_t offset = llvm::cast<llvm::ConstantInt>(component.getIndexOperand())->getZExtValue() *
                               whole.getDataLayout().getTypeAllocSize(component.getType());
  component.replaceAllUsesWith(
      builder.CreateAlignedLoad(component.getType(), builder.CreateConstGEP1_64(builder.getInt8Ty(), address, offset),
                                llvm::commonAlignment(whole.getAlign(), offset)));
}

void split_load(llvm::LoadInst& load, const llvm::Loop& loop) {
  llvm::SmallVector<ExtractElementInst*> needed;
  llvm::SmallVector<ExtractElementInst*> late;
  const auto is_inside = [&](const llvm::User* user) { return loop.contains(llvm::cast<Instruction>(user)); };
  for (llvm::User* user : load.users()) {
    auto* component = llvm::dyn_cast<ExtractElementInst>(user);
    const auto* index =
        component != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(component->getIndexOperand()) : nullptr;
    if (index == nullptr || index->uge(llvm::cast<llvm::FixedVectorType>(load.getType())->getNumElements())) return;
    (llvm::any_of(component->users(), is_inside) ? needed : late).push_back(component);
  }
  if (needed.size() != 1 || late.empty()) return;
  llvm::BasicBlock* exit = loop.getExitBlock();
  llvm::FoldSingleEntryPHINodes(exit);
  llvm::IRBuilder<> builder(exit, exit->getFirstInsertionPt());
  Value* address = address_after(load.getPointerOperand(), loop, builder);
  for (ExtractElementInst* component : late) load_alone(*component, load, address, builder);
  builder.SetInsertPoint(&load);
  load_alone(*needed.front(), load, load.getPointerOperand(), builder);
  // Only now, since one of them may have been the place to insert at.
  for (llvm::User* component : llvm::make_early_inc_range(load.users()))
    llvm::cast<Instruction>(component)->eraseFromParent();
  load.eraseFromParent();
}

}  // namespace

void load_late_components_after_loops(llvm::Function& kernel) {
  if (kernel.size() == 1) return;
  PassRunner analyses(kernel);
  const auto& loops = analyses.get<llvm::LoopAnalysis>();
  for (llvm::LoadInst* load : instructions_of<llvm::LoadInst>(kernel)) {
    const llvm::Loop* loop = loops.getLoopFor(load->getParent());
    if (loop == nullptr || !load->isSimple() || !load->getType()->isVectorTy() ||
        load->getType()->getScalarSizeInBits() < 32 || loop->getExitBlock() == nullptr || !loop->hasDedicatedExits() ||
        loop->getExitingBlock() != load->getParent() || !changes_no_memory(*loop)) {
      continue;
    }
    split_load(*load, *loop);
  }
}

}  // namespace teracl::compiler::cpu
