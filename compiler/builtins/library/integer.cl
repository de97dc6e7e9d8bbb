// 64-bit products from 32-bit parts, and cl_amd_media_ops.
#include "library.h"

ulong __clc_mul_hi_i64(ulong a, ulong b, int is_signed) {
  const ulong a_low = (uint)a, a_high = a >> 32, b_low = (uint)b, b_high = b >> 32;
  const ulong first = a_high * b_low + (a_low * b_low >> 32);
  const ulong second = a_low * b_high + (uint)first;
  const ulong high = a_high * b_high + (first >> 32) + (second >> 32);
  return is_signed ? high - ((long)a >> 63 & b) - ((long)b >> 63 & a) : high;
}

ulong __clc_mad_sat_i64(ulong a, ulong b, ulong c, int is_signed) {
  const ulong low = a * b + c;
  const long high = __clc_mul_hi_i64(a, b, is_signed) + (low < c) + (is_signed ? (long)c >> 63 : 0);
  if (!is_signed) return high == 0 ? low : ULONG_MAX;
  return high == (long)low >> 63 ? low : high >> 63 ^ LONG_MAX;
}

static int byte_of(uint word, int index) { return word >> 8 * index & 0xff; }

uint __clc_amd_lerp(uint a, uint b, uint round_up) {
  return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & round_up & 0x01010101);
}

uint __clc_amd_sad(uint a, uint b, uint sum) {
#pragma unroll
  for (int index = 0; index < 4; ++index) sum += fabs(byte_of(a, index) - byte_of(b, index));
  return sum;
}

uint __clc_amd_sadhi(uint a, uint b, uint sum) { return sum + (__clc_amd_sad(a, b, 0) << 16); }

uint __clc_amd_sad4(uint4 a, uint4 b, uint sum) {
#pragma unroll
  for (int lane = 0; lane < 4; ++lane) sum = __clc_amd_sad(a[lane], b[lane], sum);
  return sum;
}

uint __clc_amd_pack(float4 values) {
  uint word = 0;
#pragma unroll
  for (int lane = 0; lane < 4; ++lane) {
    word |= (uint)(values[lane] > 0 ? at_most(values[lane], 255.0f) : 0) << 8 * lane;
  }
  return word;
}

float __clc_amd_unpack0(uint word) { return byte_of(word, 0); }
float __clc_amd_unpack1(uint word) { return byte_of(word, 1); }
float __clc_amd_unpack2(uint word) { return byte_of(word, 2); }
float __clc_amd_unpack3(uint word) { return byte_of(word, 3); }
