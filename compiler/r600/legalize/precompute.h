#pragma once

#include "compiler/r600/kernel_abi.h"
#include "compiler/r600/legalize/emitter.h"

namespace teracl::r600::legalize {

// Whether precompute() will take this value out of the kernel. A udiv of such values is legal until then.
[[nodiscard]] bool is_for_the_host(Val value);

// Replaces each integer that depends only on the argument block by a new dword of it, and adds the steps to `layout`.
void precompute(llvm::Function& function, Emitter& emitter, KernelLayout& layout);

}  // namespace teracl::r600::legalize
