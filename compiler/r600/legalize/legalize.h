#pragma once

#include <vector>

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/kernel_abi.h"

namespace llvm {
class Function;
}

namespace teracl::r600::legalize {

struct LegalFunction {
  llvm::Function* function = nullptr;  // Legal IR, in the source's module.
  KernelLayout layout;
};

// Whether it has the calling convention of a pixel, vertex or geometry shader.
[[nodiscard]] bool is_graphics_shader(const llvm::Function& function);

// `source` is a graphics shader or the entry of a compiler::LoweredKernel, and may be changed. Throws CompileError.
// In the first result each thread runs one work-item. If the variant allows, a second runs several in each.
[[nodiscard]] std::vector<LegalFunction> legalize(llvm::Function& source, const Chip& chip, const Variant& variant);

}  // namespace teracl::r600::legalize
