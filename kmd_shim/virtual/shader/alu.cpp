#include "kmd_shim/virtual/shader/alu.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "kmd_shim/virtual/shader/texel.h"

namespace teracl::vgpu {
namespace {

using r600::AluOp;
using U = std::uint32_t;
using I = std::int32_t;

float in(U bits) { return as_float(flush_denormal(bits)); }
U out_bits(float value) { return flush_denormal(as_bits(value)); }
I sint(U bits) { return static_cast<I>(bits); }
U all_if(bool condition) { return condition ? ~0U : 0; }
U one_if(bool condition) { return condition ? kFloatOneBits : 0; }
U low24(U bits) { return bits & 0xFFFFFF; }
std::int64_t signed24(U bits) { return sint(bits << 8) >> 8; }

// The products are rounded and flushed before any addition.
float ieee_product(U a, U b) { return in(as_bits(in(a)*in(b))); }
float legacy_product(U a, U b) { return in(a) == 0 || in(b) == 0 ? 0 : ieee_product(a, b); }

U max_dx10(U a, U b) { return as_bits(std::isnan(in(b)) || in(a) >= in(b) ? in(a) : in(b)); }
U min_dx10(U a, U b) { return as_bits(std::isnan(in(b)) || in(a) < in(b) ? in(a) : in(b)); }

template <typename T>
U extract_field(U bits, U offset, U width) {
  offset %= 32;
  width %= 32;
  if (width == 0) return 0;
  if (offset + width >= 32) return static_cast<T>(bits) >> offset;
  return static_cast<T>(bits << (32 - offset - width)) >> (32 - width);
}

U leading_zeros(U bits) { return bits == 0 ? ~0U : std::countl_zero(bits); }
U funnel_right(U high, U low, U shift) { return (std::uint64_t{high} << 32 | low) >> shift; }

// No source promises what an integer out of range becomes.
U to_int(float whole, FloatMode mode) {
  if (whole >= -0x1p31F && whole < 0x1p31F) return static_cast<I>(whole);
  if (mode.approximate) return as_bits(whole) * 0x9E3779B1;
  return std::isnan(whole) ? 0 : whole < 0 ? kSignBit : ~kSignBit;
}

U to_uint(float whole) { return whole >= 0x1p32F ? ~0U : whole > 0 ? static_cast<U>(whole) : 0; }
float to_whole(U bits, FloatMode mode) {
  return mode.conversions_truncate ? std::trunc(in(bits)) : std::rint(in(bits));
}

}  // namespace

// Each case is a loop over the lanes, which the compiler vectorises.
#define TERACL_LANES(name, expression)               \
  case AluOp::name:                                  \
    for (unsigned lane = 0; lane < kLanes; ++lane) { \
      [[maybe_unused]] const U a = first[lane];      \
      [[maybe_unused]] const U b = second[lane];     \
      [[maybe_unused]] const U c = third[lane];      \
      result[lane] = static_cast<U>(expression);     \
    }                                                \
    return

namespace {

// Out of line and `used`: Clang 22 does not emit an inline constructor that only a cloned function reaches.
[[noreturn, gnu::used]] void lacks(AluOp op) {
  throw std::logic_error("the virtual card lacks the ALU instruction " + std::string(info(op).name));
}

TERACL_HOST_SIMD void compute_lanes(AluOp op, const U* __restrict first, const U* __restrict second,
                                    const U* __restrict third, U* __restrict result, FloatMode mode) {
  switch (op) {
    TERACL_LANES(Add, out_bits(in(a) + in(b)));
    TERACL_LANES(Mul, as_bits(legacy_product(a, b)));
    TERACL_LANES(MulIeee, as_bits(ieee_product(a, b)));
    TERACL_LANES(Muladd, out_bits(legacy_product(a, b) + in(c)));
    TERACL_LANES(MuladdM2, out_bits((legacy_product(a, b) + in(c)) * 2));
    TERACL_LANES(MuladdM4, out_bits((legacy_product(a, b) + in(c)) * 4));
    TERACL_LANES(MuladdD2, out_bits((legacy_product(a, b) + in(c)) / 2));
    TERACL_LANES(MuladdIeee, out_bits(ieee_product(a, b) + in(c)));
    TERACL_LANES(Fma, out_bits(std::fma(in(a), in(b), in(c))));
    TERACL_LANES(Max, as_bits(in(a) >= in(b) ? in(a) : in(b)));
    TERACL_LANES(Min, as_bits(in(a) < in(b) ? in(a) : in(b)));
    TERACL_LANES(MaxDx10, max_dx10(a, b));
    TERACL_LANES(MinDx10, min_dx10(a, b));
    TERACL_LANES(Fract, out_bits(in(a)-std::floor(in(a))));
    TERACL_LANES(Trunc, as_bits(std::trunc(in(a))));
    TERACL_LANES(Ceil, as_bits(std::ceil(in(a))));
    TERACL_LANES(Rndne, as_bits(std::rint(in(a))));
    TERACL_LANES(Floor, as_bits(std::floor(in(a))));
    TERACL_LANES(Mov, a);
    TERACL_LANES(MovaInt, a);

    TERACL_LANES(Sete, one_if(in(a) == in(b)));
    TERACL_LANES(Setgt, one_if(in(a) > in(b)));
    TERACL_LANES(Setge, one_if(in(a) >= in(b)));
    TERACL_LANES(Setne, one_if(in(a) != in(b)));
    TERACL_LANES(SeteDx10, all_if(in(a) == in(b)));
    TERACL_LANES(SetgtDx10, all_if(in(a) > in(b)));
    TERACL_LANES(SetgeDx10, all_if(in(a) >= in(b)));
    TERACL_LANES(SetneDx10, all_if(in(a) != in(b)));
    TERACL_LANES(SeteInt, all_if(a == b));
    TERACL_LANES(SetgtInt, all_if(sint(a) > sint(b)));
    TERACL_LANES(SetgeInt, all_if(sint(a) >= sint(b)));
    TERACL_LANES(SetneInt, all_if(a != b));
    TERACL_LANES(SetgtUint, all_if(a > b));
    TERACL_LANES(SetgeUint, all_if(a >= b));
    TERACL_LANES(PredSete, one_if(in(a) != in(b)));
    TERACL_LANES(PredSetgt, one_if(!(in(a) > in(b))));
    TERACL_LANES(PredSetge, one_if(!(in(a) >= in(b))));
    TERACL_LANES(PredSetne, one_if(in(a) == in(b)));
    TERACL_LANES(PredSeteInt, one_if(a != b));
    TERACL_LANES(PredSetgtInt, one_if(sint(a) <= sint(b)));
    TERACL_LANES(PredSetgeInt, one_if(sint(a) < sint(b)));
    TERACL_LANES(PredSetneInt, one_if(a == b));
    TERACL_LANES(PredSetgtUint, one_if(a <= b));
    TERACL_LANES(PredSetgeUint, one_if(a < b));
    TERACL_LANES(Cnde, in(a) == 0 ? b : c);
    TERACL_LANES(Cndgt, in(a) > 0 ? b : c);
    TERACL_LANES(Cndge, in(a) >= 0 ? b : c);
    TERACL_LANES(CndeInt, a == 0 ? b : c);
    TERACL_LANES(CndgtInt, sint(a) > 0 ? b : c);
    TERACL_LANES(CndgeInt, sint(a) >= 0 ? b : c);

    TERACL_LANES(AddInt, a + b);
    TERACL_LANES(SubInt, a - b);
    TERACL_LANES(AddcUint, a + b < a);
    TERACL_LANES(SubbUint, a < b);
    TERACL_LANES(MaxInt, std::max(sint(a), sint(b)));
    TERACL_LANES(MinInt, std::min(sint(a), sint(b)));
    TERACL_LANES(MaxUint, std::max(a, b));
    TERACL_LANES(MinUint, std::min(a, b));
    TERACL_LANES(MulloInt, a * b);
    TERACL_LANES(MulloUint, a * b);
    TERACL_LANES(MulhiInt, std::int64_t{sint(a)} * sint(b) >> 32);
    TERACL_LANES(MulhiUint, std::uint64_t{a} * b >> 32);
    TERACL_LANES(MulInt24, signed24(a) * signed24(b));
    TERACL_LANES(MulhiInt24, signed24(a) * signed24(b) >> 32);
    TERACL_LANES(MuladdInt24, signed24(a) * signed24(b) + c);
    TERACL_LANES(MulUint24, low24(a) * low24(b));
    TERACL_LANES(MulhiUint24, std::uint64_t{low24(a)} * low24(b) >> 32);
    TERACL_LANES(MuladdUint24, low24(a) * low24(b) + c);
    TERACL_LANES(RecipUint, a <= 1 ? ~0U : (std::uint64_t{1} << 32) / a);

    TERACL_LANES(AndInt, a & b);
    TERACL_LANES(OrInt, a | b);
    TERACL_LANES(XorInt, a ^ b);
    TERACL_LANES(NotInt, ~a);
    TERACL_LANES(AshrInt, sint(a) >> b % 32);
    TERACL_LANES(LshrInt, a >> b % 32);
    TERACL_LANES(LshlInt, a << b % 32);
    TERACL_LANES(BfeUint, extract_field<U>(a, b, c));
    TERACL_LANES(BfeInt, extract_field<I>(a, b, c));
    TERACL_LANES(BfiInt, (a & b) | (~a & c));
    TERACL_LANES(BfmInt, ((1U << a % 32) - 1) << b % 32);
    TERACL_LANES(BfrevInt, __builtin_bitreverse32(a));
    TERACL_LANES(BitAlignInt, funnel_right(a, b, c % 32));
    TERACL_LANES(ByteAlignInt, funnel_right(a, b, c % 4 * 8));
    TERACL_LANES(BcntInt, std::popcount(a));
    TERACL_LANES(FfbhUint, leading_zeros(a));
    TERACL_LANES(FfbhInt, leading_zeros(sint(a) < 0 ? ~a : a));
    TERACL_LANES(FfblInt, a == 0 ? -1 : std::countr_zero(a));
    // `b` is the result of the MBCNT_32HI_INT beside it.
    TERACL_LANES(Mbcnt32loAccumPrevInt, std::popcount(a & ((std::uint64_t{1} << lane) - 1)) + b);
    TERACL_LANES(Mbcnt32hiInt, std::popcount(a & ((std::uint64_t{1} << lane) - 1) >> 32));

    TERACL_LANES(IntToFlt, as_bits(sint(a)));
    TERACL_LANES(UintToFlt, as_bits(a));
    TERACL_LANES(FltToInt, to_int(to_whole(a, mode), mode));
    TERACL_LANES(FltToUint, to_uint(to_whole(a, mode)));
    TERACL_LANES(FltToIntFloor, to_int(std::floor(in(a)), mode));
    TERACL_LANES(FltToIntRpi, to_int(std::floor(in(a) + 0.5F), mode));
    TERACL_LANES(Flt32ToFlt16, narrow_to_small_float(a, 10));
    TERACL_LANES(Flt16ToFlt32, widen_small_float(a, 10));
    TERACL_LANES(Ubyte0Flt, as_bits(bit_field(a, 0, 8)));
    TERACL_LANES(Ubyte1Flt, as_bits(bit_field(a, 8, 8)));
    TERACL_LANES(Ubyte2Flt, as_bits(bit_field(a, 16, 8)));
    TERACL_LANES(Ubyte3Flt, as_bits(bit_field(a, 24, 8)));
    default: lacks(op);
  }
}

#undef TERACL_LANES

TERACL_HOST_SIMD void mask_and_flip_lanes(const U* from, U keep, U flip, U* to) {
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = (from[lane] & keep) ^ flip;
}

TERACL_HOST_SIMD void blend_lanes(const U* __restrict from, LaneMask lanes, U* __restrict to) {
  for (unsigned half = 0; half < kLanes; half += 32) {
    const U bits = lanes >> half;
    for (unsigned lane = 0; lane < 32; ++lane) {
      const U take = all_if((bits & 1U << lane) != 0);
      to[half + lane] = (from[half + lane] & take) | (to[half + lane] & ~take);
    }
  }
}

TERACL_HOST_SIMD void broadcast(U value, U* to) { std::fill_n(to, kLanes, value); }

TERACL_HOST_SIMD LaneMask find_zeros(const U* row) {
  U low = 0;
  U high = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    low |= all_if(row[lane] == 0) & 1U << lane;
    high |= all_if(row[32 + lane] == 0) & 1U << lane;
  }
  return LaneMask{high} << 32 | low;
}

}  // namespace

void compute(AluOp op, const Row& a, const Row& b, const Row& c, Row& out, FloatMode mode) {
  compute_lanes(op, a.data(), b.data(), c.data(), out.data(), mode);
}

void apply_output_modifiers(Row& row, r600::OutputModifier modifier, bool clamp, FloatMode mode) {
  constexpr std::array kScales{1.0F, 2.0F, 4.0F, 0.5F};
  const float scale = kScales[static_cast<unsigned>(modifier)];
  for (U& bits : row) {
    float value = in(bits)*scale;
    if (clamp) value = value <= 0 || (mode.clamp_nan_to_zero && std::isnan(value)) ? 0 : value > 1 ? 1 : value;
    bits = out_bits(value);
  }
}

void fill_row(Row& out, U value) { broadcast(value, out.data()); }
void mask_and_flip(const Row& in, U keep, U flip, Row& out) { mask_and_flip_lanes(in.data(), keep, flip, out.data()); }
void copy_lanes(const Row& in, LaneMask lanes, Row& out) { blend_lanes(in.data(), lanes, out.data()); }
LaneMask zero_lanes(const Row& row) { return find_zeros(row.data()); }

}  // namespace teracl::vgpu
