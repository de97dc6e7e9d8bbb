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

constexpr unsigned kMostItemsPerThread = 4;
constexpr unsigned kMergedInstructionBudget = 6000;

// As many as leave the group whole waves. Fetches of items that sit out go astray, which is harmless only where
// no branch picks their window.
unsigned mergeable_items(const llvm::Function& source, const llvm::Function& legal, const Chip& chip,
                         const Variant& variant) {
  if (!variant.fills_card || !variant.local_size || !variant.one_heap || !variant.local_fits ||
      debug_enabled("r600-no-merge") || llvm::any_of(llvm::instructions(source), [](const llvm::Instruction& other) {
        return compiler::primitive_of(other) == compiler::Primitive::SubGroupBarrier;
      })) {
    return 1;
  }
  const auto [width, height, depth] = *variant.local_size;
  unsigned items = kMostItemsPerThread;
  while (items > 1 && (width % items != 0 || width * height * depth % (items * chip.wave_size) != 0 ||
                       legal.getInstructionCount() * items > kMergedInstructionBudget)) {
    items /= 2;
  }
  return items;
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
  if (const unsigned items = mergeable_items(source, function, chip, variant); items > 1) {
    LegalFunction& merged = forms.emplace_back(LegalFunction{merge_items(function, items), legal.layout});
    merged.layout.items_per_thread = items;
    remove_redundancy(*merged.function);
  }
  for (LegalFunction& form : forms) finish(form, chip, variant);
  return forms;
}

}  // namespace teracl::r600::legalize
