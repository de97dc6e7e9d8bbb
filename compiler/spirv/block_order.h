#pragma once

#include <vector>

#include "compiler/spirv/binary.h"

namespace teracl::compiler::spirv {

// Moves each reachable block behind one of its predecessors, and so behind all its dominators, and the unreachable
// blocks to the end. The specification demands such an order, but llvm-spirv keeps the order of its input.
// OpFunction and OpFunctionEnd must pair up.
void order_blocks(std::vector<Instruction>& instructions);

}  // namespace teracl::compiler::spirv
