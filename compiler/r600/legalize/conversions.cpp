#include "compiler/r600/legalize/conversions.h"

#include "compiler/error.h"
#include "compiler/r600/legalize/reals.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;

constexpr std::uint32_t kSignBit = 0x80000000;

// A double of 2^52 to 2^53 holds an integer in its low word.
constexpr std::uint32_t kWholeDoubleHigh = 0x43300000;

void require_two_words_at_most(std::size_t words) {
  if (words > 2) throw compiler::CompileError("the GPU cannot convert between floating point and more than 64 bits");
}

Val word_to_double(Val word, Sign sign) {
  const std::uint32_t bias = sign == Sign::Signed ? kSignBit : 0;
  return as_double(word ^ bias, word.like(kWholeDoubleHigh)) - (0x1p52 + bias);
}

// The leading word, with a sticky bit for the rest, rounds as the whole number does.
Val long_to_float(const Vals& number, llvm::Type* type) {
  const Val spare_bits = min_unsigned(leading_zeros({number[1]}), 32);
  const Vals leading = shift_left(number, spare_bits);
  const Val rounded = cast(Instruction::UIToFP, leading[1] | min_unsigned(leading[0], 1), type);
  return rounded * as_float((spare_bits.like(127 + 32) - spare_bits) << 23);
}

// For a number of 0 to 2^32, or with Sign::Signed of -2^31 to 2^31.
Val real_to_word(Val x, Sign sign) {
  if (x.is_double()) return low_word(round_to_whole(llvm::Intrinsic::trunc, x) + 0x1.8p52);
  return cast(sign == Sign::Signed ? Instruction::FPToSI : Instruction::FPToUI, x, x.emitter().builder().getInt32Ty());
}

}  // namespace

Val integer_to_real(const Vals& number, Sign sign, llvm::Type* type) {
  require_two_words_at_most(number.size());
  if (number.size() == 2 && number[1].is_zero()) return integer_to_real({number[0]}, Sign::Unsigned, type);
  if (type->isDoubleTy()) {
    if (number.size() == 1) return word_to_double(number[0], sign);
    return multiply_add(word_to_double(number[1], sign), 0x1p32, word_to_double(number[0], Sign::Unsigned));
  }
  if (number.size() == 1)
    return cast(sign == Sign::Signed ? Instruction::SIToFP : Instruction::UIToFP, number[0], type);
  if (sign == Sign::Unsigned) return long_to_float(number, type);
  return copy_sign(long_to_float(negate_if(sign_mask(number), number), type), as_float(number[1]));
}

Vals real_to_integer(Val x, unsigned words, Sign sign) {
  require_two_words_at_most(words);
  if (words == 1) return {real_to_word(x, sign)};
  const Val size = absolute(x);
  const Val high = round_to_whole(llvm::Intrinsic::floor, size * 0x1p-32);
  const Vals magnitude{real_to_word(multiply_add(high, -0x1p32, size), Sign::Unsigned),
                       real_to_word(high, Sign::Unsigned)};
  if (sign == Sign::Unsigned) return magnitude;
  return negate_if(sign_mask({x.is_double() ? high_word(x) : as_word(x)}), magnitude);
}

Val half_to_float(Val half) {
  const Val size = half & 0x7FFF;
  const Val denormal = as_word(integer_to_real({size}, Sign::Signed, half.emitter().builder().getFloatTy()) * 0x1p-24);
  const Val normal = (size << 13) + select(at_least(size, 0x7C00), (255 - 31) << 23, (127 - 15) << 23);
  return as_float(select(less(size, 0x400), denormal, normal) | ((half << 16) & kSignBit));
}

Val real_to_half(Val x) {
  // A double's low word only matters as a sticky bit.
  const Val word = x.is_double() ? high_word(x) | min_unsigned(low_word(x), 1) : as_word(x);
  const unsigned fraction_bits = x.is_double() ? 20 : 23;
  const std::uint32_t implicit_bit = 1U << fraction_bits;
  const Val size = word & ~kSignBit;
  const Val exponent = (size >> fraction_bits) - (x.is_double() ? 1023 : 127);
  const Vals rounded =
      round_to_format({(size & (implicit_bit - 1)) | implicit_bit}, fraction_bits, exponent, llvm::APFloat::IEEEhalf());
  return select(greater(size, kSignBit - implicit_bit), 0x7E00, rounded[0]) | ((word >> 16) & 0x8000);
}

Vals round_to_format(const Vals& mantissa, unsigned top_bit, Val exponent, const llvm::fltSemantics& format) {
  Emitter& emitter = exponent.emitter();
  const unsigned fraction_bits = llvm::APFloat::semanticsPrecision(format) - 1;
  const int least = llvm::APFloat::semanticsMinExponent(format);
  const Val kept_exponent = intrinsic(llvm::Intrinsic::smax, {exponent, exponent.like(least)});
  const Val dropped = min_unsigned(kept_exponent - exponent + (top_bit - fraction_bits), top_bit + 2);

  // Add just under a half, or a half if that makes the result even.
  const Vals one = small_like(mantissa, 1);
  const Vals is_odd = each_word(shift_right(mantissa, dropped, Sign::Unsigned), one, operator&);
  const Vals increment = add(subtract(shift_left(one, dropped - 1), one), is_odd);
  Vals bits = shift_right(add(mantissa, increment), dropped, Sign::Unsigned);

  // The leading bit adds one to the exponent field, and a carry out of the fraction another.
  bits.back() = bits.back() + ((kept_exponent - least) << (fraction_bits % 32));
  const Val overflows = less_signed(exponent.like(llvm::APFloat::semanticsMaxExponent(format)), exponent);
  return select(overflows, words_of(emitter, llvm::APFloat::getInf(format).bitcastToAPInt()), bits);
}

}  // namespace teracl::r600::legalize
