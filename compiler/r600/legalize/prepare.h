#pragma once

#include "compiler/passes/pass_runner.h"
#include "compiler/r600/kernel_abi.h"

// Optimisations of a lowered kernel that pay only on the GPU. They keep its contract.
namespace teracl::r600::legalize {

// A private array in memory costs a wait of hundreds of clocks for each read. One of a few elements that is indexed at
// run time is cheaper as values and selects. Fewer are, where all private memory fits in `frame_registers` anyway.
void keep_small_arrays_in_registers(compiler::PassRunner& passes, unsigned frame_registers);

// Repeats a short inner loop's body. That puts more fetches in a clause, joins neighbouring ones, and spreads the cost
// of the loop's own control-flow instructions. In a busy kernel, one that only computes needs no known length, and one
// that reads as much as a buffer tells it to needs no remainder loop.
void unroll_inner_loops(compiler::PassRunner& passes, const Variant& variant);

}  // namespace teracl::r600::legalize
