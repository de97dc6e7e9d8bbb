// The geometric functions. Halves are computed as floats.
#include "compiler/builtins/call.h"

namespace teracl::compiler::builtins {
namespace {

Values components(const Call& c, Value* vector) {
  Values lanes = c.split(vector);
  for (Value*& lane : lanes) lane = c.widen_half(lane);
  return lanes;
}

Value* finish(const Call& c, Values lanes) {
  for (Value*& lane : lanes) lane = c.ir.CreateFPTrunc(lane, c.type->getScalarType());
  return c.join(lanes);
}

Value* sum_of_products(const Call& c, const Values& a, const Values& b) {
  Value* sum = c.ir.CreateFMul(a[0], b[0]);
  for (std::size_t lane = 1; lane < a.size(); ++lane) sum = c.mad(a[lane], b[lane], sum);
  return sum;
}

Value* dot(const Call& c) {
  const Values first = components(c, c[0]);
  return finish(c, {sum_of_products(c, first, components(c, c[1]))});
}

Value* cross(const Call& c) {
  const Values a = components(c, c[0]);
  const Values b = components(c, c[1]);
  c.require(a.size() == 3 || a.size() == 4);
  Values result(a.size(), llvm::ConstantFP::getZero(a[0]->getType()));
  for (unsigned lane = 0; lane < 3; ++lane) {
    const unsigned next = (lane + 1) % 3;
    const unsigned last = (lane + 2) % 3;
    result[lane] = c.mad(a[next], b[last], c.ir.CreateFNeg(c.ir.CreateFMul(a[last], b[next])));
  }
  return finish(c, result);
}

// The only operand, or the difference of the two.
Values displacement(const Call& c) {
  Values lanes = components(c, c[0]);
  if (c.operands.size() == 1) return lanes;
  for (auto [lane, other] : llvm::zip(lanes, components(c, c[1]))) lane = c.ir.CreateFSub(lane, other);
  return lanes;
}

// The library rescales only if the sum of squares has overflowed or underflowed. It takes four components.
Value* call_with_squares(const Call& c, llvm::StringRef function, Values lanes) {
  c.require(lanes.size() <= 4);
  Value* squares = sum_of_products(c, lanes, lanes);
  lanes.resize(4, llvm::ConstantFP::getZero(squares->getType()));
  return c.call_typed(function, {squares, c.join(lanes)});
}

Value* fast_length(const Call& c) {
  const Values lanes = displacement(c);
  return finish(c, {c.intrinsic(llvm::Intrinsic::sqrt, {sum_of_products(c, lanes, lanes)})});
}

Value* length(const Call& c) {
  if (c.type->isHalfTy()) return fast_length(c);
  const Values lanes = displacement(c);
  return lanes.size() == 1 ? c.intrinsic(llvm::Intrinsic::fabs, lanes) : call_with_squares(c, "length", lanes);
}

Value* normalize(const Call& c) {
  Values lanes = c.split(call_with_squares(c, "normalize", components(c, c[0])));
  lanes.resize(lanes_of(c.type));
  return finish(c, lanes);
}

Value* fast_normalize(const Call& c) {
  Values lanes = components(c, c[0]);
  Value* squares = sum_of_products(c, lanes, lanes);
  Value* one = llvm::ConstantFP::get(squares->getType(), 1.0);
  Value* is_zero = c.ir.CreateFCmpOEQ(squares, llvm::ConstantFP::getZero(squares->getType()));
  Value* scale = c.ir.CreateSelect(is_zero, one, c.ir.CreateFDiv(one, c.intrinsic(llvm::Intrinsic::sqrt, {squares})));
  for (Value*& lane : lanes) lane = c.ir.CreateFMul(lane, scale);
  return finish(c, lanes);
}

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"dot", "r:FF", Whole, dot},
    {"cross", "F:FF", Whole, cross},
    {"length", "r:F", Whole, length},
    {"distance", "r:FF", Whole, length},
    {"normalize", "F:F", Whole, normalize},
    {"fast_length", "r:F", Whole, fast_length},
    {"fast_distance", "r:FF", Whole, fast_length},
    {"fast_normalize", "F:F", Whole, fast_normalize},
};

}  // namespace

std::span<const Builtin> geometric_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
