#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/module.h"

namespace teracl::compiler {

// Where each variable lies in the ProgramData block. The block holds the global variables, the constants that hold
// pointers, and whatever those point to.
struct BlockLayout {
  llvm::MapVector<const llvm::GlobalVariable*, std::uint64_t> offsets;
  std::uint64_t initialized_size = 0;
  std::uint64_t size = 0;
};

// It looks at no function body, so a lazily read module gives the same answer.
[[nodiscard]] BlockLayout lay_out_program_data(const llvm::Module& module);

[[nodiscard]] ProgramData make_program_data(const BlockLayout& layout);

// The initial bytes of a variable that holds no pointer to another.
[[nodiscard]] std::vector<std::byte> initial_bytes(const llvm::GlobalVariable& variable);

[[nodiscard]] std::uint64_t size_of(const llvm::GlobalVariable& variable);
[[nodiscard]] llvm::Align alignment_of(const llvm::GlobalVariable& variable);

// Calls `visit` once for each function and variable that `constant` names, not looking into their initialisers.
void for_each_global(const llvm::Constant& constant, llvm::function_ref<void(const llvm::GlobalValue&)> visit);

}  // namespace teracl::compiler
