#pragma once

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/machine/ir.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::r600::machine {

// Translates legal IR. What was folded into another instruction is left behind for remove_dead_code. Throws
// CompileError at what legal IR does not have.
[[nodiscard]] Shader select_instructions(llvm::Function& function, const Chip& chip);

}  // namespace teracl::r600::machine
