#pragma once

namespace llvm {
class Function;
}

namespace teracl::r600::legalize {

// Returns a new kernel in which thread t runs `items` work-items in lock step: those from t x `items` on along x.
// Their operations fill VLIW slots, they share what does not depend on their id, and neighbouring accesses can join.
//
// `kernel` is legal IR for groups whose width is a multiple of `items`, a power of two. Where the items of a thread
// part, those that sit a block out still compute and fetch, with any operands; only effects are masked.
[[nodiscard]] llvm::Function* merge_items(llvm::Function& kernel, unsigned items);

}  // namespace teracl::r600::legalize
