#pragma once

#include <llvm/IR/Function.h>

#include "compiler/call_graph.h"
#include "compiler/kernel_info.h"
#include "compiler/program_data.h"

namespace teracl::compiler {

// Throws CompileError for an argument that no launch could give.
[[nodiscard]] KernelInfo describe_kernel(const llvm::Function& kernel, const Reach& reach, const BlockLayout& block);

}  // namespace teracl::compiler
