// Integer division. The hardware has none, and Cayman has no integer reciprocal either.

#include <llvm/Support/DivisionByConstantInfo.h>

#include <cmath>

#include "compiler/error.h"
#include "compiler/r600/legalize/conversions.h"
#include "compiler/r600/legalize/integers.h"
#include "compiler/r600/legalize/precompute.h"

namespace teracl::r600::legalize {
namespace {

Vals shift_right(const Vals& number, unsigned count, Sign sign) {
  return shift_right(number, number[0].emitter().word(count), sign);
}

Division with_remainder(const Vals& dividend, const Vals& divisor, const Vals& quotient) {
  return {quotient, subtract(dividend, multiply(quotient, divisor))};
}

Vals unsigned_quotient(const Vals& dividend, const llvm::APInt& divisor) {
  if (divisor.isPowerOf2()) return shift_right(dividend, divisor.logBase2(), Sign::Unsigned);
  const unsigned spare_bits = std::min(32 - unsigned_width(dividend.back()), divisor.countl_zero());
  const auto magic = llvm::UnsignedDivisionByConstantInfo::get(divisor, spare_bits);
  Vals quotient = multiply_high(shift_right(dividend, magic.PreShift, Sign::Unsigned),
                                words_of(dividend[0].emitter(), magic.Magic), Sign::Unsigned);
  if (magic.IsAdd) quotient = add(shift_right(subtract(dividend, quotient), 1, Sign::Unsigned), quotient);
  return shift_right(quotient, magic.PostShift, Sign::Unsigned);
}

// For a divisor of at least 2.
Vals signed_quotient(const Vals& dividend, const llvm::APInt& divisor) {
  Emitter& emitter = dividend[0].emitter();
  if (divisor.isPowerOf2()) {
    const Vals bias = each_word(Vals(dividend.size(), sign_mask(dividend)), words_of(emitter, divisor - 1), operator&);
    return shift_right(add(dividend, bias), divisor.logBase2(), Sign::Signed);
  }
  const auto magic = llvm::SignedDivisionByConstantInfo::get(divisor);
  Vals quotient = multiply_high(dividend, words_of(emitter, magic.Magic), Sign::Signed);
  if (magic.Magic.isNegative()) quotient = add(quotient, dividend);
  quotient = shift_right(quotient, magic.ShiftAmount, Sign::Signed);
  return subtract(quotient, Vals(dividend.size(), sign_mask(dividend)));
}

Val rough_reciprocal(const Vals& number) {
  Emitter& emitter = number[0].emitter();
  const auto to_float = [&](Val word) {
    return integer_to_real({word}, Sign::Unsigned, emitter.builder().getFloatTy());
  };
  const Val low = to_float(number[0]);
  return emitter.op(LegalOp::Recip, {number.size() == 1 ? low : (to_float(number[1]) * 0x1p32) + low});
}

// (a + 0.5) / b is at least 2^-17 of itself away from any integer, which is far more than the reciprocal's error.
Vals short_quotient(Val dividend, Val divisor) {
  const Val real = integer_to_real({dividend}, Sign::Unsigned, dividend.emitter().builder().getFloatTy());
  return real_to_integer((real + 0.5) * rough_reciprocal({divisor}), 1, Sign::Unsigned);
}

// Finishes a division by a fixed-point reciprocal that makes the quotient at most `shortfall` too low.
Division by_reciprocal(const Vals& dividend, const Vals& divisor, const Vals& reciprocal, int shortfall) {
  Division result = with_remainder(dividend, divisor, multiply_high(dividend, reciprocal, Sign::Unsigned));
  for (int step = 0; step < shortfall; ++step) {
    const Val too_low = compare(llvm::CmpInst::ICMP_UGE, result.remainder, divisor);
    result.quotient = add(result.quotient, resize({as_word(too_low)}, divisor.size(), Sign::Unsigned));
    result.remainder = select(too_low, subtract(result.remainder, divisor), result.remainder);
  }
  return result;
}

// The reciprocal starts up to 2^-19 of itself too low. Each Newton step squares that and stays below the truth, so
// after one for each word the quotient is at most 2 too low.
Division long_division(const Vals& dividend, const Vals& divisor) {
  const unsigned size = dividend.size();
  const double scale = std::ldexp(1 - 0x1p-20, static_cast<int>(32 * size));
  Vals reciprocal = real_to_integer(rough_reciprocal(divisor) * scale, size, Sign::Unsigned);
  const Vals negated = subtract(small_like(divisor, 0), divisor);
  for (unsigned step = 0; step < size; ++step) {
    reciprocal = add(reciprocal, multiply_high(reciprocal, multiply(negated, reciprocal), Sign::Unsigned));
  }
  return by_reciprocal(dividend, divisor, reciprocal, 2);
}

Division by_argument(Val dividend, Val divisor) {
  Emitter& emitter = divisor.emitter();
  const Val reciprocal = emitter.wrap(emitter.builder().CreateUDiv(emitter.word(~0U).get(), divisor.get()));
  return by_reciprocal({dividend}, {divisor}, {reciprocal}, 1);
}

Division divide_unsigned(const Vals& dividend, const Vals& divisor) {
  if (dividend.size() == 2 && dividend[1].is_zero() && divisor[1].is_zero()) {
    const Division low = divide_unsigned({dividend[0]}, {divisor[0]});
    return {resize(low.quotient, 2, Sign::Unsigned), resize(low.remainder, 2, Sign::Unsigned)};
  }
  if (const auto known = constant_of(divisor); known && !known->isZero()) {
    return with_remainder(dividend, divisor, unsigned_quotient(dividend, *known));
  }
  if (dividend.size() == 1 && !divisor[0].constant() && is_for_the_host(divisor[0]))
    return by_argument(dividend[0], divisor[0]);
  if (dividend.size() == 1 && unsigned_width(dividend[0]) <= 16 && unsigned_width(divisor[0]) <= 16) {
    return with_remainder(dividend, divisor, short_quotient(dividend[0], divisor[0]));
  }
  return long_division(dividend, divisor);
}

Vals magnitude(const Vals& number) {
  Vals result = negate_if(sign_mask(number), number);
  // The mask changes nothing, but shows that a short number stays short.
  if (number.size() == 1 && signed_width(number[0]) <= 16) result[0] = result[0] & 0xFFFF;
  return result;
}

}  // namespace

Division divide(const Vals& dividend, const Vals& divisor, Sign sign) {
  if (dividend.size() > 2) throw compiler::CompileError("the GPU cannot divide integers of more than 64 bits");
  if (sign == Sign::Unsigned) return divide_unsigned(dividend, divisor);
  const Val dividend_sign = sign_mask(dividend);
  if (const auto known = constant_of(divisor); known && known->sgt(1) && !dividend_sign.is_zero()) {
    return with_remainder(dividend, divisor, signed_quotient(dividend, *known));
  }
  const Division result = divide_unsigned(magnitude(dividend), magnitude(divisor));
  return {negate_if(dividend_sign ^ sign_mask(divisor), result.quotient), negate_if(dividend_sign, result.remainder)};
}

}  // namespace teracl::r600::legalize
