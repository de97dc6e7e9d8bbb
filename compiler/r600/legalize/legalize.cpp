#include "compiler/r600/legalize/legalize.h"

#include <llvm/IR/Verifier.h>

#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"
#include "compiler/r600/legalize/translate.h"

namespace teracl::r600::legalize {

bool is_graphics_shader(const llvm::Function& function) {
  const llvm::CallingConv::ID convention = function.getCallingConv();
  return convention == llvm::CallingConv::AMDGPU_PS || convention == llvm::CallingConv::AMDGPU_VS ||
         convention == llvm::CallingConv::AMDGPU_GS;
}

LegalFunction legalize(llvm::Function& source, const Chip& chip, const Variant& variant) {
  LegalFunction legal = translate(source, chip, variant);
  llvm::Function& function = *legal.function;
  Emitter emitter(function, chip);
  remove_redundancy(function);
  emit_accesses(combine_accesses(function, emitter), emitter, variant, legal.layout);
  hoist_invariants(function);
  remove_redundancy(function);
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
