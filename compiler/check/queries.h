#pragma once

#include "compiler/module.h"

// What the tools need to know of an executable beyond its KernelInfo. All throw CompileError.
namespace teracl::compiler::check {

[[nodiscard]] bool has_debug_information(const Module& executable);
// The type of each argument, with typedefs resolved. Empty where it is not known.
[[nodiscard]] std::vector<std::string> base_type_names(const Module& executable, const KernelInfo& kernel);
// The text that the kernel was compiled from, if its debug information has it.
[[nodiscard]] std::string embedded_source(const Module& executable, const KernelInfo& kernel);

}  // namespace teracl::compiler::check
