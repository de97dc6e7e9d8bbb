#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include <bit>

#include "compiler/kernel_info.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/r600/legalize/legalize.h"
#include "compiler/r600/legalize/prepare.h"

namespace teracl::r600::legalize {
namespace {

constexpr unsigned kCopies = 4;
constexpr unsigned kCopiesOfLongLoop = 8;
constexpr unsigned kCopiesOfKnownLength = 16;
constexpr unsigned kCopiesOfLongRow = 16;
constexpr unsigned kBodyBudget = 400;  // In instructions after unrolling.
constexpr unsigned kSpeculationBudget = 64;
constexpr unsigned kRaggedBudget = 256;
constexpr unsigned kFunctionBudget = 8192;
constexpr unsigned kExpansionCost = 16;

unsigned cost_of(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::PHINode, llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) return 0;
  const bool expands = instruction.isIntDivRem() || instruction.getOpcode() == llvm::Instruction::FDiv;
  return expands ? kExpansionCost : 1;
}

// Nothing if the loop must stay as it is. Only one of one block gains: each copy of a branch would cost as many clauses
// as before.
std::optional<unsigned> body_cost(const llvm::Loop& loop) {
  if (loop.getNumBlocks() != 1 || !loop.isLoopSimplifyForm() || loop.getExitBlock() == nullptr ||
      (llvm::hasUnrollTransformation(&loop) & llvm::TM_Disable) != 0) {
    return std::nullopt;
  }
  unsigned cost = 0;
  for (const llvm::Instruction& instruction : *loop.getHeader()) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if ((instruction.isAtomic() && !instruction.use_empty()) || (call != nullptr && call->isConvergent()))
      return std::nullopt;
    cost += cost_of(instruction);
  }
  return cost;
}

// The indices in a loop's body that it computes from what it loads.
llvm::SmallPtrSet<const llvm::Use*, 4> loaded_indices(const llvm::BasicBlock& body) {
  llvm::SmallPtrSet<const llvm::Value*, 16> loaded;
  llvm::SmallPtrSet<const llvm::Use*, 4> indices;
  for (const llvm::Instruction& instruction : body) {
    if (llvm::isa<llvm::LoadInst>(instruction)) loaded.insert(&instruction);
    for (const llvm::Use& operand : instruction.operands()) {
      if (!loaded.contains(operand.get())) continue;
      loaded.insert(&instruction);
      if (llvm::isa<llvm::GetElementPtrInst>(instruction) && operand->getType()->isIntegerTy())
        indices.insert(&operand);
    }
  }
  return indices;
}

// A loop that changes no memory can run on past its end. It tests once for several rounds, and selects the results of
// the round in which it should have left. Past the end it gathers from index 0, which spares the caches. Those
// rounds may divide by zero or load from anywhere: harmless on the chip, but no pass that exploits it may follow.
void unroll_past_the_end(llvm::Loop& loop, unsigned copies) {
  llvm::BasicBlock& block = *loop.getHeader();
  auto& branch = llvm::cast<llvm::BranchInst>(*block.getTerminator());
  const bool stays_if_true = branch.getSuccessor(0) == &block;
  const auto body =
      llvm::to_vector(llvm::make_pointer_range(llvm::make_range(block.getFirstNonPHIIt(), branch.getIterator())));
  llvm::DenseMap<llvm::Value*, llvm::Value*> latest;
  const auto now = [&](llvm::Value* value) { return latest.lookup_or(value, value); };
  const auto next_values = [&] {
    return llvm::map_to_vector(block.phis(),
                               [&](llvm::PHINode& phi) { return now(phi.getIncomingValueForBlock(&block)); });
  };
  const auto results = llvm::map_to_vector(loop.getExitBlock()->phis(),
                                           [](llvm::PHINode& phi) { return std::pair(&phi, phi.getIncomingValue(0)); });
  const auto gathered = loaded_indices(block);
  llvm::IRBuilder<> builder(&branch);
  llvm::Value* so_far = branch.getCondition();
  for (unsigned copy = 1; copy < copies; ++copy) {
    for (const auto [phi, value] : llvm::zip_equal(block.phis(), next_values())) latest[&phi] = value;
    const auto choose = [&](llvm::Value* if_it_ran, llvm::Value* earlier) {
      return builder.CreateSelect(so_far, stays_if_true ? if_it_ran : earlier, stays_if_true ? earlier : if_it_ran);
    };
    for (llvm::Instruction* original : body) {
      llvm::Instruction* clone = original->clone();
      clone->dropUBImplyingAttrsAndMetadata();
      for (const llvm::Use& operand : original->operands()) {
        llvm::Value* value = now(operand.get());
        if (gathered.contains(&operand)) value = choose(value, llvm::Constant::getNullValue(value->getType()));
        clone->setOperand(operand.getOperandNo(), value);
      }
      latest[original] = builder.Insert(clone);
    }
    for (const auto [phi, original] : results)
      phi->setIncomingValue(0, choose(now(original), phi->getIncomingValue(0)));
    so_far = choose(now(branch.getCondition()), builder.getInt1(!stays_if_true));
  }
  for (const auto [phi, value] : llvm::zip_equal(block.phis(), next_values()))
    phi.setIncomingValueForBlock(&block, value);
  branch.setCondition(so_far);
}

