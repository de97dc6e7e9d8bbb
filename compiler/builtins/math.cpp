// The math and common functions. What takes more than a few instructions is in the library.
#include <cmath>
#include <numbers>

#include "compiler/builtins/call.h"

namespace teracl::compiler::builtins {
namespace {

namespace id = llvm::Intrinsic;

constexpr double kLog2E = std::numbers::log2e;
constexpr double kLog2Ten = std::numbers::ln10 / std::numbers::ln2;

Value* real(const Call& c, double value) { return llvm::ConstantFP::get(c.type, value); }
Value* fabs(const Call& c, Value* x) { return c.intrinsic(id::fabs, {x}); }

// The number next to `value`, toward zero.
Value* just_below(const Call& c, Type* format, double value) {
  llvm::APFloat number = llvm::cast<llvm::ConstantFP>(llvm::ConstantFP::get(format, value))->getValue();
  number.next(true);
  return real(c, number.convertToDouble());
}

template <id::ID kIntrinsic>
Value* direct(const Call& c) {
  return c.intrinsic(kIntrinsic, c.operands);
}

Value* library(const Call& c) { return c.call_typed(c.name(), c.operands); }

// The function without its half_ or native_ prefix, where a cruder one would save little.
Value* precise(const Call& c) { return c.call_typed(c.name().split('_').second, c.operands); }

// A back end whose division and square root are not exact has instructions for some native_ functions.
bool has_estimates(const Call& c) { return !c.options.has_square_root_and_divide; }

// native_sin, native_cos and native_tan leave out the reduction of large arguments.
Value* trigonometric(const Call& c) { return c.call_typed((c.is_relaxed ? "native_" : "") + c.name(), c.operands); }

// A small constant exponent takes a few multiplications.
Value* power(const Call& c) {
  constexpr int kLargest = 8;
  double exponent = 0;
  if (const auto* known = llvm::dyn_cast<llvm::ConstantFP>(c[1])) exponent = known->getValueAPF().convertToDouble();
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(c[1])) exponent = known->getSExtValue();
  if (exponent < 1 || exponent > kLargest || exponent != std::trunc(exponent)) return library(c);
  const auto count = static_cast<unsigned>(exponent);
  Value* result = c[0];
  for (unsigned bit = llvm::bit_floor(count) / 2; bit != 0; bit /= 2) {
    result = c.ir.CreateFMul(result, result);
    if ((count & bit) != 0) result = c.ir.CreateFMul(result, c[0]);
  }
  return result;
}

// Stores this lane of a function's second result through its last operand.
void store_second(const Call& c, Value* value) {
  if (c.was_half && value->getType()->isFloatTy()) value = c.ir.CreateFPTrunc(value, c.ir.getHalfTy());
  c.ir.CreateStore(value, c.ir.CreateConstGEP1_32(value->getType(), c.operands.back(), c.lane));
}

// The library returns both results in a vector, where an integer is held as a real number.
template <bool kSecondIsInteger>
Value* two_results(const Call& c) {
  const Values results = c.split(c.call_typed(c.name(), llvm::ArrayRef(c.operands).drop_back()));
  store_second(c, kSecondIsInteger ? c.ir.CreateFPToSI(results[1], c.ir.getInt32Ty()) : results[1]);
  return results[0];
}

Value* zero_if_infinite(const Call& c, Value* fraction) {
  Value* is_infinite = c.ir.CreateFCmpOEQ(fabs(c, c[0]), llvm::ConstantFP::getInfinity(c.type));
  return c.ir.CreateSelect(is_infinite, real(c, 0), fraction);
}

Value* modf(const Call& c) {
  Value* whole = c.intrinsic(id::trunc, {c[0]});
  store_second(c, whole);
  return c.intrinsic(id::copysign, {zero_if_infinite(c, c.ir.CreateFSub(c[0], whole)), c[0]});
}

Value* fract(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  Value* whole = c.intrinsic(id::floor, {c[0]});
  store_second(c, whole);
  Value* limit = just_below(c, c.was_half ? ir.getHalfTy() : c.type, 1);
  Value* fraction = ir.CreateFSub(c[0], whole);
  fraction = ir.CreateSelect(ir.CreateFCmpOGT(fraction, limit), limit, fraction);
  // Zeros and infinities give a zero of their own sign. They alone equal their quarters.
  Value* is_special = ir.CreateFCmpOEQ(ir.CreateFMul(c[0], real(c, 0.25)), c[0]);
  return ir.CreateSelect(is_special, c.intrinsic(id::copysign, {real(c, 0), c[0]}), fraction);
}

Value* round(const Call& c) {
  Value* nudge = c.intrinsic(id::copysign, {just_below(c, c.type, 0.5), c[0]});
  return c.intrinsic(id::trunc, {c.ir.CreateFAdd(c[0], nudge)});
}

Value* fma(const Call& c) {
  if (c.was_half) return c.call_library("fma_for_half", c.operands);
  return c.options.has_fused_multiply_add || c.type->isDoubleTy() ? direct<id::fma>(c) : library(c);
}

Value* fdim(const Call& c) {
  Value* difference = c.ir.CreateFSub(c[0], c[1]);
  return c.ir.CreateSelect(c.ir.CreateFCmpOLE(c[0], c[1]), real(c, 0), difference);
}

template <bool kLarger>
Value* by_magnitude(const Call& c) {
  Value* x = fabs(c, c[0]);
  Value* y = fabs(c, c[1]);
  if (!kLarger) std::swap(x, y);
  Value* result = c.intrinsic(kLarger ? id::maxnum : id::minnum, c.operands);
  result = c.ir.CreateSelect(c.ir.CreateFCmpOGT(x, y), c[0], result);
  return c.ir.CreateSelect(c.ir.CreateFCmpOGT(y, x), c[1], result);
}

Value* nan(const Call& c) {
  c.require(c[0]->getType()->getScalarSizeInBits() == c.type->getScalarSizeInBits());
  return c.ir.CreateBitCast(c.ir.CreateOr(c[0], c.bits_of(llvm::ConstantFP::getQNaN(c.type))), c.type);
}

// On the bits alone, so that it steps through denormals on a device that flushes them.
Value* nextafter(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  const llvm::APInt sign = llvm::APInt::getSignMask(c.type->getScalarSizeInBits());
  Value* from = c.bits_of(c[0]);
  Value* to = c.bits_of(c[1]);
  Value* one = llvm::ConstantInt::get(from->getType(), 1);
  Value* signs_differ = ir.CreateIsNeg(ir.CreateXor(from, to));
  Value* inward = ir.CreateOr(signs_differ, ir.CreateICmpUGT(from, to));
  Value* next = ir.CreateAdd(from, ir.CreateOr(ir.CreateSExt(inward, from->getType()), one));
  Value* smallest = ir.CreateOr(ir.CreateAnd(to, sign), one);
  next = ir.CreateSelect(ir.CreateIsNull(ir.CreateAnd(from, ~sign)), smallest, next);
  Value* both_zero = ir.CreateIsNull(ir.CreateAnd(ir.CreateOr(from, to), ~sign));
  next = ir.CreateSelect(ir.CreateOr(both_zero, ir.CreateICmpEQ(from, to)), to, next);
  Value* result = ir.CreateBitCast(next, c.type);
  return ir.CreateSelect(ir.CreateFCmpUNO(c[0], c[1]), llvm::ConstantFP::getQNaN(c.type), result);
}

Value* divide(const Call& c) { return c.ir.CreateFDiv(c[0], c[1]); }
Value* recip(const Call& c) { return c.ir.CreateFDiv(real(c, 1), c[0]); }
Value* rsqrt(const Call& c) { return c.ir.CreateFDiv(real(c, 1), direct<id::sqrt>(c)); }

// Elsewhere the flags would select estimates that differ between vector widths.
template <Value* (*kLower)(const Call&)>
Value* approximate(const Call& c) {
  const llvm::IRBuilderBase::FastMathFlagGuard guard(c.ir);
  llvm::FastMathFlags flags;
  flags.setApproxFunc(has_estimates(c));
  flags.setAllowReciprocal(has_estimates(c));
  c.ir.setFastMathFlags(flags);
  return kLower(c);
}

// An inexact square root and an inexact division together can miss the bound. A Newton step from the estimate cannot.
Value* precise_rsqrt(const Call& c) {
  if (!has_estimates(c) || !c.type->isFloatTy()) return rsqrt(c);
  Value* estimate = approximate<rsqrt>(c);
  Value* error = c.mad(c.ir.CreateFMul(c[0], estimate), c.ir.CreateFNeg(estimate), real(c, 1));
  Value* refined = c.mad(c.ir.CreateFMul(estimate, real(c, 0.5)), error, estimate);
  return c.ir.CreateSelect(c.ir.CreateFCmpUNO(error, error), estimate, refined);
}

template <Value* (*kEstimate)(const Call&), Value* (*kOtherwise)(const Call&)>
Value* native(const Call& c) {
  return has_estimates(c) && c.type->isFloatTy() ? approximate<kEstimate>(c) : kOtherwise(c);
}

template <double kLog2OfBase>
Value* estimate_exp(const Call& c) {
  return c.intrinsic(id::exp2, {c.ir.CreateFMul(c[0], real(c, kLog2OfBase))});
}

template <double kLog2OfBase>
Value* estimate_log(const Call& c) {
  return c.ir.CreateFMul(direct<id::log2>(c), real(c, 1 / kLog2OfBase));
}

Value* estimate_powr(const Call& c) {
  return c.intrinsic(id::exp2, {c.ir.CreateFMul(c.intrinsic(id::log2, {c[0]}), c[1])});
}

// min and max are undefined for NaNs, so they need only a comparison.
Value* min(const Call& c, Value* x, Value* y) { return c.ir.CreateSelect(c.ir.CreateFCmpOLT(y, x), y, x); }
Value* max(const Call& c, Value* x, Value* y) { return c.ir.CreateSelect(c.ir.CreateFCmpOLT(x, y), y, x); }

Value* clamp(const Call& c, Value* x, Value* low, Value* high) {
  return c.intrinsic(id::minnum, {c.intrinsic(id::maxnum, {x, low}), high});
}

Value* smoothstep(const Call& c) {
  Value* distance = c.ir.CreateFSub(c[2], c[0]);
  Value* t = clamp(c, c.ir.CreateFDiv(distance, c.ir.CreateFSub(c[1], c[0])), real(c, 0), real(c, 1));
  Value* square = c.ir.CreateFMul(t, t);
  return c.ir.CreateFMul(square, c.mad(t, real(c, -2), real(c, 3)));
}

Value* step(const Call& c) { return c.ir.CreateSelect(c.ir.CreateFCmpOLT(c[1], c[0]), real(c, 0), real(c, 1)); }

Value* sign(const Call& c) {
  Value* magnitude = c.ir.CreateSelect(c.ir.CreateFCmpOEQ(c[0], real(c, 0)), real(c, 0), real(c, 1));
  Value* result = c.intrinsic(id::copysign, {magnitude, c[0]});
  return c.ir.CreateSelect(c.ir.CreateFCmpUNO(c[0], c[0]), real(c, 0), result);
}

constexpr Builtin unary(std::string_view name, Value* (*lower)(const Call&) = library) {
  return {name, "F:F", Shape::RealLanes, lower};
}
constexpr Builtin binary(std::string_view name, Value* (*lower)(const Call&) = library) {
  return {name, "F:FF", Shape::RealLanes, lower};
}
constexpr Builtin ternary(std::string_view name, Value* (*lower)(const Call&)) {
  return {name, "F:FFF", Shape::RealLanes, lower};
}

using enum Shape;
// clang-format off
constexpr Builtin kBuiltins[] = {
    unary("acos"), unary("acosh"), unary("acospi"), unary("asinh"), unary("atanh"), unary("cbrt"), unary("cosh"),
    unary("cospi"), unary("erfc"), unary("exp"), unary("exp10"), unary("exp2"), unary("expm1"), unary("lgamma"),
    unary("log"), unary("log10"), unary("log1p"), unary("log2"), unary("logb"), unary("sinh"), unary("sinpi"),
    unary("tanh"), unary("tanpi"), unary("tgamma"),
    unary("asin"), unary("asinpi"), unary("atan"), unary("atanpi"), unary("erf"),
    unary("sin", trigonometric), unary("cos", trigonometric), unary("tan", trigonometric),
    binary("atan2"), binary("atan2pi"), binary("fmod"), binary("hypot"), binary("pow", power), binary("powr"),
    binary("remainder"),
    {"ilogb", "i:F", RealLanes, library},
    {"ldexp", "F:Fi", RealLanes, library},
    {"pown", "F:Fi", RealLanes, power},
    {"rootn", "F:Fi", RealLanes, library},

    {"sincos", "F:Fp", RealLanes, two_results<false>},
    {"frexp", "F:Fp", RealLanes, two_results<true>},
    {"lgamma_r", "F:Fp", RealLanes, two_results<true>},
    {"remquo", "F:FFp", RealLanes, two_results<true>},
    {"fract", "F:Fp", RealLanes, fract},
    {"modf", "F:Fp", RealLanes, modf},

    unary("ceil", direct<id::ceil>), unary("floor", direct<id::floor>), unary("trunc", direct<id::trunc>),
    unary("rint", direct<id::rint>), unary("round", round), unary("sqrt", direct<id::sqrt>), unary("rsqrt", precise_rsqrt),
    unary("fabs", direct<id::fabs>), binary("copysign", direct<id::copysign>), binary("fdim", fdim),
    binary("fmin", direct<id::minnum>), binary("fmax", direct<id::maxnum>),
    binary("minmag", by_magnitude<false>), binary("maxmag", by_magnitude<true>),
    ternary("fma", fma), ternary("mad", direct<id::fmuladd>),
    {"nan", "F:I", Lanes, nan},
    {"nextafter", "F:FF", Lanes, nextafter},

    unary("half_cos", precise), unary("half_sin", precise), unary("half_tan", precise),
    unary("half_exp", precise), unary("half_exp2", precise), unary("half_exp10", precise),
    unary("half_log", precise), unary("half_log2", precise), unary("half_log10", precise),
    binary("half_powr", precise), binary("half_divide", divide), unary("half_recip", recip),
    unary("half_sqrt", approximate<direct<id::sqrt>>), unary("half_rsqrt", approximate<rsqrt>),

    unary("native_sin", native<direct<id::sin>, library>), unary("native_cos", native<direct<id::cos>, library>),
    unary("native_tan"), binary("native_powr", native<estimate_powr, library>),
    unary("native_exp2", native<direct<id::exp2>, precise>), unary("native_log2", native<direct<id::log2>, precise>),
    unary("native_exp", native<estimate_exp<kLog2E>, precise>),
    unary("native_log", native<estimate_log<kLog2E>, precise>),
    unary("native_exp10", native<estimate_exp<kLog2Ten>, precise>),
    unary("native_log10", native<estimate_log<kLog2Ten>, precise>),
    binary("native_divide", approximate<divide>),
    unary("native_recip", approximate<recip>), unary("native_sqrt", approximate<direct<id::sqrt>>),
    unary("native_rsqrt", approximate<rsqrt>),

    binary("min", [](const Call& c) { return min(c, c[0], c[1]); }),
    binary("max", [](const Call& c) { return max(c, c[0], c[1]); }),
    ternary("clamp", [](const Call& c) { return clamp(c, c[0], c[1], c[2]); }),
    ternary("mix", [](const Call& c) { return c.mad(c.ir.CreateFSub(c[1], c[0]), c[2], c[0]); }),
    unary("degrees", [](const Call& c) { return c.ir.CreateFMul(c[0], real(c, 180 / std::numbers::pi)); }),
    unary("radians", [](const Call& c) { return c.ir.CreateFMul(c[0], real(c, std::numbers::pi / 180)); }),
    binary("step", step), ternary("smoothstep", smoothstep), unary("sign", sign),
};
// clang-format on

}  // namespace

std::span<const Builtin> math_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
