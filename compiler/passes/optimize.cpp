// A short pipeline, since compile time is part of what a launch costs. It has no pass that threads jumps, unswitches
// loops or widens induction variables: those make divergent control flow and 64-bit arithmetic out of simpler code.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/MemCpyOptimizer.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler {
namespace {

template <typename Predicate>
bool has_instruction(const PassRunner& passes, Predicate predicate) {
  return llvm::any_of(llvm::instructions(passes.function()), predicate);
}

bool has_loops(PassRunner& passes) { return passes.function().size() > 1 && !passes.get<llvm::LoopAnalysis>().empty(); }

void promote_private_memory(PassRunner& passes) {
  if (has_instruction(passes, llvm::IsaPred<llvm::AllocaInst>))
    passes.run(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
}

void infer_address_spaces(PassRunner& passes) {
  const auto is_generic = [](const llvm::Value* value) {
    return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == kGeneric;
  };
  if (!has_instruction(passes,
                       [&](llvm::Instruction& user) { return llvm::any_of(user.operand_values(), is_generic); })) {
    return;
  }
  passes.run("fold_address_spaces", fold_address_spaces);
  if (passes.run(llvm::InferAddressSpacesPass(kGeneric))) promote_private_memory(passes);
}

void scalarize(PassRunner& passes) {
  if (has_instruction(passes, [](llvm::Instruction& value) { return value.getType()->isVectorTy(); })) {
    passes.run(llvm::ScalarizerPass());
  }
}

// Scalars come first, so that InstCombine never sees vector arithmetic to rewrite.
void simplify(PassRunner& passes, const LoweringOptions& options) {
  promote_private_memory(passes);
  infer_address_spaces(passes);
  passes.run("expand_aggregates", expand_aggregates);
  if (!options.keeps_vectors) scalarize(passes);
  passes.run(llvm::EarlyCSEPass());
  passes.run("fold_null_casts", fold_null_casts);
  passes.run(llvm::SimplifyCFGPass());
  // Each call copies a struct argument. Once the copies read the original, InstCombine can drop those never written.
  if (has_instruction(passes, llvm::IsaPred<llvm::MemCpyInst>)) passes.run(llvm::MemCpyOptPass());
  passes.run(llvm::InstCombinePass());
}

void rotate_and_unroll(PassRunner& passes, const LoweringOptions& options) {
  // Changing one loop updates the dominator tree of all that follows it, so time grows with this product.
  constexpr std::size_t kMaxLoopsTimesBlocks = 1'000'000;
  if (passes.get<llvm::LoopAnalysis>().getLoopsInPreorder().size() * passes.function().size() > kMaxLoopsTimesBlocks)
    return;
  passes.run(llvm::SimplifyCFGPass());
  passes.run(llvm::createFunctionToLoopPassAdaptor(llvm::LoopRotatePass()));
  // An inner loop's length often becomes known only when the loop around it is unrolled.
  constexpr unsigned kRounds = 3;
  for (unsigned round = 0; round < kRounds && has_loops(passes); ++round) {
    passes.run(llvm::LoopSimplifyPass());
    passes.run(llvm::LCSSAPass());
    if (!passes.run("unroll_loops", [&](llvm::Function&) { return unroll_loops(passes, options); })) break;
    simplify(passes, options);
  }
}

}  // namespace

void reduce_to_scalars(PassRunner& passes) {
  passes.run("expand_constant_expressions", expand_constant_expressions);
  scalarize(passes);
  passes.run(llvm::DCEPass());
  passes.run("expand_constant_expressions", expand_constant_expressions);
}

void optimize(PassRunner& passes, const LoweringOptions& options) {
  passes.run("relax_volatile_indices", relax_volatile_indices);
  simplify(passes, options);
  if (has_loops(passes)) rotate_and_unroll(passes, options);
  if (has_loops(passes)) {
    passes.run(llvm::createFunctionToLoopPassAdaptor(llvm::LICMPass(llvm::LICMOptions()), /*UseMemorySSA=*/true));
  }
  // Late, because SROA and InstCombine do more with a whole copy than with its pieces.
  if (passes.run("expand_memory_intrinsics", expand_memory_intrinsics)) simplify(passes, options);
  promote_private_memory(passes);
  if (!options.keeps_vectors) scalarize(passes);
  passes.run(llvm::EarlyCSEPass(/*UseMemorySSA=*/true));
  if (passes.function().size() > 1) {
    passes.run(llvm::ADCEPass());
    passes.run(llvm::SimplifyCFGPass());
  }
  passes.run(llvm::InstCombinePass());
  passes.run("restore_sign_extensions", restore_sign_extensions);
  passes.run("wrap_counters_without_dividing", [&](llvm::Function&) { return wrap_counters_without_dividing(passes); });
}

}  // namespace teracl::compiler
