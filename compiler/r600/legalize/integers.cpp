#include "compiler/r600/legalize/integers.h"

#include <algorithm>

namespace teracl::r600::legalize {
namespace {

using llvm::CmpInst;

Val carry(Val a, Val b) {
  if (a.is_zero() || b.is_zero() || std::max(unsigned_width(a), unsigned_width(b)) < 32) return a.like(0);
  if (a.constant() && b.constant()) return as_word(less(a + b, a));
  return a.emitter().bounded(1, LegalOp::Carry, {a, b});
}

Val borrow(Val a, Val b) {
  if (b.is_zero()) return b;
  if (a.constant() && b.constant()) return as_word(less(a, b));
  return a.emitter().bounded(1, LegalOp::Borrow, {a, b});
}

Val high_product(Val a, Val b) {
  if (a.constant() && b.constant()) return a.emitter().word((std::uint64_t{*a.constant()} * *b.constant()) >> 32);
  const unsigned width = unsigned_width(a) + unsigned_width(b);
  if (width <= 32 || a.constant() == 1U || b.constant() == 1U) return a.like(0);
  if (width == 64) return a.emitter().op(LegalOp::MulHiU, {a, b});
  return a.emitter().bounded((1U << (width - 32)) - 1, LegalOp::MulHiU, {a, b});
}

// Whether two words are the sign extension of the first.
bool fits_signed_word(const Vals& number) {
  if (number.size() != 2) return false;
  if (const auto known = constant_of(number)) return known->isSignedIntN(32);
  if (number[1].is_zero()) return unsigned_width(number[0]) < 32;
  const auto* high = llvm::dyn_cast<llvm::BinaryOperator>(number[1].get());
  return high != nullptr && high->getOpcode() == llvm::Instruction::AShr && high->getOperand(0) == number[0].get() &&
         high->getOperand(1) == number[0].like(31).get();
}

Val funnel_left(Val high, Val low, Val count) {
  if (const auto known = count.constant()) return *known == 0 ? high : funnel_right(high, low, 32 - *known);
  return (high << count) | ((low >> 1) >> (count ^ 31));
}

// Moves whole words by count / 32 places, up if `direction` is 1 and down if it is -1.
Vals move_words(Vals number, Val count, int direction, Val fill) {
  const int size = static_cast<int>(number.size());
  for (int distance = 1; distance < size; distance *= 2) {
    Vals moved;
    for (int index = 0; index < size; ++index) {
      const int from = index - (direction * distance);
      moved.push_back(from >= 0 && from < size ? number[from] : fill);
    }
    number = select(not_equal(count & (32 * distance), 0), moved, number);
  }
  return number;
}

// The least of each word's count plus the bits before that word. A word of zero counts all ones.
template <typename Range>
Val first_bit(const Range& words, LegalOp search) {
  Emitter& emitter = words.begin()->emitter();
  Val first = emitter.word(~0U);
  unsigned skipped = 0;
  for (const Val word : words) {
    if (!word.is_zero()) first = min_unsigned(emitter.op(search, {word}) | skipped, first);
    skipped += 32;
  }
  return first;
}

}  // namespace

Vals words_of(Emitter& emitter, const llvm::APInt& number) {
  const llvm::APInt whole = number.zext(llvm::alignTo(number.getBitWidth(), 32));
  Vals words;
  for (unsigned bit = 0; bit < whole.getBitWidth(); bit += 32) {
    words.push_back(emitter.word(whole.extractBitsAsZExtValue(32, bit)));
  }
  return words;
}

Vals small_like(const Vals& model, std::uint32_t number) {
  return resize({model[0].emitter().word(number)}, model.size(), Sign::Unsigned);
}

std::optional<llvm::APInt> constant_of(const Vals& number) {
  llvm::APInt whole(32 * number.size(), 0);
  for (const auto [index, word] : llvm::enumerate(number)) {
    if (!word.constant()) return std::nullopt;
    whole.insertBits(*word.constant(), 32 * index, 32);
  }
  return whole;
}

Vals extend(Vals number, unsigned bits, Sign sign) {
  const unsigned used = bits % 32;
  Val& top = number.back();
  if (used == 0) return number;
  if (sign == Sign::Unsigned) {
    top = top & ((1U << used) - 1);
  } else if (signed_width(top) > used) {
    top = shift_signed(top << (32 - used), 32 - used);
  }
  return number;
}

Vals resize(Vals number, unsigned words, Sign sign) {
  if (words <= number.size()) {
    number.truncate(words);
  } else {
    number.resize(words, sign == Sign::Signed ? sign_mask(number) : number[0].like(0));
  }
  return number;
}

Vals select(Val condition, const Vals& if_true, const Vals& if_false) {
  Vals result;
  for (const auto [a, b] : llvm::zip_equal(if_true, if_false)) result.push_back(select(condition, a, b));
  return result;
}

Vals each_word(const Vals& a, const Vals& b, Val (*operation)(Val, Operand)) {
  Vals result;
  for (const auto [x, y] : llvm::zip_equal(a, b)) result.push_back(operation(x, y));
  return result;
}

Vals add(const Vals& a, const Vals& b) {
  Vals sum;
  Val carried = a[0].like(0);
  for (const auto [x, y] : llvm::zip_equal(a, b)) {
    const Val partial = x + y;
    sum.push_back(partial + carried);
    if (sum.size() < a.size()) carried = carry(x, y) | carry(partial, carried);
  }
  return sum;
}

Vals subtract(const Vals& a, const Vals& b) {
  Vals difference;
  Val borrowed = a[0].like(0);
  for (const auto [x, y] : llvm::zip_equal(a, b)) {
    const Val partial = x - y;
    difference.push_back(partial - borrowed);
    if (difference.size() < a.size()) borrowed = borrow(x, y) | borrow(partial, borrowed);
  }
  return difference;
}

Vals negate_if(Val mask, const Vals& number) {
  const Vals masks(number.size(), mask);
  return subtract(each_word(number, masks, operator^), masks);
}

Val sign_mask(const Vals& number) { return shift_signed(number.back(), 31); }

Vals multiply(const Vals& a, const Vals& b) {
  const bool both_unsigned = a.back().is_zero() && b.back().is_zero();
  if (!both_unsigned && fits_signed_word(a) && fits_signed_word(b)) {
    return {a[0] * b[0], multiply_high({a[0]}, {b[0]}, Sign::Signed)[0]};
  }
  Vals product = small_like(a, 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; i + j < a.size(); ++j) {
      if (a[i].is_zero() || b[j].is_zero()) continue;
      Vals term = small_like(a, 0);
      term[i + j] = a[i] * b[j];
      if (i + j + 1 < a.size()) term[i + j + 1] = high_product(a[i], b[j]);
      product = add(product, term);
    }
  }
  return product;
}

