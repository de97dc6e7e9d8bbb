// In a loop such as `for (i = id; i < n; i += items)`, the lanes part only in the last round. The rounds before it run
// in a copy that no lane leaves alone, which needs no masks and no selects.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/divergence.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::BasicBlock;
using llvm::BranchInst;
using llvm::Value;

// Its guard either enters the preheader or skips to where the exit leads.
struct GuardedLoop {
  const llvm::Loop* loop;
  BranchInst* guard;
  BranchInst* test;
};

// Whether it may run once more, and for items that would not have reached it.
bool is_harmless(const BasicBlock& block) {
  return llvm::all_of(llvm::make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator()),
                      [](const llvm::Instruction& instruction) {
                        return !instruction.mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(&instruction);
                      });
}

std::optional<GuardedLoop> as_guarded(const llvm::Loop& loop) {
  BasicBlock* preheader = loop.getLoopPreheader();
  BasicBlock* before = preheader->getSinglePredecessor();
  BasicBlock* exiting = loop.getExitingBlock();
  const BasicBlock* exit = loop.getExitBlock();
  const BasicBlock* latch = loop.getLoopLatch();
  if (before == nullptr || exiting == nullptr || exit == nullptr || latch->size() != 1 ||
      latch->getSinglePredecessor() != exiting ||
      !llvm::is_contained(llvm::successors(before), exit->getSingleSuccessor()) || !preheader->phis().empty() ||
      !is_harmless(*preheader) || !is_harmless(*exit)) {
    return std::nullopt;
  }
  return GuardedLoop{&loop, llvm::cast<BranchInst>(before->getTerminator()),
                     llvm::cast<BranchInst>(exiting->getTerminator())};
}

// Whether the items' places in the block alone decide which of them leave first.
bool ends_by_position(const BranchInst& test, const Divergence& divergence) {
  const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(test.getCondition());
  return comparison != nullptr && !divergence.shape_of(comparison).uniform() &&
         llvm::none_of(comparison->operands(), [&](const Value* side) { return divergence.shape_of(side).varying; });
}

// Makes the branch go to `instead` if it would send all items to `wanted`, and else to `otherwise`. Returns each item's
// own wish.
Value* branch_together(BranchInst& branch, const BasicBlock* wanted, BasicBlock* instead, BasicBlock* otherwise) {
  llvm::IRBuilder<> builder(&branch);
  Value* wish = branch.getSuccessor(0) == wanted ? branch.getCondition() : builder.CreateNot(branch.getCondition());
  branch.setCondition(holds_for_all(builder, wish));
  branch.setSuccessor(0, instead);
  branch.setSuccessor(1, otherwise);
  return wish;
}

void run_full_rounds_first(const GuardedLoop& guarded) {
  const llvm::Loop& loop = *guarded.loop;
  BasicBlock* const before = guarded.guard->getParent();
  BasicBlock* const preheader = loop.getLoopPreheader();
  BasicBlock* const latch = loop.getLoopLatch();
  BasicBlock* const exit = loop.getExitBlock();
  BasicBlock* const after = exit->getSingleSuccessor();
  llvm::Function* function = before->getParent();

  // Both loops need what it computes.
  for (llvm::Instruction& instruction : *preheader) instruction.dropUBImplyingAttrsAndMetadata();
  before->splice(guarded.guard->getIterator(), preheader, preheader->begin(),
                 preheader->getTerminator()->getIterator());

  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<BasicBlock*> blocks{preheader, exit};
  blocks.append(loop.block_begin(), loop.block_end());
  for (BasicBlock*& block : blocks) {
    BasicBlock* copy = llvm::CloneBasicBlock(block, copies, "", function);
    copies[std::exchange(block, copy)] = copy;
  }
  llvm::remapInstructionsInBlocks(blocks, copies);
  const auto copy_of = [&]<typename T>(T* original) {
    Value* copy = copies.lookup(original);
    return copy != nullptr ? llvm::cast<T>(copy) : original;
  };

  // The original loop takes over from whichever came last: the guard, or the copy.
  BasicBlock* const rest = BasicBlock::Create(function->getContext(), "", function, preheader);
  llvm::IRBuilder<> builder(rest);
  const auto latest = [&](Value* at_guard, Value* after_copy) {
    llvm::PHINode* phi = builder.CreatePHI(at_guard->getType(), 2);
    phi->addIncoming(at_guard, before);
    phi->addIncoming(after_copy, copy_of(exit));
    return phi;
  };
  for (llvm::PHINode& phi : loop.getHeader()->phis()) {
    phi.setIncomingValueForBlock(
        preheader, latest(phi.getIncomingValueForBlock(preheader), copy_of(phi.getIncomingValueForBlock(latch))));
  }
  for (llvm::PHINode& phi : after->phis()) {
    phi.setIncomingValueForBlock(
        before, latest(phi.getIncomingValueForBlock(before), copy_of(phi.getIncomingValueForBlock(exit))));
  }
  after->replacePhiUsesWith(before, rest);
  copy_of(exit)->getTerminator()->setSuccessor(0, rest);
  Value* enters = branch_together(*guarded.guard, preheader, copy_of(preheader), rest);
  Value* stays = branch_together(*copy_of(guarded.test), copy_of(latch), copy_of(latch), copy_of(exit));
  builder.CreateCondBr(latest(enters, stays), preheader, after);
}

}  // namespace

void split_off_full_rounds(llvm::Function& item, const LaneLayout& lanes) {
  if (item.size() == 1) return;
  std::size_t budget = 600 / lanes.rows;  // In instructions, since copies take time to compile.
  const BlockOrder order(item);
  if (order.loops().empty()) return;
  const Divergence divergence(order, argument_shapes(item, lanes), lanes.width);
  llvm::SmallVector<GuardedLoop> chosen;
  for (const llvm::Loop* loop : order.loops().getLoopsInPreorder()) {
    if (!loop->isInnermost() || llvm::any_of(loop->blocks(), has_barrier)) continue;
    const std::optional<GuardedLoop> guarded = as_guarded(*loop);
    if (!guarded || !ends_by_position(*guarded->test, divergence) || size_of_round(*loop) > budget) continue;
    budget -= size_of_round(*loop);
    chosen.push_back(*guarded);
  }
  for (const GuardedLoop& guarded : chosen) run_full_rounds_first(guarded);
}

}  // namespace teracl::compiler::cpu
