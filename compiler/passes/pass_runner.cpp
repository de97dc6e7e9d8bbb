#include "compiler/passes/pass_runner.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/LastRunTrackingAnalysis.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>

#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/kernel_info.h"

namespace teracl::compiler {
namespace {

class AddressSpaceAliases : public llvm::AAResultBase {
 public:
  AddressSpaceAliases() : AAResultBase() {}

  static bool invalidate(llvm::Function&, const llvm::PreservedAnalyses&, llvm::FunctionAnalysisManager::Invalidator&) {
    return false;
  }

  // One buffer may be given as both a global and a constant argument.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): LLVM finds these members by name.
  static llvm::AliasResult alias(const llvm::MemoryLocation& first, const llvm::MemoryLocation& second,
                                 llvm::AAQueryInfo&, const llvm::Instruction*) {
    const auto memory_of = [](const llvm::MemoryLocation& location) {
      const unsigned space = location.Ptr->getType()->getPointerAddressSpace();
      return space == kConstant ? kGlobal : space;
    };
    const unsigned one = memory_of(first);
    const unsigned other = memory_of(second);
    return one == other || one == kGeneric || other == kGeneric ? llvm::AliasResult::MayAlias
                                                                : llvm::AliasResult::NoAlias;
  }
};

struct AddressSpaceAnalysis : llvm::AnalysisInfoMixin<AddressSpaceAnalysis> {
  using Result = AddressSpaceAliases;
  static Result run(llvm::Function&, llvm::FunctionAnalysisManager&) { return Result(); }
  static inline llvm::AnalysisKey Key;
};

template <typename... Analyses, typename Manager>
void register_analyses(Manager& manager) {
  (manager.registerPass([] { return Analyses(); }), ...);
}

}  // namespace

PassRunner::PassRunner(llvm::Function& function) : function_(function) {
  register_analyses<llvm::PassInstrumentationAnalysis>(loops_);
  register_analyses<AddressSpaceAnalysis, llvm::AssumptionAnalysis, llvm::BasicAA, llvm::BlockFrequencyAnalysis,
                    llvm::BranchProbabilityAnalysis, llvm::CycleAnalysis, llvm::DominatorTreeAnalysis,
                    llvm::LastRunTrackingAnalysis, llvm::LazyValueAnalysis, llvm::LoopAnalysis, llvm::MemorySSAAnalysis,
                    llvm::OptimizationRemarkEmitterAnalysis, llvm::PassInstrumentationAnalysis,
                    llvm::PostDominatorTreeAnalysis, llvm::ScalarEvolutionAnalysis, llvm::TargetIRAnalysis>(functions_);
  functions_.registerPass([] {
    llvm::AAManager aliases;
    aliases.registerFunctionAnalysis<AddressSpaceAnalysis>();
    aliases.registerFunctionAnalysis<llvm::BasicAA>();
    return aliases;
  });
  functions_.registerPass([&] {
    llvm::TargetLibraryInfoImpl library(function.getParent()->getTargetTriple());
    library.disableAllFunctions();
    return llvm::TargetLibraryAnalysis(library);
  });
  functions_.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(modules_); });
  functions_.registerPass([&] { return llvm::LoopAnalysisManagerFunctionProxy(loops_); });
  loops_.registerPass([&] { return llvm::FunctionAnalysisManagerLoopProxy(functions_); });
}

bool PassRunner::run(llvm::StringRef name, llvm::function_ref<bool(llvm::Function&)> pass) {
  return finish(name, pass(function_) ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all());
}

bool PassRunner::finish(llvm::StringRef name, const llvm::PreservedAnalyses& preserved) {
  functions_.invalidate(function_, preserved);
  if (debug_enabled("verify")) {
    std::string findings;
    llvm::raw_string_ostream stream(findings);
    if (llvm::verifyFunction(function_, &stream)) {
      throw CompileError("internal compiler error: invalid IR after " + name.str() + ": " + findings);
    }
  }
  return !preserved.areAllPreserved();
}

}  // namespace teracl::compiler
