#include "compiler/r600/legalize/conversions.h"

#include "compiler/error.h"
#include "compiler/r600/legalize/reals.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;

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
  Vals magnitude{real_to_word(multiply_add(high, -0x1p32, size), Sign::Unsigned), real_to_word(high, Sign::Unsigned)};
  if (sign == Sign::Unsigned) return magnitude;
  return negate_if(sign_mask({x.is_double() ? high_word(x) : as_word(x)}), magnitude);
}

}  // namespace teracl::r600::legalize
