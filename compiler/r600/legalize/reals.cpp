#include "compiler/r600/legalize/reals.h"

#include <array>
#include <limits>

#include "compiler/r600/legalize/integers.h"

namespace teracl::r600::legalize {
namespace {

using llvm::CmpInst;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kDoubleUlp = 0x1p-52;  // Between 1 and 2.

Val sign_word(Val x) { return x.is_double() ? high_word(x) : as_word(x); }

Val to_float(Val x) { return cast(llvm::Instruction::FPTrunc, x, x.emitter().builder().getFloatTy()); }
Val to_double(Val x) { return cast(llvm::Instruction::FPExt, x, x.emitter().builder().getDoubleTy()); }

Val is_finite_nonzero(Val x) { return greater(absolute(x), 0) & less(absolute(x), kInfinity); }

Val improve_reciprocal(Val reciprocal, Val x) {
  return multiply_add(multiply_add(-x, reciprocal, 1), reciprocal, reciprocal);
}

Val float_reciprocal(Val x) {
  if (llvm::isa<llvm::ConstantFP>(x.get())) {
    return x.emitter().wrap(x.emitter().builder().CreateFDiv(x.like(1).get(), x.get()));
  }
  const Val rough = x.emitter().op(LegalOp::Recip, {x});
  const Val improved = improve_reciprocal(rough, x);
  return select(equal(improved, improved), improved, rough);  // Zero and infinity make the step NaN.
}

Val divide_floats(Val a, Val b) {
  // The reciprocal of a large number, or its correction, would be flushed to zero.
  const auto* known = llvm::dyn_cast<llvm::ConstantFP>(b.get());
  const bool is_small = known != nullptr && std::abs(known->getValueAPF().convertToFloat()) <= 0x1p96F;
  if (is_small) return a * float_reciprocal(b);
  const Val scale = select(greater(absolute(b), 0x1p96), b.like(0x1p-32), 1);
  return (a * scale) * float_reciprocal(b * scale);
}

Val float_square_root(Val x) {
  const Val inverse = x.emitter().op(LegalOp::RecipSqrt, {x});
  const Val rough = x * inverse;
  const Val improved = multiply_add(rough, multiply_add(-rough, inverse * 0.5, 0.5), rough);
  // Only zeros and positive infinity equal the magnitude of their doubles. Doubling also flushes a denormal.
  return select(equal(x, absolute(x + x)), x + x, improved);
}

// The magnitude of a finite, nonzero double as mantissa x 2^exponent, with the mantissa in [1, 2).
struct Unpacked {
  Val mantissa;
  Val exponent;
};

Unpacked unpack(Val x) {
  const Val is_denormal = equal(high_word(x) & 0x7FF00000, 0);
  const Val normal = select(is_denormal, x * 0x1p54, x);
  const Val high = high_word(normal);
  return {as_double(low_word(normal), (high & 0xFFFFF) | 0x3FF00000),
          ((high >> 20) & 0x7FF) - select(is_denormal, 1023 + 54, 1023)};
}

// The bits of the double nearest to mantissa x 2^(exponent - 54), where the mantissa has 55 bits.
Vals round_to_double(const Vals& mantissa, Val exponent) {
  constexpr int kLeastExponent = -1022;
  const Val kept_exponent = intrinsic(llvm::Intrinsic::smax, {exponent, exponent.like(kLeastExponent)});
  const Val dropped = min_unsigned(kept_exponent - exponent + 2, 56);

  // Add just under a half, or a half if that makes the result even.
  const Vals one = small_like(mantissa, 1);
  const Vals is_odd = each_word(shift_right(mantissa, dropped, Sign::Unsigned), one, operator&);
  const Vals increment = add(subtract(shift_left(one, dropped - 1), one), is_odd);
  Vals bits = shift_right(add(mantissa, increment), dropped, Sign::Unsigned);

  // The leading bit adds one to the exponent field, and a carry out of the fraction another.
  bits[1] = bits[1] + ((kept_exponent - kLeastExponent) << 20);
  return select(less_signed(exponent.like(1023), exponent), {exponent.like(0), exponent.like(0x7FF00000)}, bits);
}

Val divide_doubles(Val a, Val b) {
  const Unpacked top = unpack(a);
  const Unpacked bottom = unpack(b);
  const Val divisor = bottom.mantissa;
  const Val is_smaller = less(top.mantissa, divisor);
  const Val dividend = select(is_smaller, top.mantissa + top.mantissa, top.mantissa);
  const Val exponent = top.exponent - bottom.exponent - as_word(is_smaller);

  const Val rough = to_double(a.emitter().op(LegalOp::Recip, {to_float(divisor)}));
  const Val reciprocal = improve_reciprocal(improve_reciprocal(rough, divisor), divisor);
  const Val first = dividend * reciprocal;
  const Val near = multiply_add(multiply_add(-divisor, first, dividend), reciprocal, first);

  // `near` is within one ULP, so exact remainders give the truncated quotient and the two bits that decide its
  // rounding, at any precision. A quotient is never exactly half way at full precision.
  const Val truncated = select(less(multiply_add(-divisor, near, dividend), 0), near - kDoubleUlp, near);
  const Val remainder = multiply_add(-divisor, truncated, dividend);
  const Val extra_bits = select(at_least(remainder, divisor * (kDoubleUlp / 2)), 3, as_word(greater(remainder, 0)));
  Vals mantissa = shift_left({low_word(truncated), (high_word(truncated) & 0xFFFFF) | 0x100000}, exponent.like(2));
  mantissa[0] = mantissa[0] | extra_bits;
  const Vals bits = round_to_double(mantissa, exponent);
  const Val quotient = as_double(bits[0], bits[1] | ((high_word(a) ^ high_word(b)) & kSignBit));

  // Otherwise the quotient is a times the reciprocal of zero, of infinity, of NaN or of any number with b's sign.
  const Val size = absolute(b);
  const Val factor = select(equal(size, 0), kInfinity, select(equal(size, kInfinity), 0, select(is_nan(b), b, 1)));
  return select(is_finite_nonzero(a) & is_finite_nonzero(b), quotient, a * copy_sign(factor, b));
}

Val double_square_root(Val x) {
  const Unpacked parts = unpack(x);
  const Val square = select(equal(parts.exponent & 1, 0), parts.mantissa, parts.mantissa + parts.mantissa);
  const Val inverse = to_double(x.emitter().op(LegalOp::RecipSqrt, {to_float(square)}));
  const Val half_inverse = inverse * 0.5;
  Val root = square * inverse;
  for (int step = 0; step < 2; ++step) root = multiply_add(multiply_add(-root, root, square), half_inverse, root);

  // Tuckerman's test tells exactly on which side of a midpoint the true root lies.
  const Val above = root + kDoubleUlp;
  const Val below = root - kDoubleUlp;
  root = select(less(multiply_add(root, above, -square), 0), above,
                select(at_least(multiply_add(root, below, -square), 0), below, root));
  root = as_double(low_word(root), high_word(root) + (shift_signed(parts.exponent, 1) << 20));
  const Val special = select(less(x, 0), std::numeric_limits<double>::quiet_NaN(), x + x);
  return select(greater(x, 0) & less(x, kInfinity), root, special);
}

// Adding 2^52 leaves no bits for a fraction.
Val round_double(llvm::Intrinsic::ID id, Val x) {
  const Val size = absolute(x);
  const Val nearest = copy_sign(select(less(size, 0x1p52), (size + 0x1p52) - 0x1p52, size), x);
  switch (id) {
    case llvm::Intrinsic::floor: return select(greater(nearest, x), nearest - 1, nearest);
    case llvm::Intrinsic::ceil: return -round_double(llvm::Intrinsic::floor, -x);
    case llvm::Intrinsic::trunc: return copy_sign(round_double(llvm::Intrinsic::floor, size), x);
    default: return nearest;
  }
}

}  // namespace

Val absolute(Val x) { return intrinsic(llvm::Intrinsic::fabs, {x}); }

Val copy_sign(Val magnitude, Val sign) {
  const Val word = sign.emitter().op(LegalOp::BitSelect, {kSignBit, sign_word(sign), sign_word(magnitude)});
  return magnitude.is_double() ? as_double(low_word(magnitude), word) : as_float(word);
}

Val is_nan(Val x) { return not_equal(x, x); }

Val is_in_class(Val x, llvm::FPClassTest classes) {
  // One word decides it, once a double's low word is folded into its last bit.
  const Val word = x.is_double() ? high_word(x) | min_unsigned(low_word(x), 1) : as_word(x);
  const std::uint32_t normal = x.is_double() ? 0x00100000 : 0x00800000;
  const std::uint32_t infinity = kSignBit - normal;
  const std::uint32_t quiet = infinity + (normal / 2);
  struct Range {
    llvm::FPClassTest positive;
    llvm::FPClassTest negative;
    std::uint32_t end;
  };
  const std::array<Range, 6> ranges{{{llvm::fcPosZero, llvm::fcNegZero, 1},
                                     {llvm::fcPosSubnormal, llvm::fcNegSubnormal, normal},
                                     {llvm::fcPosNormal, llvm::fcNegNormal, infinity},
                                     {llvm::fcPosInf, llvm::fcNegInf, infinity + 1},
                                     {llvm::fcSNan, llvm::fcSNan, quiet},
                                     {llvm::fcQNan, llvm::fcQNan, kSignBit}}};
  Val result = x.emitter().truth(false);
  std::uint32_t begin = 0;
  for (const Range& range : ranges) {
    const bool positive = (classes & range.positive) != 0;
    const bool negative = (classes & range.negative) != 0;
    if (positive || negative) {
      const Val tested = positive && negative ? word & ~kSignBit : word ^ (negative ? kSignBit : 0);
      result = result | less(tested - begin, range.end - begin);
    }
    begin = range.end;
  }
  return result;
}

Val compare_reals(CmpInst::Predicate predicate, Val a, Val b) {
  switch (predicate) {
    case CmpInst::FCMP_FALSE: return a.emitter().truth(false);
    case CmpInst::FCMP_ONE: return less(a, b) | greater(a, b);
    case CmpInst::FCMP_ORD: return equal(a, a) & equal(b, b);
    case CmpInst::FCMP_UNO: return is_nan(a) | is_nan(b);
    case CmpInst::FCMP_UNE:
    case CmpInst::FCMP_OEQ:
    case CmpInst::FCMP_OGT:
    case CmpInst::FCMP_OGE:
    case CmpInst::FCMP_OLT:
    case CmpInst::FCMP_OLE: return compare(predicate, a, b);
    default: return ~compare_reals(CmpInst::getInversePredicate(predicate), a, b);
  }
}

Val multiply_add(Val a, Operand b, Operand c) {
  const bool fused = a.is_double() || a.emitter().chip().fma;
  return intrinsic(fused ? llvm::Intrinsic::fma : llvm::Intrinsic::fmuladd, {a, b.beside(a), c.beside(a)});
}

Val round_to_whole(llvm::Intrinsic::ID id, Val x) {
  if (id == llvm::Intrinsic::round) {
    const Val size = absolute(x);
    const Val whole = round_to_whole(llvm::Intrinsic::floor, size);
    return copy_sign(select(at_least(size - whole, 0.5), whole + 1, whole), x);
  }
  return x.is_double() ? round_double(id, x) : intrinsic(id, {x});
}

Val extreme(llvm::Intrinsic::ID id, Val a, Val b) {
  if (!a.is_double()) return intrinsic(id, {a, b});
  return select((id == llvm::Intrinsic::minnum ? less(a, b) : greater(a, b)) | is_nan(b), a, b);
}

Val divide(Val a, Val b) { return a.is_double() ? divide_doubles(a, b) : divide_floats(a, b); }

Val square_root(Val x) { return x.is_double() ? double_square_root(x) : float_square_root(x); }

}  // namespace teracl::r600::legalize
