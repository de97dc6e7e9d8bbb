#pragma once

#include <llvm/ADT/APFloat.h>

#include "compiler/r600/legalize/integers.h"

// Between integers of one or two words, half, float and double. All round to nearest even, or to an integer towards
// zero. A half is its 16 bits in an i32.
namespace teracl::r600::legalize {

[[nodiscard]] Val integer_to_real(const Vals& number, Sign sign, llvm::Type* type);
[[nodiscard]] Vals real_to_integer(Val x, unsigned words, Sign sign);

[[nodiscard]] Val half_to_float(Val half);
[[nodiscard]] Val real_to_half(Val x);

// The bits, without a sign, of the number in `format` that is nearest to mantissa x 2^(exponent - top_bit). Bit
// `top_bit` is the highest that is set, and lies at least two above the format's fraction and two below the top.
[[nodiscard]] Vals round_to_format(const Vals& mantissa, unsigned top_bit, Val exponent,
                                   const llvm::fltSemantics& format);

}  // namespace teracl::r600::legalize
