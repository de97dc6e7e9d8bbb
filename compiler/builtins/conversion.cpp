#include "compiler/builtins/conversion.h"

#include <cmath>

namespace teracl::compiler::builtins {
namespace {

namespace id = llvm::Intrinsic;

struct IntegerRange {
  llvm::APInt min;
  llvm::APInt max;
};

bool result_is_signed(const Call& c) { return !c.name().starts_with("convert_u"); }
bool saturates(const Call& c) { return c.name().contains("_sat"); }

IntegerRange result_range(const Call& c) {
  const unsigned bits = c.type->getIntegerBitWidth();
  if (result_is_signed(c)) return {llvm::APInt::getSignedMinValue(bits), llvm::APInt::getSignedMaxValue(bits)};
  return {llvm::APInt::getZero(bits), llvm::APInt::getMaxValue(bits)};
}

Value* integer_to_integer(const Call& c) {
  Value* value = c[0];
  if (saturates(c)) {
    const auto [min, max] = result_range(c);
    const unsigned bits = value->getType()->getIntegerBitWidth();
    if (c.is_signed() && (min.isZero() || min.getBitWidth() < bits)) {
      value = c.intrinsic(id::smax, {value, c.ir.getInt(min.sextOrTrunc(bits))});
    }
    if (max.getActiveBits() < bits - (c.is_signed() ? 1 : 0)) {
      value = c.intrinsic(c.is_signed() ? id::smin : id::umin, {value, c.ir.getInt(max.zextOrTrunc(bits))});
    }
  }
  return c.ir.CreateIntCast(value, c.type, c.is_signed());
}

Value* real_to_integer(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  Value* value = c.widen_half(c[0]);
  switch (rounding_of(c.name(), kTowardZero)) {
    case kToNearestEven: value = c.intrinsic(id::rint, {value}); break;
    case kUpward: value = c.intrinsic(id::ceil, {value}); break;
    case kDownward: value = c.intrinsic(id::floor, {value}); break;
    case kTowardZero: break;
  }
  Value* result = result_is_signed(c) ? ir.CreateFPToSI(value, c.type) : ir.CreateFPToUI(value, c.type);
  // Out of range the result is arbitrary, but it is a value and not poison.
  if (!saturates(c)) return ir.CreateFreeze(result);
  const auto [min, max] = result_range(c);
  const double limit = std::ldexp(1.0, static_cast<int>(max.getActiveBits()));
  const auto real = [&](double number) { return llvm::ConstantFP::get(value->getType(), number); };
  result = ir.CreateSelect(ir.CreateFCmpOGE(value, real(limit)), ir.getInt(max), result);
  result = ir.CreateSelect(ir.CreateFCmpULE(value, real(min.isZero() ? 0 : -limit)), ir.getInt(min), result);
  if (min.isZero()) return result;
  return ir.CreateSelect(ir.CreateFCmpUNO(value, value), llvm::ConstantInt::get(c.type, 0), result);
}

// Drops the bits that `type` cannot hold, converts exactly, and steps away from zero where the mode asks for it.
Value* integer_to_wide_real(const Call& c, Type* type, Rounding rounding) {
  llvm::IRBuilder<>& ir = c.ir;
  Type* source = c[0]->getType();
  const int precision = type->getFPMantissaWidth();
  if (rounding == kToNearestEven || static_cast<int>(source->getIntegerBitWidth()) <= precision) {
    return c.is_signed() ? ir.CreateSIToFP(c[0], type) : ir.CreateUIToFP(c[0], type);
  }
  Value* negative = c.is_signed() ? ir.CreateIsNeg(c[0]) : ir.getFalse();
  Value* magnitude = c.is_signed() ? c.intrinsic(id::abs, {c[0], ir.getFalse()}) : c[0];
  Value* leading_zeros = c.intrinsic(id::ctlz, {ir.CreateOr(magnitude, 1), ir.getFalse()});
  Value* mask = ir.CreateLShr(ir.CreateLShr(llvm::Constant::getAllOnesValue(source), precision), leading_zeros);
  Value* dropped = ir.CreateAnd(magnitude, mask);
  Value* result = ir.CreateUIToFP(ir.CreateXor(magnitude, dropped), type);
  if (rounding != kTowardZero) {
    Value* away = rounding == kDownward ? negative : ir.CreateNot(negative);
    Value* step = ir.CreateAnd(away, ir.CreateIsNotNull(dropped));
    Value* bits = c.bits_of(result);
    result = ir.CreateBitCast(ir.CreateAdd(bits, ir.CreateZExt(step, bits->getType())), type);
  }
  return ir.CreateSelect(negative, ir.CreateFNeg(result), result);
}

Value* real_to_real(const Call& c, Value* value) {
  const Rounding rounding = rounding_of(c.name(), kToNearestEven);
  if (c.type->getScalarSizeInBits() >= value->getType()->getScalarSizeInBits()) return c.ir.CreateFPExt(value, c.type);
  if (c.type->isHalfTy()) return c.ir.CreateBitCast(to_half_bits(c, value, rounding), c.type);
  if (rounding == kToNearestEven) return c.ir.CreateFPTrunc(value, c.type);
  return c.call_library("to_float", {value, c.ir.getInt32(rounding)});
}

// A half goes through float. That rounds twice only for integers that overflow a half anyway.
Value* integer_to_real(const Call& c) {
  Type* wide = c.type->isHalfTy() ? c.ir.getFloatTy() : c.type;
  return real_to_real(c, integer_to_wide_real(c, wide, rounding_of(c.name(), kToNearestEven)));
}

constexpr Builtin kBuiltins[] = {
    {"convert", "n:I", Shape::Lanes, integer_to_integer},
    {"convert", "n:r", Shape::Lanes, real_to_integer},
    {"convert", "r:I", Shape::Lanes, integer_to_real},
    {"convert", "r:r", Shape::Lanes, [](const Call& c) { return real_to_real(c, c[0]); }},
};

}  // namespace

Rounding rounding_of(llvm::StringRef name, Rounding otherwise) {
  if (name.ends_with("_rte")) return kToNearestEven;
  if (name.ends_with("_rtz")) return kTowardZero;
  if (name.ends_with("_rtp")) return kUpward;
  return name.ends_with("_rtn") ? kDownward : otherwise;
}

Value* to_half_bits(const Call& call, Value* real, Rounding rounding) {
  llvm::IRBuilder<>& ir = call.ir;
  if (call.options.has_halves && rounding == kToNearestEven && real->getType()->isFloatTy()) {
    return call.bits_of(ir.CreateFPTrunc(real, ir.getHalfTy()));
  }
  return ir.CreateTrunc(call.call_typed("to_half", {call.widen_half(real), ir.getInt32(rounding)}), ir.getInt16Ty());
}

Value* from_half_bits(const Call& call, Value* bits) {
  if (call.options.has_halves) return call.widen_half(call.ir.CreateBitCast(bits, call.ir.getHalfTy()));
  return call.call_library("from_half", {call.ir.CreateZExt(bits, call.ir.getInt32Ty())});
}

std::span<const Builtin> conversion_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
