#pragma once

#include <string_view>

#include "compiler/module.h"

// What a back end needs of an executable for each kernel, at a cost that does not grow with the other kernels. The
// results live as long as the executable.
namespace teracl::compiler {

// Holds the kernel, all that it reaches, and the variables of the ProgramData block in their order. It may lack debug
// information. Call it on a large stack.
[[nodiscard]] std::string_view bitcode_for(const Module& executable, const KernelInfo& kernel);

// Stands for the whole of the executable's bitcode in a CacheKey.
[[nodiscard]] std::string_view digest_of(const Module& executable);

}  // namespace teracl::compiler
