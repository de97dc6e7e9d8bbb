#pragma once

#include <llvm/Analysis/LoopAnalysisManager.h>
#include <llvm/IR/PassManager.h>

namespace teracl::compiler {

// Marks a parameter that overlaps no other and no variable. Unlike noalias, it lets other work-items write the memory.
inline constexpr llvm::StringLiteral kRestrictedAttribute = "teracl-restricted";

// With TERACL_DEBUG=verify, throws CompileError, naming `step`, unless `function` is valid IR.
void verify_after(const llvm::Function& function, llvm::StringRef step);

// Runs passes one at a time, and keeps the analyses that they leave valid. It assumes no target and no C library, and
// knows which address spaces cannot alias. With TERACL_DEBUG=verify it checks the IR after each pass.
class PassRunner {
 public:
  // `customize` may register further analyses, or others in place of the usual ones.
  explicit PassRunner(llvm::Function& function,
                      llvm::function_ref<void(llvm::FunctionAnalysisManager&)> customize = {});

  // One of LLVM's function passes. Returns whether it changed anything.
  template <typename Pass>
  bool run(Pass pass) {
    return finish(Pass::name(), pass.run(function_, functions_));
  }

  // One of our own, which returns whether it changed anything.
  bool run(llvm::StringRef name, llvm::function_ref<bool(llvm::Function&)> pass);

  template <typename Analysis>
  Analysis::Result& get() {
    return functions_.getResult<Analysis>(function_);
  }

  [[nodiscard]] llvm::Function& function() const { return function_; }

 private:
  bool finish(llvm::StringRef name, const llvm::PreservedAnalyses& preserved);

  llvm::Function& function_;
  // Each is destroyed before the one that it points into.
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::ModuleAnalysisManager modules_;
};

}  // namespace teracl::compiler
