#include "compiler/r600/legalize/legalize.h"

#include <llvm/IR/Verifier.h>

#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"
#include "compiler/r600/legalize/precompute.h"
#include "compiler/r600/legalize/prepare.h"
#include "compiler/r600/legalize/translate.h"

namespace teracl::r600::legalize {

bool is_graphics_shader(const llvm::Function& function) {
  const llvm::CallingConv::ID convention = function.getCallingConv();
  return convention == llvm::CallingConv::AMDGPU_PS || convention == llvm::CallingConv::AMDGPU_VS ||
         convention == llvm::CallingConv::AMDGPU_GS;
}

LegalFunction legalize(llvm::Function& source, const Chip& chip, const Variant& variant) {
  if (!is_graphics_shader(source) && !debug_enabled("no-optimize")) {
    compiler::PassRunner passes(source);
    keep_small_arrays_in_registers(passes);
    unroll_inner_loops(passes);
  }
  LegalFunction legal = translate(source, chip, variant);
  llvm::Function& function = *legal.function;
  Emitter emitter(function, chip);
  remove_redundancy(function);
  if (function.size() > 1) {
    hoist_invariants(function);
    reduce_induction_strength(function, emitter);
    remove_dead_code(function);
  }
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
  return legal;
}

}  // namespace teracl::r600::legalize
