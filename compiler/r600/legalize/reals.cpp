#include "compiler/r600/legalize/reals.h"

#include <array>
#include <limits>

namespace teracl::r600::legalize {
namespace {

using llvm::CmpInst;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kDoubleUlp = 0x1p-52;  // Between 1 and 2.

Val sign_word(Val x) { return x.is_double() ? high_word(x) : as_word(x); }

Val to_float(Val x) { return cast(llvm::Instruction::FPTrunc, x, x.emitter().builder().getFloatTy()); }
Val to_double(Val x) { return cast(llvm::Instruction::FPExt, x, x.emitter().builder().getDoubleTy()); }

Val float_reciprocal(Val x) {
  if (llvm::isa<llvm::ConstantFP>(x.get())) {
    return x.emitter().wrap(x.emitter().builder().CreateFDiv(x.like(1).get(), x.get()));
  }
  const Val rough = x.emitter().op(LegalOp::Recip, {x});
  const Val improved = multiply_add(multiply_add(-x, rough, 1), rough, rough);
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

// A power of two with b's sign, by which both operands can be multiplied without changing their rounded quotient. It
// brings b into the range of floats: under 1 if the quotient could overflow, so that the dividend does not do so first,
// and over 2^54 if it could be denormal, so that the remainders stay exact.
Val scale_for_division(Val a, Val b) {
  constexpr std::uint32_t kExponent = 0x7FF00000;
  constexpr auto kField = [](std::uint32_t exponent) { return exponent << 20; };
  const Val exponent = high_word(b) & kExponent;
  // The fields of 2^e and 2^-e add up to 2046. The limits keep that of the result from 1 to 2046.
  const Val clamped =
      min_unsigned(intrinsic(llvm::Intrinsic::umax, {exponent, exponent.like(kField(54))}), kField(2044));
  const Val sum = select(less(high_word(a) & kExponent, exponent), kField(2046 + 54), kField(2046 - 1));
  return copy_sign(as_double(exponent.like(0), sum - clamped), b);
}

// Too small by 2^-51 to about 2^-44 of itself, for a positive x in the range of floats. Right for zero and infinity.
Val low_reciprocal(Val x) {
  const Val narrow = to_float(x);
  const Val rough = to_double(x.emitter().op(LegalOp::Recip, {narrow}));
  // For those two, -1 in place of x makes the step change nothing.
  const Val safe = as_double(low_word(x), select(equal(narrow, narrow + narrow), 0xBFF00000, high_word(x)));
  return multiply_add(multiply_add(-safe, rough, 1 - 0x1p-50), rough, rough);
}

// Half as long as a quotient: it never ties, and is so far from a midpoint that one exact remainder decides it.
Val double_reciprocal(Val x) {
  // Inverting the top four bits of the exponent gives a power of two that brings x between 2^-64 and 2^66. The
  // next bit is always set, which keeps it normal.
  const auto inverted = [&](std::uint32_t where_set, std::uint32_t where_clear) {
    return x.emitter().op(LegalOp::BitSelect, {high_word(x), where_set, where_clear});
  };
  const Val zero = x.emitter().word(0);
  const Val scale = as_double(zero, inverted(0x04000000, 0x7C000000));
  const Val scaled = x * scale;
  const Val rough = to_double(x.emitter().op(LegalOp::Recip, {to_float(scaled)}));

  // A step of the third order. Its square is a little too large, for the one divisor on which the last step would stall
  // if this one fell short: that whose mantissa is all ones.
  const Val error = multiply_add(-scaled, rough, 1);
  const Val step = multiply_add(error, as_double(~zero, high_word(error)), error);
  const Val fine = multiply_add(step, rough, rough);
  const Val near = fine * scale;
  const Val result = multiply_add(multiply_add(-scaled, near, scale), fine, near);

  const Val is_extreme = at_least(x.like(0x1p-1024), absolute(x)) | equal(absolute(x), kInfinity);
  return select(is_extreme, as_double(zero, inverted(kSignBit, 0x7FF00000)), result);
}

Val divide_doubles(Val a, Val b) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantFP>(a.get())) {
    if (known->isExactlyValue(1)) return double_reciprocal(b);
    if (known->isExactlyValue(-1)) return -double_reciprocal(b);
  }
  const Val scale = scale_for_division(a, b);
  const Val dividend = a * scale;
  const Val divisor = b * scale;
  const Val reciprocal = low_reciprocal(divisor);
  // With this sign, a step keeps that of a zero quotient.
  const auto excess = [&](Val quotient) { return multiply_add(divisor, quotient, -dividend); };
  const Val first = dividend * reciprocal;  // It overflows only if the quotient does.
  const Val near = multiply_add(-excess(first), reciprocal, first);

  // `near` can be wrong only beside a midpoint, where a step of twice its error reaches the other candidate. Their
  // remainders are exact. Only denormals can tie.
  const Val other = multiply_add(-excess(near), reciprocal + reciprocal, near);
  const Val near_error = absolute(excess(near));
  const Val other_error = absolute(excess(other));
  const Val is_better =
      less(other_error, near_error) | (equal(other_error, near_error) & not_equal(low_word(near) & 1, 0));
  // A zero divisor or an infinity makes the remainder NaN.
  return select(is_better, other, select(is_nan(near), first, near));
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
