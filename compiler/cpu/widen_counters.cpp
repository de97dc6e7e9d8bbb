// An address with an i32 index costs an addition and a sign extension each time round a loop. An access that is made in
// every iteration always has a valid index, so its steps never wrap, and a 64-bit counter gives the same addresses.
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Value;

// Null unless the instruction accesses the same lanes in each iteration in which it runs.
llvm::Use* steady_address(llvm::Instruction& instruction, const llvm::Loop& loop) {
  if (llvm::isa<llvm::LoadInst>(instruction)) return &instruction.getOperandUse(0);
  if (llvm::isa<llvm::StoreInst>(instruction)) return &instruction.getOperandUse(1);
  auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  const bool is_steady_load = call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::masked_load &&
                              loop.isLoopInvariant(call->getArgOperand(1));
  return is_steady_load ? &call->getArgOperandUse(0) : nullptr;
}

class CounterWidener {
 public:
  CounterWidener(const llvm::Loop& loop, llvm::ScalarEvolution& evolution)
      : loop_(loop), evolution_(evolution), expander_(evolution, ""), builder_(loop.getHeader()->getContext()) {}

  bool widen(llvm::Use& address) {
    auto* user = llvm::cast<llvm::Instruction>(address.getUser());
    llvm::APInt displacement(64, 0);
    auto* indexed = llvm::dyn_cast<llvm::GetElementPtrInst>(
        address->stripAndAccumulateConstantOffsets(user->getDataLayout(), displacement, /*AllowNonInbounds=*/true));
    if (indexed == nullptr || indexed->getType() != address->getType() || indexed->getNumIndices() != 1 ||
        !indexed->getOperand(1)->getType()->isIntegerTy(32) || !loop_.isLoopInvariant(indexed->getOperand(0))) {
      return false;
    }
    const auto* index = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution_.getSCEV(indexed->getOperand(1)));
    llvm::Instruction* before = loop_.getLoopPreheader()->getTerminator();
    if (index == nullptr || index->getLoop() != &loop_ || !index->isAffine() ||
        !expander_.isSafeToExpandAt(index->getStart(), before) ||
        !expander_.isSafeToExpandAt(index->getOperand(1), before)) {
      return false;
    }
    Value* counter = counter_for(index->getOperand(1));
    Value* start = extended(index->getStart());
    Value* first = builder_.CreateGEP(indexed->getSourceElementType(), indexed->getOperand(0), start);
    builder_.SetInsertPoint(user);
    address.set(builder_.CreatePtrAdd(builder_.CreateGEP(indexed->getSourceElementType(), first, counter),
                                      builder_.getInt(displacement)));
    return true;
  }

 private:
  // Leaves the builder in the preheader.
  Value* extended(const llvm::SCEV* word) {
    llvm::Instruction* before = loop_.getLoopPreheader()->getTerminator();
    builder_.SetInsertPoint(before);
    return builder_.CreateSExt(expander_.expandCodeFor(word, word->getType(), before), builder_.getInt64Ty());
  }

  Value* counter_for(const llvm::SCEV* step) {
    llvm::PHINode*& counter = counters_[step];
    if (counter != nullptr) return counter;
    Value* wide_step = extended(step);
    builder_.SetInsertPoint(loop_.getHeader()->begin());
    counter = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    counter->addIncoming(builder_.getInt64(0), loop_.getLoopPreheader());
    builder_.SetInsertPoint(loop_.getLoopLatch()->getTerminator());
    counter->addIncoming(builder_.CreateAdd(counter, wide_step), loop_.getLoopLatch());
    return counter;
  }

  const llvm::Loop& loop_;
  llvm::ScalarEvolution& evolution_;
  llvm::SCEVExpander expander_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<const llvm::SCEV*, llvm::PHINode*> counters_;  // By their step.
};

}  // namespace

bool widen_counters(PassRunner& passes) {
  // A larger loop hides its scalar work, and has no registers to spare for more addresses.
  constexpr std::size_t kMostAccesses = 48;
  const auto& dominators = passes.get<llvm::DominatorTreeAnalysis>();
  bool changed = false;
  for (const llvm::Loop* loop : passes.get<llvm::LoopAnalysis>().getLoopsInPreorder()) {
    if (!loop->isInnermost() || !loop->isLoopSimplifyForm()) continue;
    llvm::SmallVector<llvm::Use*> addresses;
    for (llvm::BasicBlock* block : loop->blocks()) {
      if (!dominators.dominates(block, loop->getLoopLatch())) continue;
      for (llvm::Instruction& instruction : *block) {
        if (llvm::Use* address = steady_address(instruction, *loop)) addresses.push_back(address);
      }
    }
    if (addresses.size() > kMostAccesses) continue;
    CounterWidener widener(*loop, passes.get<llvm::ScalarEvolutionAnalysis>());
    for (llvm::Use* address : addresses) changed |= widener.widen(*address);
  }
  return changed;
}

}  // namespace teracl::compiler::cpu
