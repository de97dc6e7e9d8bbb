#pragma once

#include <llvm/ADT/APInt.h>

#include "compiler/r600/legalize/emitter.h"

// Arithmetic on integers of any number of whole words. Operands and results have the same number, unless one is named.
namespace teracl::r600::legalize {

enum class Sign : bool { Unsigned, Signed };

[[nodiscard]] Vals words_of(Emitter& emitter, const llvm::APInt& number);
[[nodiscard]] Vals small_like(const Vals& model, std::uint32_t number);
[[nodiscard]] std::optional<llvm::APInt> constant_of(const Vals& number);

// Fills the top word above the integer's own `bits`, which may hold anything.
[[nodiscard]] Vals extend(Vals number, unsigned bits, Sign sign);
[[nodiscard]] Vals resize(Vals number, unsigned words, Sign sign);

[[nodiscard]] Vals select(Val condition, const Vals& if_true, const Vals& if_false);
[[nodiscard]] Vals each_word(const Vals& a, const Vals& b, Val (*operation)(Val, Operand));
[[nodiscard]] Vals add(const Vals& a, const Vals& b);
[[nodiscard]] Vals subtract(const Vals& a, const Vals& b);
// `mask` is 0 or all ones.
[[nodiscard]] Vals negate_if(Val mask, const Vals& number);
[[nodiscard]] Val sign_mask(const Vals& number);
[[nodiscard]] Vals multiply(const Vals& a, const Vals& b);
// The upper half of the whole product.
[[nodiscard]] Vals multiply_high(const Vals& a, const Vals& b, Sign sign);

// The count must be less than the number's bits.
[[nodiscard]] Vals shift_left(const Vals& number, Val count);
[[nodiscard]] Vals shift_right(const Vals& number, Val count, Sign sign);

[[nodiscard]] Val compare(llvm::CmpInst::Predicate predicate, const Vals& a, const Vals& b);
[[nodiscard]] Val is_nonzero(const Vals& number);

// Both give all ones for zero.
[[nodiscard]] Val leading_zeros(const Vals& number);
[[nodiscard]] Val trailing_zeros(const Vals& number);

struct Division {
  Vals quotient;
  Vals remainder;
};
// Of one or two words. Division by zero gives some value.
[[nodiscard]] Division divide(const Vals& dividend, const Vals& divisor, Sign sign);

}  // namespace teracl::r600::legalize
