#pragma once

#include "compiler/r600/legalize/emitter.h"

// Optimisations that keep legal IR legal, which most of LLVM's would not.
namespace teracl::r600::legalize {

void remove_dead_code(llvm::Function& function);

// Folds, merges equal values and removes dead code. A store's vector is left as it is.
void remove_redundancy(llvm::Function& function);

// Moves out of loops the parts of an expansion that do not change in them, such as a divisor's reciprocal.
void hoist_invariants(llvm::Function& function);

// Gives an inner loop's addresses and products counters of their own, so that each costs one addition in a round.
void reduce_induction_strength(llvm::Function& function, Emitter& emitter);

// Finds 24-bit products, bit fields, bit selections and multiply-adds. They hide what is known of a value's bits, so
// this comes last.
void form_hardware_operations(llvm::Function& function, Emitter& emitter);

}  // namespace teracl::r600::legalize
