// The integer functions, with cl_khr_extended_bit_ops, cl_khr_integer_dot_product and cl_amd_media_ops.
#include "compiler/builtins/call.h"

namespace teracl::compiler::builtins {
namespace {

namespace id = llvm::Intrinsic;

unsigned bits(const Call& c) { return c.type->getScalarSizeInBits(); }
Value* constant(const Call& c, std::uint64_t value) { return llvm::ConstantInt::get(c.type, value); }

Value* shift_right(const Call& c, Value* value, Value* count) {
  return c.is_signed() ? c.ir.CreateAShr(value, count) : c.ir.CreateLShr(value, count);
}

template <id::ID kSigned, id::ID kUnsigned = kSigned>
Value* direct(const Call& c) {
  return c.intrinsic(c.is_signed() ? kSigned : kUnsigned, c.operands);
}

template <id::ID kCount>
Value* count_zeros(const Call& c) {
  return c.intrinsic(kCount, {c[0], c.ir.getFalse()});
}

Value* min(const Call& c, Value* a, Value* b) { return c.intrinsic(c.is_signed() ? id::smin : id::umin, {a, b}); }
Value* max(const Call& c, Value* a, Value* b) { return c.intrinsic(c.is_signed() ? id::smax : id::umax, {a, b}); }

Value* abs(const Call& c) { return c.is_signed() ? c.intrinsic(id::abs, {c[0], c.ir.getFalse()}) : c[0]; }

Value* abs_diff(const Call& c) {
  Value* larger = max(c, c[0], c[1]);
  return c.ir.CreateSub(larger, min(c, c[0], c[1]));
}

template <bool kRoundUp>
Value* average(const Call& c) {
  Value* half_difference = shift_right(c, c.ir.CreateXor(c[0], c[1]), constant(c, 1));
  return kRoundUp ? c.ir.CreateSub(c.ir.CreateOr(c[0], c[1]), half_difference)
                  : c.ir.CreateAdd(c.ir.CreateAnd(c[0], c[1]), half_difference);
}

Value* extend(const Call& c, Value* value) {
  return c.ir.CreateIntCast(value, c.ir.getIntNTy(2 * bits(c)), c.is_signed());
}

Value* wide_product(const Call& c) {
  Value* first = extend(c, c[0]);
  return c.ir.CreateMul(first, extend(c, c[1]));
}

Value* mul_hi(const Call& c) {
  if (bits(c) == 64) return c.call_library("mul_hi_i64", {c[0], c[1], c.ir.getInt32(c.is_signed())});
  return c.ir.CreateTrunc(c.ir.CreateLShr(wide_product(c), bits(c)), c.type);
}

Value* mad_sat(const Call& c) {
  if (bits(c) == 64) return c.call_library("mad_sat_i64", {c[0], c[1], c[2], c.ir.getInt32(c.is_signed())});
  Value* product = wide_product(c);
  Value* sum = c.ir.CreateAdd(product, extend(c, c[2]));
  const auto limit = [&](const llvm::APInt& value) { return extend(c, c.ir.getInt(value)); };
  if (c.is_signed()) sum = max(c, sum, limit(llvm::APInt::getSignedMinValue(bits(c))));
  sum = min(c, sum, limit(c.is_signed() ? llvm::APInt::getSignedMaxValue(bits(c)) : llvm::APInt::getMaxValue(bits(c))));
  return c.ir.CreateTrunc(sum, c.type);
}

Value* upsample(const Call& c) {
  c.require(bits(c) == 2 * c[0]->getType()->getScalarSizeInBits());
  Value* high = c.ir.CreateShl(c.ir.CreateZExt(c[0], c.type), bits(c) / 2);
  return c.ir.CreateOr(high, c.ir.CreateZExt(c[1], c.type));
}

// A field may be empty or fill the word, and LLVM's shifts by the word's size are poison.
Value* shift_count(const Call& c, Value* count) {
  return c.ir.CreateAnd(c.ir.CreateZExtOrTrunc(count, c.type), bits(c) - 1);
}

Value* low_mask(const Call& c, Value* count) {
  Value* mask = c.ir.CreateLShr(llvm::Constant::getAllOnesValue(c.type), shift_count(c, c.ir.CreateNeg(count)));
  return c.ir.CreateSelect(c.ir.CreateIsNull(count), constant(c, 0), mask);
}

Value* bitfield_insert(const Call& c) {
  Value* offset = shift_count(c, c[2]);
  Value* mask = c.ir.CreateShl(low_mask(c, c[3]), offset);
  return c.ir.CreateXor(c[0], c.ir.CreateAnd(c.ir.CreateXor(c[0], c.ir.CreateShl(c[1], offset)), mask));
}

template <bool kSigned>
Value* bitfield_extract(const Call& c) {
  Value* field = c.ir.CreateLShr(c[0], shift_count(c, c[1]));
  field = c.ir.CreateAnd(field, low_mask(c, c[2]));
  if (!kSigned) return field;
  Value* unused = shift_count(c, c.ir.CreateNeg(c[2]));
  return c.ir.CreateAShr(c.ir.CreateShl(field, unused), unused);
}

// Swaps neighbouring bits, then pairs, and so on.
Value* bit_reverse(const Call& c) {
  Value* value = c[0];
  for (unsigned width = 1; width < bits(c); width *= 2) {
    Value* mask = c.ir.getInt(llvm::APInt::getSplat(bits(c), llvm::APInt::getLowBitsSet(2 * width, width)));
    Value* raised = c.ir.CreateShl(c.ir.CreateAnd(value, mask), width);
    value = c.ir.CreateOr(raised, c.ir.CreateAnd(c.ir.CreateLShr(value, width), mask));
  }
  return value;
}

// The packed forms have the operands' signedness in their names: dot_4x8packed_su_int.
Value* dot_product(const Call& c) {
  const llvm::StringRef packing = c.name().split("4x8packed_").second;
  std::array<Values, 2> factors;
  bool any_signed = false;
  for (unsigned side = 0; side < 2; ++side) {
    const bool is_signed = packing.empty() ? c.signature.parameters[side].is_signed : packing[side] == 's';
    any_signed |= is_signed;
    Type* bytes = llvm::FixedVectorType::get(c.ir.getInt8Ty(), 4);
    c.require(!packing.empty() || c[side]->getType() == bytes);
    for (Value* lane : c.split(c.ir.CreateBitCast(c[side], bytes))) {
      factors[side].push_back(c.ir.CreateIntCast(lane, c.type, is_signed));
    }
  }
  Value* sum = constant(c, 0);
  for (const auto [a, b] : llvm::zip(factors[0], factors[1])) sum = c.ir.CreateAdd(c.ir.CreateMul(a, b), sum);
  return c.operands.size() == 2 ? sum : c.intrinsic(any_signed ? id::sadd_sat : id::uadd_sat, {sum, c[2]});
}

Value* media(const Call& c) { return c.call_library(c.name(), c.operands); }

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"abs", "I:I", Lanes, abs},
    {"abs_diff", "I:II", Lanes, abs_diff},
    {"add_sat", "I:II", Lanes, direct<id::sadd_sat, id::uadd_sat>},
    {"sub_sat", "I:II", Lanes, direct<id::ssub_sat, id::usub_sat>},
    {"hadd", "I:II", Lanes, average<false>},
    {"rhadd", "I:II", Lanes, average<true>},
    {"min", "I:II", Lanes, direct<id::smin, id::umin>},
    {"max", "I:II", Lanes, direct<id::smax, id::umax>},
    {"clamp", "I:III", Lanes, [](const Call& c) { return min(c, max(c, c[0], c[1]), c[2]); }},
    {"clz", "I:I", Lanes, count_zeros<id::ctlz>},
    {"ctz", "I:I", Lanes, count_zeros<id::cttz>},
    {"popcount", "I:I", Lanes, direct<id::ctpop>},
    {"rotate", "I:II", Lanes, [](const Call& c) { return c.intrinsic(id::fshl, {c[0], c[0], c[1]}); }},
    {"mul_hi", "I:II", Lanes, mul_hi},
    {"mad_hi", "I:III", Lanes, [](const Call& c) { return c.ir.CreateAdd(mul_hi(c), c[2]); }},
    {"mad_sat", "I:III", Lanes, mad_sat},
    {"mul24", "i:ii", Lanes, [](const Call& c) { return c.ir.CreateMul(c[0], c[1]); }},
    {"mad24", "i:iii", Lanes, [](const Call& c) { return c.ir.CreateAdd(c.ir.CreateMul(c[0], c[1]), c[2]); }},
    {"upsample", "n:II", Lanes, upsample},

