#pragma once

#include "compiler/r600/legalize/integers.h"

// Between integers of one or two words, float and double. All round to nearest even, or to an integer towards
// zero.
namespace teracl::r600::legalize {

[[nodiscard]] Val integer_to_real(const Vals& number, Sign sign, llvm::Type* type);
[[nodiscard]] Vals real_to_integer(Val x, unsigned words, Sign sign);

}  // namespace teracl::r600::legalize
