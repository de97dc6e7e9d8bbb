#pragma once

#include <functional>

#include "compiler/r600/backend.h"

namespace teracl::r600 {

// The kernel cache's code for these arguments, or else what `compile` gives, which is then stored. Needs a large stack.
[[nodiscard]] CompiledKernel find_or_compile(const compiler::Module& executable, const compiler::KernelInfo& kernel,
                                             const Chip& chip, const Variant& variant,
                                             const std::function<CompiledKernel()>& compile);

}  // namespace teracl::r600
