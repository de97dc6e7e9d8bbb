#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/r600/legalize/emitter.h"
#include "compiler/r600/legalize/facts.h"

// Optimisations that keep legal IR legal, which most of LLVM's would not.
namespace teracl::r600::legalize {

// An i32 as a value plus a constant, if its last operation is such a sum.
struct Offset {
  llvm::Value* base;
  std::uint32_t constant = 0;
};
[[nodiscard]] Offset split_offset(llvm::Value* value);

void remove_dead_code(llvm::Function& function);

// Folds, merges equal values and removes dead code. A store's vector is left as it is.
void remove_redundancy(llvm::Function& function);

// Folds the comparisons, limits and masks that ranges decide. Returns whether there were any.
bool fold_ranges(llvm::Function& function);

// Removes the branches that are decided, and joins blocks that always follow each other. Returns whether any went.
bool simplify_flow(llvm::Function& function);

// Starts from `sums`, each of a value and a constant, and rewrites f(x + c) as f(x) + d wherever it can. Items that
// differ only in c then share f(x).
void move_constants_outward(llvm::Function& function, llvm::DenseSet<const llvm::Value*> sums);

// Moves out of loops the parts of an expansion that do not change in them, such as a divisor's reciprocal.
void hoist_invariants(llvm::Function& function);

// Gives an inner loop's addresses and products counters of their own, so that each costs one addition in a round.
void reduce_induction_strength(llvm::Function& function, Emitter& emitter);

// Finds 24-bit products, bit fields, bit selections and multiply-adds. They hide what is known of a value's bits, so
// `facts` must be found before, and serves the next pass too.
void form_hardware_operations(llvm::Function& function, Emitter& emitter, const Facts& facts);

// Evergreen multiplies words and converts them to floats only in slot t. Where a block would wait for that slot, the
// other slots take over some of that work, in several steps.
void relieve_slot_t(llvm::Function& function, Emitter& emitter, const Facts& facts);

// Moves fetches up past a branch that waits for memory anyway, so that one wait serves both. Work-items that do not
// take the branch then fetch in vain, which pays only in a launch too small to use the bandwidth.
void fetch_before_branches(llvm::Function& function);

// After emit_accesses. It moves what the host can compute of a sum or of a store's index into one term, for precompute.
void gather_host_terms(llvm::Function& function, Emitter& emitter);

}  // namespace teracl::r600::legalize
