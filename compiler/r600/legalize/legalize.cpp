#include "compiler/r600/legalize/legalize.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/passes/primitives.h"
#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/merge_items.h"
#include "compiler/r600/legalize/polish.h"
#include "compiler/r600/legalize/precompute.h"
#include "compiler/r600/legalize/prepare.h"
#include "compiler/r600/legalize/translate.h"

namespace teracl::r600::legalize {
namespace {

// Items that talk within a sub-group, or may be waiting for each other, keep the waves that they expect.
bool talks_without_barriers(const llvm::Function& source) {
  return llvm::any_of(llvm::instructions(source), [](const llvm::Instruction& instruction) {
    const bool may_poll = (instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty();
    return may_poll || compiler::primitive_of(instruction) == compiler::Primitive::SubGroupBarrier;
  });
}

// The threads of one wave never get ahead of each other.
void remove_needless_barriers(const LegalFunction& legal, const Chip& chip, const Variant& variant) {
  if (!variant.local_size) return;
  const auto [width, height, depth] = *variant.local_size;
  if (width * height * depth / legal.layout.narrowing() > chip.wave_size) return;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*legal.function))) {
    if (legal_op_of(instruction) == LegalOp::Barrier) instruction.eraseFromParent();
  }
}

void finish(LegalFunction& legal, const Chip& chip, const Variant& variant) {
  llvm::Function& function = *legal.function;
  Emitter emitter(function, chip);
  emit_accesses(combine_accesses(function, emitter), emitter, variant, legal.layout);
  hoist_invariants(function);
  remove_redundancy(function);
  precompute(function, emitter, legal.layout);
  remove_dead_code(function);
  form_hardware_operations(function, emitter);
  remove_dead_code(function);
  remove_needless_barriers(legal, chip, variant);

  if (debug_enabled("r600-ir")) function.print(llvm::errs());
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (debug_enabled("verify") && llvm::verifyFunction(function, &stream)) {
    throw compiler::CompileError("legalisation made invalid IR: " + faults);
  }
}

}  // namespace

bool is_graphics_shader(const llvm::Function& function) {
  const llvm::CallingConv::ID convention = function.getCallingConv();
  return convention == llvm::CallingConv::AMDGPU_PS || convention == llvm::CallingConv::AMDGPU_VS ||
         convention == llvm::CallingConv::AMDGPU_GS;
}

std::vector<LegalFunction> legalize(llvm::Function& source, const Chip& chip, const Variant& variant) {
  if (!is_graphics_shader(source) && !debug_enabled("no-optimize")) {
    compiler::PassRunner passes(source);
    keep_small_arrays_in_registers(passes);
    unroll_inner_loops(passes);
  }
  const LegalFunction legal = translate(source, chip, variant);
  llvm::Function& function = *legal.function;
  Emitter emitter(function, chip);
  remove_redundancy(function);
  if (function.size() > 1) {
    hoist_invariants(function);
    reduce_induction_strength(function, emitter);
    remove_dead_code(function);
  }
  std::vector<LegalFunction> forms{legal};
  KernelLayout merged = legal.layout;
  if (!debug_enabled("r600-no-merge") && !talks_without_barriers(source)) plan_merging(function, chip, variant, merged);
  if (merged.merging != Merging::None) {
    forms.push_back({merge_items(function, merged.merging, merged.items_per_thread), merged});
    remove_redundancy(*forms.back().function);
  }
  for (LegalFunction& form : forms) finish(form, chip, variant);
  return forms;
}

}  // namespace teracl::r600::legalize
