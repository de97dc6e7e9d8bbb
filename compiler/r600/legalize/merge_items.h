#pragma once

// A thread can run several work-items in lock step. Their operations fill VLIW slots, they share what does not depend
// on their ids, and the accesses of neighbours can join.

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/kernel_abi.h"

namespace llvm {
class Function;
}

namespace teracl::r600::legalize {

// Sets the layout's `merging` and `items_per_thread` to the most promising that is possible. It may not pay.
void plan_merging(llvm::Function& kernel, const Chip& chip, const Variant& variant, KernelLayout& layout);

// Returns a new kernel in legal IR. `items` is a power of two. Where the items of a thread part, those that sit a block
// out still compute and fetch, with any operands; only effects are masked.
[[nodiscard]] llvm::Function* merge_items(llvm::Function& kernel, Merging merging, unsigned items);

}  // namespace teracl::r600::legalize
