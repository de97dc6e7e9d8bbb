#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/check/abi.h"

namespace teracl::compiler::check {

// Emits calls of the runtime, and keeps the table of their sites.
class Hooks {
 public:
  explicit Hooks(std::vector<Site>& sites) : sites_(sites) {}

  // Adds `site`, at the builder's source location, and gives its index.
  [[nodiscard]] llvm::Value* add_site(llvm::IRBuilderBase& builder, Site site);

  // Pointers go in and out as generic ones.
  static llvm::CallInst* call(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> operands,
                              llvm::Type* result = nullptr);

  // Reports a fault where any bit of `evidence` is set. The test becomes a branch only in guard_faults().
  void fault_if(llvm::IRBuilderBase& builder, Operation operation, llvm::Value* evidence);
  static void guard_faults(llvm::Function& function);

 private:
  [[nodiscard]] std::string line_of(const llvm::DIFile& file, unsigned line);

  std::vector<Site>& sites_;
  llvm::DenseMap<const llvm::DIFile*, std::vector<std::string>> lines_;
};

// Calls that stand for something until a later step replaces them.
inline constexpr llvm::StringLiteral kObjectOf = "teracl.object_of";   // i32 (pointer)
inline constexpr llvm::StringLiteral kUndefined = "teracl.undefined";  // Any type (): what a new variable holds.
inline constexpr llvm::StringLiteral kKeep = "teracl.keep";            // void (pointer): a variable stays in memory.

[[nodiscard]] bool is_call_of(const llvm::Value& value, llvm::StringRef prefix);
[[nodiscard]] llvm::Value* any_bit(llvm::IRBuilderBase& builder, llvm::Value* integers);

}  // namespace teracl::compiler::check
