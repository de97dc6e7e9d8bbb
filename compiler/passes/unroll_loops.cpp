#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler {
namespace {

// In instructions after unrolling. A loop is worth more when that moves an array into registers, or its author asks.
constexpr std::uint64_t kGenerousBudget = 4096;
constexpr std::uint64_t kFunctionBudget = 32768;
// A larger array would not stay in registers anyway.
constexpr std::uint64_t kLargestArrayBytes = 512;

// Whether the address is in a small private array, at an index that unrolling makes constant.
bool steps_through_private_array(llvm::Value& address, const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  const auto* array = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(&address));
  if (array == nullptr || evolution.isLoopInvariant(evolution.getSCEV(&address), &loop)) return false;
  const std::optional<llvm::TypeSize> size = array->getAllocationSize(array->getDataLayout());
  if (!size || *size > kLargestArrayBytes) return false;
  return !llvm::SCEVExprContains(evolution.removePointerBase(evolution.getSCEV(&address)), [](const llvm::SCEV* term) {
    const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(term);
    return unknown != nullptr && llvm::isa<llvm::LoadInst, llvm::CallInst, llvm::Argument>(unknown->getValue());
  });
}

// Whether each loop inside `outer` has a length that follows from constants and the counters around it.
bool decides_inner_lengths(const llvm::Loop& outer) {
  llvm::SmallSetVector<const llvm::Value*, 16> inputs;
  const auto nest = outer.getLoopsInPreorder();
  for (const llvm::Loop* inner : llvm::drop_begin(nest)) {
    llvm::SmallVector<llvm::BasicBlock*, 2> exiting;
    inner->getExitingBlocks(exiting);
    for (const llvm::BasicBlock* block : exiting) inputs.insert(block->getTerminator()->getOperand(0));
  }
  for (unsigned next = 0; next < inputs.size(); ++next) {
    if (llvm::isa<llvm::ConstantInt>(inputs[next])) continue;
    if (!llvm::isa<llvm::PHINode, llvm::BinaryOperator, llvm::CmpInst, llvm::CastInst>(inputs[next])) return false;
    inputs.insert_range(llvm::cast<llvm::User>(inputs[next])->operand_values());
  }
  return true;
}

// The instructions that unrolling would give, or nothing if the loop should stay.
std::optional<std::uint64_t> unrolled_size(llvm::Loop& loop, unsigned trips, llvm::ScalarEvolution& evolution,
                                           const LoweringOptions& lowering, std::uint64_t function_size) {
  if (trips == 1) return 0;
  if ((llvm::hasUnrollTransformation(&loop) & llvm::TM_Disable) != 0) return std::nullopt;
  const std::uint64_t size = trips * size_of_round(loop);
  bool frees_array = false;
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      if (is_barrier(instruction) && !lowering.unrolls_far) return std::nullopt;
      llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
      frees_array = frees_array || (address != nullptr && steps_through_private_array(*address, loop, evolution));
    }
  }
  const bool is_asked_for = llvm::hasUnrollTransformation(&loop) == llvm::TM_ForcedByUser;
  const auto varies = [&](const llvm::Loop* inner) { return evolution.getSmallConstantTripCount(inner) == 0; };
  std::uint64_t budget = loop.isInnermost() ? lowering.unroll_budget : 0;
  if (is_asked_for || (frees_array && decides_inner_lengths(loop))) {
    budget = kGenerousBudget;
  } else if (lowering.unrolls_far && llvm::any_of(loop, varies) && decides_inner_lengths(loop)) {
    budget = lowering.unroll_budget;
  }
  // Each copy of an outer loop has inner ones to unroll.
  if (lowering.unrolls_far && budget != kGenerousBudget && function_size > kGenerousBudget) budget = 0;
  return size <= budget ? std::optional(size) : std::nullopt;
}

}  // namespace

std::uint64_t size_of_round(const llvm::Loop& loop) {
  std::uint64_t size = 0;
  for (const llvm::BasicBlock* block : loop.blocks())
    size +=
        block->size() - llvm::count_if(*block, llvm::IsaPred<llvm::PHINode, llvm::BranchInst, llvm::GetElementPtrInst>);
  return size;
}

bool unroll_loops(PassRunner& passes, const LoweringOptions& lowering) {
  auto& loops = passes.get<llvm::LoopAnalysis>();
  auto& evolution = passes.get<llvm::ScalarEvolutionAnalysis>();
  auto& dominators = passes.get<llvm::DominatorTreeAnalysis>();
  auto& assumptions = passes.get<llvm::AssumptionAnalysis>();
  const auto& target = passes.get<llvm::TargetIRAnalysis>();
  llvm::OptimizationRemarkEmitter remarks(&passes.function(), nullptr);

  std::uint64_t function_size = passes.function().getInstructionCount();
  bool changed = false;
  const llvm::SmallVector<llvm::Loop*, 4> outermost_first = loops.getLoopsInPreorder();
  for (llvm::Loop* loop : llvm::reverse(outermost_first)) {
    const unsigned trips = evolution.getSmallConstantTripCount(loop);
    if (trips == 0 || !loop->isLoopSimplifyForm()) continue;
    const std::optional<std::uint64_t> size = unrolled_size(*loop, trips, evolution, lowering, function_size);
    if (!size || function_size + *size > kFunctionBudget) continue;
    llvm::UnrollLoopOptions options{};
    options.Count = trips;
    const llvm::LoopUnrollResult result = llvm::UnrollLoop(loop, options, &loops, &evolution, &dominators, &assumptions,
                                                           &target, &remarks, /*PreserveLCSSA=*/true);
    if (result == llvm::LoopUnrollResult::Unmodified) continue;
    function_size += *size;
    changed = true;
  }
  return changed;
}

}  // namespace teracl::compiler
