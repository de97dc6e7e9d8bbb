#pragma once

// A thread can run several work-items in lock step. Their operations fill VLIW slots, they share what does not depend
// on their ids, and the accesses of neighbours can join.

#include "compiler/r600/kernel_abi.h"

namespace llvm {
class Function;
}

namespace teracl::r600::legalize {

// Whether merging neighbours would leave gaps between the threads of a store that had none. Memory is written in
// bursts, so each gap costs as much as the data.
[[nodiscard]] bool neighbours_scatter_stores(llvm::Function& kernel, unsigned items);

// Returns a new kernel, for work-groups that are `width` items wide. The items of a thread are a power of two. Where
// they part, those that sit a block out still compute and fetch, with any operands; only effects are masked.
[[nodiscard]] llvm::Function* merge_items(llvm::Function& kernel, const Arrangement& arrangement, std::uint32_t width);

}  // namespace teracl::r600::legalize
