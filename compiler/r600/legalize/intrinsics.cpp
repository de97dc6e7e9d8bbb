#include <cmath>
#include <numbers>

#include "compiler/r600/legalize/arithmetic.h"
#include "compiler/r600/legalize/conversions.h"
#include "compiler/r600/legalize/reals.h"

namespace teracl::r600::legalize {
namespace {

using llvm::APInt;
using llvm::CmpInst;
namespace id = llvm::Intrinsic;

// A call whose result is an integer.
class IntegerCall {
 public:
  IntegerCall(const llvm::IntrinsicInst& call, const ValueMap& values)
      : call_(call), values_(values), emitter_(values.emitter()), bits_(call.getType()->getIntegerBitWidth()) {}

  [[nodiscard]] Vals result() const {
    switch (call_.getIntrinsicID()) {
      case id::smin:
      case id::smax: return extreme(Sign::Signed);
      case id::umin:
      case id::umax: return extreme(Sign::Unsigned);
      case id::abs: return absolute_value();
      case id::scmp: return three_way(Sign::Signed, CmpInst::ICMP_SLT);
      case id::ucmp: return three_way(Sign::Unsigned, CmpInst::ICMP_ULT);
      case id::ctpop: return {population()};
      case id::ctlz: return {at_most_width(leading_zeros(operand(0, Sign::Unsigned)), spare_bits()) - spare_bits()};
      case id::cttz: return {at_most_width(trailing_zeros(operand(0, Sign::Unsigned)), 0)};
      case id::bitreverse: return reversed([](Val word) { return intrinsic(id::bitreverse, {word}); });
      case id::bswap: return reversed(swap_bytes);
      case id::fshl: return funnel(true);
      case id::fshr: return funnel(false);
      case id::uadd_sat: return saturated_unsigned_sum();
      case id::usub_sat: return saturated_unsigned_difference();
      case id::sadd_sat: return saturated_signed(add);
      case id::ssub_sat: return saturated_signed(subtract);
      case id::fptosi_sat: return saturated_conversion(Sign::Signed);
      case id::fptoui_sat: return saturated_conversion(Sign::Unsigned);
      case id::expect: return operand(0);
      default: refuse(call_);
    }
  }

 private:
  [[nodiscard]] Vals operand(unsigned index, std::optional<Sign> sign = std::nullopt) const {
    return values_.integer(call_.getArgOperand(index), sign);
  }
  [[nodiscard]] unsigned words() const { return llvm::divideCeil(bits_, 32); }
  [[nodiscard]] unsigned spare_bits() const { return (32 * words()) - bits_; }
  [[nodiscard]] Vals constant(const APInt& number) const { return words_of(emitter_, number); }

  [[nodiscard]] Vals extreme(Sign sign) const {
    const Vals a = operand(0, sign);
    const Vals b = operand(1, sign);
    if (words() == 1) return {intrinsic(call_.getIntrinsicID(), {a[0], b[0]})};
    return select(compare(llvm::MinMaxIntrinsic::getPredicate(call_.getIntrinsicID()), a, b), a, b);
  }

  [[nodiscard]] Vals absolute_value() const {
    const Vals a = operand(0, Sign::Signed);
    return words() == 1 ? Vals{intrinsic(id::smax, {a[0], -a[0]})} : negate_if(sign_mask(a), a);
  }

  [[nodiscard]] Vals three_way(Sign sign, CmpInst::Predicate is_less) const {
    const Vals a = operand(0, sign);
    const Vals b = operand(1, sign);
    return resize({select(compare(is_less, a, b), -1, as_word(compare(is_less, b, a)))}, words(), Sign::Signed);
  }

  [[nodiscard]] Val population() const {
    Val count = emitter_.word(0);
    for (const Val word : operand(0, Sign::Unsigned)) count = count + intrinsic(id::ctpop, {word});
    return count;
  }

  [[nodiscard]] Val at_most_width(Val count, unsigned extra) const { return min_unsigned(count, bits_ + extra); }

  static Val swap_bytes(Val word) {
    return word.emitter().op(LegalOp::BitSelect,
                             {0xFF00FF00, funnel_right(word, word, 8), funnel_right(word, word, 24)});
  }

  [[nodiscard]] Vals reversed(Val (*reverse_word)(Val)) const {
    const Vals number = operand(0);
    Vals result;
    for (const Val word : llvm::reverse(number)) result.push_back(reverse_word(word));
    return shift_right(result, emitter_.word(spare_bits()), Sign::Unsigned);
  }

  [[nodiscard]] Vals funnel(bool left) const {
    const Vals high = operand(0);
    const Vals low = operand(1, Sign::Unsigned);
    const Vals whole_count = operand(2, Sign::Unsigned);
    const Val count = llvm::isPowerOf2_32(bits_)
                          ? whole_count[0] & (bits_ - 1)
                          : divide(whole_count, small_like(whole_count, bits_), Sign::Unsigned).remainder[0];
    if (bits_ == 32 && !left) return {funnel_right(high[0], low[0], whole_count[0])};
    if (bits_ == 32) return {select(equal(count, 0), high[0], funnel_right(high[0], low[0], -whole_count[0]))};
    const unsigned size = llvm::divideCeil(2 * bits_, 32);
    const Vals joined = each_word(shift_left(resize(high, size, Sign::Unsigned), emitter_.word(bits_)),
                                  resize(low, size, Sign::Unsigned), operator|);
    return shift_right(joined, left ? count.like(bits_) - count : count, Sign::Unsigned);
  }

