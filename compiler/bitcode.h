#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

#include <memory>
#include <string>

namespace teracl::compiler {

// A context that throws LLVM's errors as CompileError and drops its warnings. A plain one prints them and exits.
[[nodiscard]] std::unique_ptr<llvm::LLVMContext> make_context();

[[nodiscard]] std::string write_bitcode(const llvm::Module& module);

// Both throw InvalidInput. A lazy module reads a function's body when it is materialised, and borrows `bitcode`.
[[nodiscard]] std::unique_ptr<llvm::Module> read_bitcode(llvm::StringRef bitcode, llvm::LLVMContext& context);
[[nodiscard]] std::unique_ptr<llvm::Module> read_bitcode_lazily(llvm::StringRef bitcode, llvm::LLVMContext& context);

// Throws InvalidInput if reading failed.
void check_read(llvm::Error error);

// Throws InvalidInput, with the verifier's findings, unless `module` is valid IR.
void check_valid(const llvm::Module& module);

// A module, value or type in LLVM's text form.
template <typename Printable>
[[nodiscard]] std::string to_text(const Printable& printable) {
  std::string text;
  llvm::raw_string_ostream(text) << printable;
  return text;
}

}  // namespace teracl::compiler
