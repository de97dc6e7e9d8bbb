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
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>

#include "compiler/allocation_limit.h"
#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/kernel_info.h"

namespace teracl::compiler {
namespace {

// One buffer may be given as both a global and a constant argument.
bool are_in_different_memories(const llvm::Value& first, const llvm::Value& second, bool in_kernel) {
  const auto memory_of = [&](const llvm::Value& pointer) -> unsigned {
    const unsigned space = pointer.getType()->getPointerAddressSpace();
    // A back end's own function casts plain pointers into other spaces, and LLVM asks about them without the cast.
    if (space == kPrivate && !in_kernel) return kGeneric;
    return space == kConstant ? kGlobal : space;
  };
  return memory_of(first) != memory_of(second) && memory_of(first) != kGeneric && memory_of(second) != kGeneric;
}

bool are_restricted(const llvm::Value& first, const llvm::Value& second) {
  const auto excludes = [](const llvm::Value& one, const llvm::Value& other) {
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(&one);
    return parameter != nullptr && llvm::isa<llvm::Argument, llvm::GlobalVariable>(other) &&
           parameter->getParent()->getAttributes().hasParamAttr(parameter->getArgNo(), kRestrictedAttribute);
  };
  return &first != &second && (excludes(first, second) || excludes(second, first));
}

class KernelAliases : public llvm::AAResultBase {
 public:
  explicit KernelAliases(const llvm::Function& function)
      : AAResultBase(), in_kernel_(function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL) {}

  static bool invalidate(llvm::Function&, const llvm::PreservedAnalyses&, llvm::FunctionAnalysisManager::Invalidator&) {
    return false;
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): LLVM finds these members by name.
  llvm::AliasResult alias(const llvm::MemoryLocation& first, const llvm::MemoryLocation& second, llvm::AAQueryInfo&,
                          const llvm::Instruction*) const {
    const bool are_apart =
        are_in_different_memories(*first.Ptr, *second.Ptr, in_kernel_) ||
        are_restricted(*llvm::getUnderlyingObject(first.Ptr), *llvm::getUnderlyingObject(second.Ptr));
    return are_apart ? llvm::AliasResult::NoAlias : llvm::AliasResult::MayAlias;
  }

 private:
  bool in_kernel_;
};

struct KernelAliasAnalysis : llvm::AnalysisInfoMixin<KernelAliasAnalysis> {
  using Result = KernelAliases;
  static Result run(llvm::Function& function, llvm::FunctionAnalysisManager&) { return Result(function); }
  static inline llvm::AnalysisKey Key;
};

template <typename... Analyses, typename Manager>
void register_analyses(Manager& manager) {
  (manager.registerPass([] { return Analyses(); }), ...);
}

}  // namespace

void verify_after(const llvm::Function& function, llvm::StringRef step) {
  if (!debug_enabled("verify")) return;
  std::string findings;
  llvm::raw_string_ostream stream(findings);
  if (llvm::verifyFunction(function, &stream)) {
    throw CompileError("internal compiler error: invalid IR after " + step.str() + ": " + findings);
  }
}

PassRunner::PassRunner(llvm::Function& function, llvm::function_ref<void(llvm::FunctionAnalysisManager&)> customize)
    : function_(function) {
  if (customize) customize(functions_);
  register_analyses<llvm::PassInstrumentationAnalysis>(loops_);
  register_analyses<KernelAliasAnalysis, llvm::AssumptionAnalysis, llvm::BasicAA, llvm::BlockFrequencyAnalysis,
                    llvm::BranchProbabilityAnalysis, llvm::CycleAnalysis, llvm::DominatorTreeAnalysis,
                    llvm::LastRunTrackingAnalysis, llvm::LazyValueAnalysis, llvm::LoopAnalysis, llvm::MemorySSAAnalysis,
                    llvm::OptimizationRemarkEmitterAnalysis, llvm::PassInstrumentationAnalysis,
                    llvm::PostDominatorTreeAnalysis, llvm::ScalarEvolutionAnalysis, llvm::TargetIRAnalysis>(functions_);
  functions_.registerPass([] {
    llvm::AAManager aliases;
    aliases.registerFunctionAnalysis<KernelAliasAnalysis>();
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
  verify_after(function_, name);
  require_spare_memory();
  return !preserved.areAllPreserved();
}

}  // namespace teracl::compiler
