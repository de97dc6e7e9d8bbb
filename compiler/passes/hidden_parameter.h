#pragma once

#include <llvm/IR/Function.h>

#include <algorithm>

#include "compiler/kernel_info.h"

namespace teracl::compiler {

// The parameter of an extracted kernel that the runtime fills from `source`, or null if it needs none.
[[nodiscard]] inline llvm::Value* hidden_parameter(llvm::Function& entry, const KernelInfo& kernel,
                                                   Parameter::Source source) {
  const auto parameter = std::ranges::find(kernel.parameters, source, &Parameter::source);
  return parameter != kernel.parameters.end() ? entry.getArg(parameter - kernel.parameters.begin()) : nullptr;
}

}  // namespace teracl::compiler