Vals multiply_high(const Vals& a, const Vals& b, Sign sign) {
  const unsigned size = a.size();
  if (size == 1 && sign == Sign::Signed) return {a[0].emitter().op(LegalOp::MulHiS, {a[0], b[0]})};
  const Vals whole = multiply(resize(a, 2 * size, Sign::Unsigned), resize(b, 2 * size, Sign::Unsigned));
  Vals high(whole.begin() + size, whole.end());
  if (sign == Sign::Unsigned) return high;
  high = subtract(high, each_word(a, Vals(size, sign_mask(b)), operator&));
  return subtract(high, each_word(b, Vals(size, sign_mask(a)), operator&));
}

Vals shift_left(const Vals& number, Val count) {
  const Val bits = count & 31;
  Vals shifted{number[0] << bits};
  for (std::size_t i = 1; i < number.size(); ++i) shifted.push_back(funnel_left(number[i], number[i - 1], bits));
  return move_words(shifted, count, 1, count.like(0));
}

Vals shift_right(const Vals& number, Val count, Sign sign) {
  const Val bits = count & 31;
  Vals shifted;
  for (std::size_t i = 1; i < number.size(); ++i) shifted.push_back(funnel_right(number[i], number[i - 1], count));
  shifted.push_back(sign == Sign::Signed ? shift_signed(number.back(), bits) : number.back() >> bits);
  return move_words(shifted, count, -1, sign == Sign::Signed ? sign_mask(number) : count.like(0));
}

Val compare(CmpInst::Predicate predicate, const Vals& a, const Vals& b) {
  if (a.size() == 1 || (fits_signed_word(a) && fits_signed_word(b))) return compare(predicate, a[0], b[0]);
  if (a.back().is_zero() && b.back().is_zero()) {
    return compare(llvm::ICmpInst::getUnsignedPredicate(predicate), resize(a, a.size() - 1, Sign::Unsigned),
                   resize(b, b.size() - 1, Sign::Unsigned));
  }
  if (CmpInst::isEquality(predicate)) {
    Val differences = a[0].like(0);
    for (const Val word : each_word(a, b, operator^)) differences = differences | word;
    return compare(predicate, differences, 0);
  }
  const CmpInst::Predicate of_low_words = llvm::ICmpInst::getUnsignedPredicate(predicate);
  Val result = compare(of_low_words, a[0], b[0]);
  for (std::size_t i = 1; i < a.size(); ++i) {
    result = select(equal(a[i], b[i]), result, compare(i + 1 == a.size() ? predicate : of_low_words, a[i], b[i]));
  }
  return result;
}

Val is_nonzero(const Vals& number) { return compare(CmpInst::ICMP_NE, number, small_like(number, 0)); }

Val leading_zeros(const Vals& number) { return first_bit(llvm::reverse(number), LegalOp::FirstBitHigh); }
Val trailing_zeros(const Vals& number) { return first_bit(number, LegalOp::FirstBitLow); }

}  // namespace teracl::r600::legalize
