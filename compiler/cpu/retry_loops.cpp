// Lanes that go round a compare-and-exchange loop together spoil each other's attempts, and those that wait for a lock
// keep its holder from going on.
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

bool is_exchange(const Instruction& instruction) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  return llvm::isa<llvm::AtomicCmpXchgInst>(instruction) ||
         (update != nullptr && update->getOperation() == llvm::AtomicRMWInst::Xchg && !update->use_empty());
}

bool can_outline(const llvm::Loop& loop) {
  const BasicBlock* exit = loop.getUniqueExitBlock();
  const auto stays_in_lanes = [](const Instruction& step) {
    return llvm::isa<llvm::FenceInst>(step) || is_barrier(step);
  };
  return exit != nullptr &&
         llvm::all_of(exit->phis(),
                      [](const llvm::PHINode& phi) {
                        return phi.getType()->isSingleValueType() && !phi.getType()->isVectorTy();
                      }) &&
         llvm::none_of(loop.blocks(), [&](const BasicBlock* block) { return llvm::any_of(*block, stays_in_lanes); });
}

// The values that the blocks use and do not define.
llvm::SetVector<Value*> inputs_of(const llvm::SetVector<BasicBlock*>& blocks) {
  llvm::SetVector<Value*> inputs;
  for (BasicBlock* block : blocks) {
    for (Instruction& instruction : *block) {
      for (Value* operand : instruction.operands()) {
        auto* source = llvm::dyn_cast<Instruction>(operand);
        if (source != nullptr ? !blocks.contains(source->getParent()) : llvm::isa<llvm::Argument>(operand)) {
          inputs.insert(operand);
        }
      }
    }
  }
  return inputs;
}

// The function returns the values of the exit's phis.
void outline(const llvm::Loop& loop) {
  BasicBlock* before = loop.getLoopPreheader();
  BasicBlock* exit = loop.getUniqueExitBlock();
  llvm::SetVector<BasicBlock*> blocks(loop.block_begin(), loop.block_end());
  BasicBlock* after = exit->splitBasicBlock(exit->getFirstNonPHIIt());
  blocks.insert(exit);
  const llvm::SetVector<Value*> inputs = inputs_of(blocks);
  if (llvm::any_of(inputs, [](const Value* input) { return input->getType()->isStructTy(); })) return;
  const auto outputs = llvm::to_vector_of<Value*>(llvm::make_pointer_range(exit->phis()));

  const auto types_of = [](const auto& values) { return llvm::map_to_vector(values, std::mem_fn(&Value::getType)); };
  auto* results_type = llvm::StructType::get(before->getContext(), types_of(outputs));
  llvm::Function* function = llvm::Function::Create(llvm::FunctionType::get(results_type, types_of(inputs), false),
                                                    llvm::GlobalValue::InternalLinkage, "", before->getModule());
  llvm::IRBuilder<> builder(BasicBlock::Create(before->getContext(), "", function));
  builder.CreateBr(loop.getHeader());
  loop.getHeader()->replacePhiUsesWith(before, builder.GetInsertBlock());
  for (BasicBlock* block : blocks) function->splice(function->end(), before->getParent(), block->getIterator());
  for (auto [input, argument] : llvm::zip_equal(inputs, function->args())) {
    input->replaceUsesWithIf(&argument, [&](const llvm::Use& use) {
      return llvm::cast<Instruction>(use.getUser())->getFunction() == function;
    });
  }

  builder.SetInsertPoint(before->getTerminator());
  Value* results = builder.CreateCall(function, inputs.getArrayRef());
  for (const auto [index, output] : llvm::enumerate(outputs)) {
    output->replaceAllUsesWith(builder.CreateExtractValue(results, index));
  }
  before->getTerminator()->setSuccessor(0, after);
  exit->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(exit);
  builder.CreateAggregateRet(outputs.data(), outputs.size());
}

}  // namespace

bool waits_for_lock(const BlockOrder& order) {
  return llvm::any_of(order.entries(), [&](const BlockOrder::Entry& entry) {
    const llvm::Loop* loop = order.loops().getLoopFor(entry.block);
    return loop != nullptr && llvm::any_of(*entry.block, [&](const Instruction& step) {
             return is_exchange(step) && loop->hasLoopInvariantOperands(&step);
           });
  });
}

void outline_retry_loops(llvm::Function& item) {
  if (llvm::none_of(llvm::instructions(item), llvm::IsaPred<llvm::AtomicCmpXchgInst>)) return;
  const BlockOrder order(item);
  const auto retries = [](const llvm::Loop* loop) {
    return loop->isInnermost() && llvm::any_of(loop->blocks(), [&](const BasicBlock* block) {
             return llvm::any_of(*block, [&](const Instruction& step) {
               return llvm::isa<llvm::AtomicCmpXchgInst>(step) && loop->isLoopInvariant(step.getOperand(0));
             });
           });
  };
  // One loop's exit may be the next one's preheader, and outlining the later loop leaves the earlier one's blocks
  // alone.
  for (const BlockOrder::Entry& entry : llvm::reverse(order.entries())) {
    const llvm::Loop* loop = order.loops().getLoopFor(entry.block);
    if (order.loops().isLoopHeader(entry.block) && retries(loop) && can_outline(*loop)) outline(*loop);
  }
}

}  // namespace teracl::compiler::cpu
