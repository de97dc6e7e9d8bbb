#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include <string>

#include "compiler/spirv/reader.h"
#include "tests/compiler/compile_helpers.h"
#include "tests/compiler/spirv/modules.h"

namespace teracl::compiler::spirv::testing {

// The IR of a module that must also pass check().
inline std::string translated(const Bytes& binary, const SpecializationValues& values = {}) {
  static_cast<void>(check(binary));
  llvm::LLVMContext context;
  std::string text;
  llvm::raw_string_ostream(text) << *read(binary, values, context);
  return text;
}

inline std::string translated(const KernelText& kernel) { return translated(kernel.binary()); }

}  // namespace teracl::compiler::spirv::testing
