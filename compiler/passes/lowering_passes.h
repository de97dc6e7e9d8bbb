#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>

#include <vector>

#include "compiler/passes/lower_kernel.h"
#include "compiler/passes/primitives.h"
#include "compiler/program_data.h"

namespace llvm {
class Loop;
}  // namespace llvm

// The steps of lower_kernel. Each that returns a bool says whether it changed the function.
namespace teracl::compiler {

class PassRunner;

// The instructions of one class, as a list that stays valid while they are replaced.
template <typename Wanted>
[[nodiscard]] std::vector<Wanted*> instructions_of(llvm::Function& function) {
  std::vector<Wanted*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* wanted = llvm::dyn_cast<Wanted>(&instruction)) found.push_back(wanted);
  }
  return found;
}

[[nodiscard]] inline bool is_barrier(const llvm::Value& value) {
  const std::optional<Primitive> primitive = primitive_of(value);
  return primitive == Primitive::Barrier || primitive == Primitive::SubGroupBarrier;
}

[[nodiscard]] inline bool has_barrier(const llvm::BasicBlock* block) { return llvm::any_of(*block, is_barrier); }

inline void replace_and_erase(llvm::Instruction& old_value, llvm::Value* new_value) {
  old_value.replaceAllUsesWith(new_value);
  old_value.eraseFromParent();
}

// extract_kernel.cpp

// Gives a function that has the kernel's name and KernelInfo's parameters, with the kernel and all that it calls
// inlined. It reads only those bodies of a lazy module, and deletes the other functions.
llvm::Function& extract_kernel(llvm::Module& module, const KernelInfo& kernel);

// Marks what is known of aliasing on the parameters. `restricted` are those that overlap no other.
void mark_unaliased_parameters(llvm::Function& entry, const KernelInfo& kernel, llvm::ArrayRef<unsigned> restricted);

// optimize.cpp

void optimize(PassRunner& passes, const LoweringOptions& options);
// Leaves no vector operation and no constant expression. A back end that runs SROA again needs it again.
void reduce_to_scalars(PassRunner& passes);

// known_grid.cpp

// Folds or bounds the other queries, for a launch of equal groups without an offset.
bool fold_global_size(llvm::Function& function, const Extent& global_size, const Extent& local_size);

// unroll_loops.cpp

// The instructions that each further round of an unrolled loop adds.
[[nodiscard]] std::uint64_t size_of_round(const llvm::Loop& loop);

// Unrolls the loops of constant length that are small, that ask for it, or that index a private array. They must be
// in simplified and LCSSA form.
bool unroll_loops(PassRunner& passes, const LoweringOptions& options);

// unspecified_results.cpp

// OpenCL gives some value to a division by zero or of the least integer by -1, to a cast of a real that is out of
// range, and to a shift that is too long. LLVM would instead delete the paths that lead to one, or that use it in an
// address.
// This must precede inlining, which folds constants.
void define_unspecified_results(llvm::Function& function);

// peepholes.cpp

// Folds LocalSize, and bounds LocalId.
bool fold_local_size(llvm::Function& function, const Extent& local_size);
// Folds AddressSpaceOf where the pointer's origin shows it.
bool fold_address_spaces(llvm::Function& function);
// Null is null in every address space, which LLVM does not assume.
bool fold_null_casts(llvm::Function& function);
// Makes the unspecified lanes of a shuffle undef. Poison, as Clang gives for the fourth lane of a 3-vector, would
// spread to the other lanes once they are cast or packed into one word.
bool soften_poison_lanes(llvm::Function& function);
// Turns Clang's load, update and store of a whole vector into stores of the components set. Otherwise two work-items
// that set different components of one vector would race.
bool narrow_component_stores(llvm::Function& function);
// Forms llvm.fmuladd where the flags allow, and then takes away the flags that would let a back end change a result.
bool settle_contraction(llvm::Function& function);
// InstCombine writes sext(trunc(x)) as two shifts, which hides a 32-bit index from the back ends.
bool restore_sign_extensions(llvm::Function& function);
// Programs make an index volatile so that a GPU's compiler keeps it rather than computing it again. Nothing else can
// reach such a private integer, so this makes it an ordinary one. A counter or a constant stays volatile, since a
// program may want its loop or its arithmetic to be really done.
bool relax_volatile_indices(llvm::Function& function);
// Turns (x + 1) % n into a comparison where x is itself a remainder by n, as in a ring or a hash table.
bool wrap_counters_without_dividing(PassRunner& passes);

// expand_aggregates.cpp

// Turns loads and stores of large structs and arrays into memcpy and memset.
bool copy_large_aggregates(llvm::Function& function);
// Splits each struct and array value into its scalars and vectors.
bool expand_aggregates(llvm::Function& function);

// expand_intrinsics.cpp

bool expand_memory_intrinsics(llvm::Function& function);
// Drops hints, and expands overflow checks, three-way comparisons and tests of floating-point class.
bool expand_intrinsics(llvm::Function& function);

// freeze_layouts.cpp

bool expand_constant_expressions(llvm::Function& function);
// Variables of the block become offsets from `block`. Constant expressions must be gone.
bool place_variables(llvm::Function& function, const BlockLayout& layout, llvm::Value* block);
// Rewrites getelementptrs, allocas and variables in bytes, and deletes what the function does not use.
bool freeze_layouts(llvm::Function& function);

// rejoin_loops.cpp
// Makes one loop of two nested ones around a barrier, where the outer has no test of its own before the inner.
bool rejoin_loops(PassRunner& passes);

// normalize_flow.cpp

void normalize_flow(PassRunner& passes);

// check_contract.cpp

// Throws CompileError, naming it, for a call or an alloca that no back end could compile.
void check_supported(const llvm::Function& entry);
// Throws CompileError unless all of lower_kernel.h's contract holds.
void check_contract(llvm::Function& entry);

}  // namespace teracl::compiler
