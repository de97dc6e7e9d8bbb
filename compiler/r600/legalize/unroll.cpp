#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include <bit>

#include "compiler/r600/legalize/prepare.h"

namespace teracl::r600::legalize {
namespace {

constexpr unsigned kMaxCopies = 8;
constexpr unsigned kBodyBudget = 400;  // In instructions after unrolling.
constexpr unsigned kFunctionBudget = 8192;
constexpr unsigned kExpansionCost = 16;

unsigned cost_of(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::PHINode, llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) return 0;
  const bool expands = instruction.isIntDivRem() || instruction.getOpcode() == llvm::Instruction::FDiv;
  return expands ? kExpansionCost : 1;
}

// Only a loop of one block gains: each copy of a branch would cost as many clauses as before.
unsigned copies_for(llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  if (loop.getNumBlocks() != 1 || !loop.isLoopSimplifyForm() ||
      (llvm::hasUnrollTransformation(&loop) & llvm::TM_Disable) != 0) {
    return 1;
  }
  unsigned cost = 0;
  for (const llvm::Instruction& instruction : *loop.getHeader()) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (instruction.isAtomic() || (call != nullptr && call->isConvergent())) return 1;
    cost += cost_of(instruction);
  }
  const unsigned trips = evolution.getSmallConstantTripCount(&loop);
  // What is left over runs one round at a time, so a loop of unknown length gets fewer.
  const unsigned most = trips != 0 ? std::min(trips, kMaxCopies) : kMaxCopies / 2;
  return std::bit_floor(std::clamp(kBodyBudget / cost, 1U, most));
}

bool unroll(compiler::PassRunner& passes) {
  auto& loops = passes.get<llvm::LoopAnalysis>();
  auto& evolution = passes.get<llvm::ScalarEvolutionAnalysis>();
  auto& dominators = passes.get<llvm::DominatorTreeAnalysis>();
  llvm::OptimizationRemarkEmitter remarks(&passes.function(), nullptr);
  bool changed = false;
  for (llvm::Loop* outermost : loops) changed |= llvm::formLCSSARecursively(*outermost, dominators, &loops, &evolution);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::UnrollLoopOptions options{};
    options.Count = copies_for(*loop, evolution);
    if (options.Count == 1 || passes.function().getInstructionCount() > kFunctionBudget) continue;
    options.Runtime = evolution.getSmallConstantTripMultiple(loop) % options.Count != 0;
    options.AllowExpensiveTripCount = true;
    changed |= llvm::UnrollLoop(loop, options, &loops, &evolution, &dominators, &passes.get<llvm::AssumptionAnalysis>(),
                                &passes.get<llvm::TargetIRAnalysis>(), &remarks,
                                /*PreserveLCSSA=*/true) != llvm::LoopUnrollResult::Unmodified;
  }
  return changed;
}

}  // namespace

void unroll_inner_loops(compiler::PassRunner& passes) {
  if (passes.function().size() > 1) passes.run("unroll_inner_loops", [&](llvm::Function&) { return unroll(passes); });
}

}  // namespace teracl::r600::legalize
