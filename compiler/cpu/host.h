#pragma once

#include <string>

#include "compiler/passes/vector_unit.h"

namespace teracl::compiler::cpu {

// The processor that code is made for: this one, or an older kind that TERACL_DEBUG names.
struct Host {
  std::string cpu;  // LLVM's names.
  std::string features;
  unsigned width = 4;  // The 32-bit lanes of a vector register.
  unsigned registers = 16;
  bool has_fused_multiply_add = false;
  VectorUnit unit;
};

[[nodiscard]] const Host& host();

}  // namespace teracl::compiler::cpu