  [[nodiscard]] Vals saturated_unsigned_sum() const {
    const Vals a = operand(0, Sign::Unsigned);
    const Vals b = operand(1, Sign::Unsigned);
    const Vals room = subtract(constant(APInt::getMaxValue(bits_)), a);
    return add(a, select(compare(CmpInst::ICMP_ULT, b, room), b, room));
  }

  [[nodiscard]] Vals saturated_unsigned_difference() const {
    const Vals a = operand(0, Sign::Unsigned);
    const Vals b = operand(1, Sign::Unsigned);
    return subtract(a, select(compare(CmpInst::ICMP_ULT, b, a), b, a));
  }

  // A result that has wrapped lies on the wrong side of a.
  [[nodiscard]] Vals saturated_signed(Vals (*operation)(const Vals&, const Vals&)) const {
    const Vals a = operand(0, Sign::Signed);
    const Vals b = operand(1, Sign::Signed);
    const Vals wrapped = extend(operation(a, b), bits_, Sign::Signed);
    const Val should_fall = compare(operation == add ? CmpInst::ICMP_SLT : CmpInst::ICMP_SGT, b, small_like(b, 0));
    const Vals limit =
        select(should_fall, constant(APInt::getSignedMinValue(bits_)), constant(APInt::getSignedMaxValue(bits_)));
    return select(compare(CmpInst::ICMP_SLT, wrapped, a) ^ should_fall, limit, wrapped);
  }

  [[nodiscard]] Vals saturated_conversion(Sign sign) const {
    const Val x = real_operand(call_, 0, values_);
    const bool is_signed = sign == Sign::Signed;
    const double end = std::ldexp(1, static_cast<int>(is_signed ? bits_ - 1 : bits_));
    Vals result = real_to_integer(x, words(), sign);
    result = select(at_least(x, end), constant(is_signed ? APInt::getSignedMaxValue(bits_) : APInt::getMaxValue(bits_)),
                    result);
    if (!is_signed) return select(greater(x, 0), result, small_like(result, 0));
    return select(is_nan(x), small_like(result, 0),
                  select(less(x, -end), constant(APInt::getSignedMinValue(bits_)), result));
  }

  const llvm::IntrinsicInst& call_;
  const ValueMap& values_;
  Emitter& emitter_;
  unsigned bits_;
};

// A NaN wins, and -0 is less than +0.
Val strict_extreme(id::ID which, Val a, Val b) {
  const Val a_is_negative = less(copy_sign(a.like(1), a), 0);
  const Val of_equals = which == id::minnum ? select(a_is_negative, a, b) : select(a_is_negative, b, a);
  return select(is_nan(a) | is_nan(b), a + b, select(equal(a, b), of_equals, extreme(which, a, b)));
}

Val in_turns(Val radians) {
  return radians.emitter().op(
             LegalOp::Fract,
             {intrinsic(id::fmuladd, {radians, radians.like(std::numbers::inv_pi / 2), radians.like(0.5)})}) -
         0.5;
}

Val approximation(const llvm::IntrinsicInst& call, Val x) {
  Emitter& emitter = x.emitter();
  if (x.is_double() || !may_approximate(call)) refuse(call);
  switch (call.getIntrinsicID()) {
    case id::exp2: return emitter.op(LegalOp::Exp2, {x});
    case id::log2: return emitter.op(LegalOp::Log2, {x});
    case id::sin: return emitter.op(LegalOp::Sin, {in_turns(x)});
    case id::cos: return emitter.op(LegalOp::Cos, {in_turns(x)});
    default: refuse(call);
  }
}

Val real_call(const llvm::IntrinsicInst& call, const ValueMap& values) {
  const auto operand = [&](unsigned index) { return real_operand(call, index, values); };
  const Val x = operand(0);
  switch (const id::ID which = call.getIntrinsicID()) {
    case id::fabs: return absolute(x);
    case id::copysign: return copy_sign(x, operand(1));
    case id::canonicalize: return x.is_double() ? x : select(equal(x, 0), copy_sign(x.like(0), x), x);
    case id::fma:
      if (!x.is_double() && !values.emitter().chip().fma) refuse(call, "this chip has no fused multiply-add");
      return multiply_add(x, operand(1), operand(2));
    case id::fmuladd: return intrinsic(x.is_double() ? id::fma : id::fmuladd, {x, operand(1), operand(2)});
    case id::sqrt:
      return !x.is_double() && may_approximate(call) ? values.emitter().op(LegalOp::Sqrt, {x}) : square_root(x);
    case id::floor:
    case id::ceil:
    case id::trunc:
    case id::round:
    case id::roundeven: return round_to_whole(which, x);
    case id::rint:
    case id::nearbyint: return round_to_whole(id::roundeven, x);
    case id::minnum:
    case id::minimumnum: return extreme(id::minnum, x, operand(1));
    case id::maxnum:
    case id::maximumnum: return extreme(id::maxnum, x, operand(1));
    case id::minimum: return strict_extreme(id::minnum, x, operand(1));
    case id::maximum: return strict_extreme(id::maxnum, x, operand(1));
    default: return approximation(call, x);
  }
}

}  // namespace

Vals legal_intrinsic(const llvm::IntrinsicInst& call, const ValueMap& values) {
  if (call.getIntrinsicID() == id::is_fpclass) {
    const auto classes = static_cast<llvm::FPClassTest>(constant_operand(call, 1));
    return {is_in_class(real_operand(call, 0, values), classes)};
  }
  if (call.getType()->isFloatingPointTy() && call.arg_size() != 0) return {real_call(call, values)};
  if (!call.getType()->isIntegerTy()) refuse(call);
  return ValueMap::from_integer(*call.getType(), IntegerCall(call, values).result());
}

}  // namespace teracl::r600::legalize