bool can_run_past_the_end(const llvm::Loop& loop, bool may_load) {
  return llvm::all_of(*loop.getHeader(), [&](const llvm::Instruction& instruction) {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      const unsigned space = load->getPointerAddressSpace();
      return may_load && load->isSimple() && (space == compiler::kGlobal || space == compiler::kConstant);
    }
    return !instruction.mayReadOrWriteMemory() && !instruction.mayHaveSideEffects();
  });
}

// Such a loop is mostly short, and its length differs among a wave's items.
bool has_length_from_a_buffer(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  return llvm::SCEVExprContains(evolution.getBackedgeTakenCount(&loop), [](const llvm::SCEV* term) {
    const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(term);
    return unknown != nullptr && llvm::isa<llvm::LoadInst>(unknown->getValue());
  });
}

// What is left over of an unknown length runs one round at a time, so such a loop gets fewer copies.
unsigned most_copies(const llvm::Loop& loop, unsigned trips, llvm::ScalarEvolution& evolution) {
  if (trips != 0) return std::min(trips, kCopiesOfKnownLength);
  return has_length_from_a_buffer(loop, evolution) ? kCopies : kCopiesOfLongLoop;
}

// Under 2 if it should not run past its end. Where lengths differ within a wave, some item needs nearly every round of
// a remainder loop, and each of those waits for memory.
unsigned copies_past_the_end(const llvm::Loop& loop, unsigned cost, llvm::ScalarEvolution& evolution,
                             const Variant& variant) {
  if (!variant.is_busy) return 0;
  if (!evolution.hasLoopInvariantBackedgeTakenCount(&loop))
    return can_run_past_the_end(loop, /*may_load=*/false) ? std::min(kSpeculationBudget / cost, kCopies) : 0;
  if (!has_length_from_a_buffer(loop, evolution) || !can_run_past_the_end(loop, loads_may_stray(variant))) return 0;
  return std::bit_floor(std::min(kRaggedBudget / cost, variant.has_long_rows ? kCopiesOfLongRow : kCopiesOfLongLoop));
}

bool unroll(compiler::PassRunner& passes, const Variant& variant) {
  auto& loops = passes.get<llvm::LoopAnalysis>();
  auto& evolution = passes.get<llvm::ScalarEvolutionAnalysis>();
  auto& dominators = passes.get<llvm::DominatorTreeAnalysis>();
  llvm::OptimizationRemarkEmitter remarks(&passes.function(), nullptr);
  bool changed = false;
  for (llvm::Loop* outermost : loops) changed |= llvm::formLCSSARecursively(*outermost, dominators, &loops, &evolution);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const std::optional<unsigned> cost = body_cost(*loop);
    if (!cost || passes.function().getInstructionCount() > kFunctionBudget) continue;
    if (const unsigned copies = copies_past_the_end(*loop, *cost, evolution, variant); copies > 1) {
      evolution.forgetTopmostLoop(loop);
      unroll_past_the_end(*loop, copies);
      changed = true;
      continue;
    }
    if (!evolution.hasLoopInvariantBackedgeTakenCount(loop)) continue;
    const unsigned trips = evolution.getSmallConstantTripCount(loop);
    llvm::UnrollLoopOptions options{};
    options.Count = std::bit_floor(std::clamp(kBodyBudget / *cost, 1U, most_copies(*loop, trips, evolution)));
    if (options.Count == 1) continue;
    options.UnrollRemainder = trips != 0;
    options.Runtime = evolution.getSmallConstantTripMultiple(loop) % options.Count != 0;
    options.AllowExpensiveTripCount = true;
    changed |= llvm::UnrollLoop(loop, options, &loops, &evolution, &dominators, &passes.get<llvm::AssumptionAnalysis>(),
                                &passes.get<llvm::TargetIRAnalysis>(), &remarks,
                                /*PreserveLCSSA=*/true) != llvm::LoopUnrollResult::Unmodified;
  }
  return changed;
}

}  // namespace

unsigned count_short_branching_loops(llvm::Function& kernel, unsigned budget) {
  if (kernel.size() == 1) return 0;
  compiler::PassRunner analyses(kernel);
  return llvm::count_if(analyses.get<llvm::LoopAnalysis>().getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    if (loop->getNumBlocks() == 1 && llvm::none_of(*loop->getHeader(), compiler::is_barrier)) return false;
    const std::uint64_t trips = analyses.get<llvm::ScalarEvolutionAnalysis>().getSmallConstantTripCount(loop);
    return trips != 0 && trips * compiler::size_of_round(*loop) <= budget;
  });
}

void unroll_inner_loops(compiler::PassRunner& passes, const Variant& variant) {
  if (passes.function().size() == 1) return;
  passes.run(llvm::LoopSimplifyPass());
  // Unrolling folds addresses into constant expressions.
  if (passes.run("unroll_inner_loops", [&](llvm::Function&) { return unroll(passes, variant); }))
    compiler::reduce_to_scalars(passes);
}

}  // namespace teracl::r600::legalize
