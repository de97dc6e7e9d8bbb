#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <vector>

namespace teracl::compiler::builtins {

// The embedded bitcode that library/ is built into. It is read only if a function is asked for, and then only that one.
class Library {
 public:
  Library(llvm::Module& destination, bool has_fused_multiply_add);

  // Moves __clc_NAME into the destination, with all that it refers to. Throws CompileError if there is none.
  llvm::Function& import(const llvm::Twine& name);

  // Inlines every call that `caller` makes to an imported function, and then deletes those functions.
  void inline_into(llvm::Function& caller);

 private:
  void adopt(llvm::Constant& constant);

  llvm::Module& destination_;
  bool has_fused_multiply_add_;
  std::unique_ptr<llvm::Module> source_;
  llvm::StringMap<llvm::Function*> by_name_;
  llvm::SmallPtrSet<llvm::Function*, 8> imported_;
};

}  // namespace teracl::compiler::builtins