    {"bitfield_insert", "I:IInn", Lanes, bitfield_insert},
    {"bitfield_extract_signed", "I:Inn", Lanes, bitfield_extract<true>},
    {"bitfield_extract_unsigned", "I:Inn", Lanes, bitfield_extract<false>},
    {"bit_reverse", "I:I", Lanes, bit_reverse},

    {"dot", "i:II", Whole, dot_product},
    {"dot_acc_sat", "i:IIi", Whole, dot_product},
    {"dot_4x8packed_uu_uint", "i:ii", Whole, dot_product},
    {"dot_4x8packed_ss_int", "i:ii", Whole, dot_product},
    {"dot_4x8packed_us_int", "i:ii", Whole, dot_product},
    {"dot_4x8packed_su_int", "i:ii", Whole, dot_product},
    {"dot_acc_sat_4x8packed_uu_uint", "i:iii", Whole, dot_product},
    {"dot_acc_sat_4x8packed_ss_int", "i:iii", Whole, dot_product},
    {"dot_acc_sat_4x8packed_us_int", "i:iii", Whole, dot_product},
    {"dot_acc_sat_4x8packed_su_int", "i:iii", Whole, dot_product},

    {"amd_bitalign", "i:iii", Lanes, [](const Call& c) { return c.intrinsic(id::fshr, c.operands); }},
    {"amd_bytealign", "i:iii", Lanes,
     [](const Call& c) { return c.intrinsic(id::fshr, {c[0], c[1], c.ir.CreateShl(c[2], 3)}); }},
    {"amd_lerp", "i:iii", Lanes, media},
    {"amd_sad", "i:iii", Lanes, media},
    {"amd_sadhi", "i:iii", Lanes, media},
    {"amd_sad4", "i:IIi", Whole, media},
    {"amd_pack", "i:F", Whole, media},
    {"amd_unpack0", "f:i", Lanes, media},
    {"amd_unpack1", "f:i", Lanes, media},
    {"amd_unpack2", "f:i", Lanes, media},
    {"amd_unpack3", "f:i", Lanes, media},
};

}  // namespace

std::span<const Builtin> integer_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
