// Where items run one at a time, SIMD lanes are free for the iterations of a loop or the components of a vector.
#include <llvm/Analysis/DemandedBits.h>
#include <llvm/Analysis/LoopAccessAnalysis.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/MergedLoadStoreMotion.h>
#include <llvm/Transforms/Scalar/SimpleLoopUnswitch.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Vectorize/LoopVectorize.h>
#include <llvm/Transforms/Vectorize/SLPVectorizer.h>

#include "compiler/cpu/item_function.h"
#include "compiler/cpu/object_code.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/passes/widen_indexed.h"

namespace teracl::compiler::cpu {

namespace {

// An access that starts at or before its index, in a small buffer, has no negative one. Extending that with zeros takes
// no instruction, which counts where each load's address comes from the load before.
bool extend_indices_with_zeros(llvm::Function& item) {
  bool changed = false;
  for (llvm::Instruction& access : llvm::instructions(item)) {
    if (!llvm::isa<llvm::LoadInst>(access)) continue;
    const std::optional<Indexed> address = Indexed::of(*access.getOperand(0), item.getDataLayout());
    const auto* buffer = address ? llvm::dyn_cast<llvm::LoadInst>(address->base) : nullptr;
    if (buffer == nullptr || !buffer->hasMetadata(llvm::LLVMContext::MD_invariant_load) || address->displacement > 0 ||
        !address->index->getType()->isIntegerTy(32)) {
      continue;
    }
    llvm::IRBuilder<> builder(&access);
    llvm::Value* element =
        builder.CreateGEP(address->unit, address->base, builder.CreateZExt(address->index, builder.getInt64Ty()));
    access.setOperand(0, builder.CreatePtrAdd(element, builder.getInt64(address->displacement)));
    changed = true;
  }
  return changed;
}

}  // namespace

void vectorize_loops(llvm::Function& item) {
  // LLVM's vectorisers take more than linear time.
  constexpr unsigned kLargestFunction = 4000;
  if (item.getInstructionCount() > kLargestFunction) return;
  const HostMachine machine;
  HostMachine::tune(item);
  PassRunner passes(item, [&](llvm::FunctionAnalysisManager& analyses) {
    analyses.registerPass([&] { return machine->getTargetIRAnalysis(); });
    analyses.registerPass([] { return llvm::DemandedBitsAnalysis(); });
    analyses.registerPass([] { return llvm::ShouldRunExtraVectorPasses(); });
    analyses.registerPass([] { return llvm::LoopAccessAnalysis(); });
  });
  // Built-ins work on one component at a time.
  if (llvm::any_of(llvm::instructions(item), llvm::IsaPred<llvm::InsertElementInst>))
    passes.run(llvm::SLPVectorizerPass());
  if (passes.get<llvm::LoopAnalysis>().empty()) return;
  // A store that both sides of a branch make moves out, so that the rest may become selects, which never mispredict.
  passes.run(llvm::MergedLoadStoreMotionPass());
  passes.run(llvm::SimplifyCFGPass());
  passes.run(llvm::createFunctionToLoopPassAdaptor(llvm::LICMPass(llvm::LICMOptions()), /*UseMemorySSA=*/true));
  // An item may take a copy of its own of a loop, unless it must meet the others at the same barriers.
  const bool has_barriers = !barriers_of(item).empty();
  if (!has_barriers && passes.run(llvm::createFunctionToLoopPassAdaptor(
                           llvm::SimpleLoopUnswitchPass(/*NonTrivial=*/true), /*UseMemorySSA=*/true))) {
    passes.run(llvm::SimplifyCFGPass());
    passes.run(llvm::LoopSimplifyPass());
  }
  passes.run("widen_counters", [&](llvm::Function&) { return widen_counters(passes); });
  passes.run(llvm::LoopVectorizePass());
  passes.run("fetch_for_updates", [&](llvm::Function&) { return fetch_for_updates(passes); });
  passes.run("extend_indices_with_zeros", extend_indices_with_zeros);
  // Barriers need a BlockOrder, and SimplifyCFG can give a loop a second entry.
  if (has_barriers) normalize_flow(passes);
}

}  // namespace teracl::compiler::cpu
