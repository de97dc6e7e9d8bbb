#pragma once

#include <vector>

#include "compiler/r600/kernel_abi.h"
#include "compiler/r600/legalize/emitter.h"

// Finishes the accesses to global and private memory that memory.h emits.
namespace teracl::r600::legalize {

// One operation of the hardware.
struct Access {
  // The calls that it replaces: one, or those of up to four dwords in a row. A fetch may have gaps, which are null.
  llvm::SmallVector<llvm::CallInst*, 4> lanes;
  llvm::CallInst* position = nullptr;  // One of them.
  Sum address;
};

// Joins dword accesses of one block whose addresses differ by a constant. The result is in the function's order.
[[nodiscard]] std::vector<Access> combine_accesses(llvm::Function& function, Emitter& emitter);

// Replaces the calls by their final form, which has an offset or a clamped index and picks the pointer's heap. Notes
// in `layout` what they need of a launch.
void emit_accesses(const std::vector<Access>& accesses, Emitter& emitter, const Variant& variant, KernelLayout& layout);

// Which operand holds the address. None unless the operation accesses a window.
[[nodiscard]] std::optional<unsigned> address_operand(LegalOp op);

}  // namespace teracl::r600::legalize
