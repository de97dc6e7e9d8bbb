// Exact multiply-adds for halves, and for floats on a device that has no such instruction.
#include "library.h"

// The product of two halves is exact as a float. The sum is rounded to odd, so narrowing it rounds correctly.
float __clc_fma_for_half(float a, float b, float c) {
  const float product = a * b;
  const float sum = product + c;
  const float c_part = sum - product;
  const float error = (product - (sum - c_part)) + (c - c_part);
  if (!(fabs(error) > 0)) return sum;
  return as_float((as_int(sum) - ((as_int(sum) ^ as_int(error)) < 0)) | 1);
}

// significand * 2^exponent
typedef struct {
  ulong significand;
  int exponent;
} Scaled;

static Scaled unpack(float x) {
  const int field = as_uint(x) >> 23 & 0xff;
  return (Scaled){(as_uint(x) & 0x7fffff) | (field != 0 ? 0x800000 : 0), at_least(field, 1) - 150};
}

// Moves the leading bit to bit 61. Zero gets an exponent below all others.
static Scaled normalize(Scaled x) {
  const int shift = __builtin_clzl(x.significand | 1) - 2;
  return (Scaled){x.significand << shift, x.significand == 0 ? -1000 : x.exponent - shift};
}

// What is shifted out sticks in the lowest bit.
static ulong shift_right(ulong value, int count) {
  count = at_most(count, 63);
  return value >> count | ((value & ((1ul << count) - 1)) != 0);
}

float __clc_fma_f32(float a, float b, float c) {
  const Scaled x = unpack(a), y = unpack(b);
  const Scaled product = normalize((Scaled){x.significand * y.significand, x.exponent + y.exponent});
  const Scaled addend = normalize(unpack(c));
  const int exponent = at_least(product.exponent, addend.exponent);
  const long left = shift_right(product.significand, exponent - product.exponent);
  const long right = shift_right(addend.significand, exponent - addend.exponent);
  const long sum = ((as_int(a) ^ as_int(b)) < 0 ? -left : left) + (as_int(c) < 0 ? -right : right);

  const ulong magnitude = fabs(sum);
  const int zeros = __builtin_clzl(magnitude | 1);
  const int field = exponent - zeros + 190;
  // 24 bits, or fewer in a denormal, and then the two that decide the rounding.
  const uint kept = shift_right(magnitude << zeros, 38 + at_least(1 - field, 0));
  const uint rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
  const uint bits = at_most(((uint)clamp(field - 1, 0, 254) << 23) + rounded, 0x7f800000u);
  const float exact = sum == 0 ? 0.0f : as_float(bits | (sum < 0 ? 0x80000000 : 0));

  const bool product_is_special = !(fabs(a) < INFINITY && fabs(b) < INFINITY) || a == 0 || b == 0;
  return product_is_special ? a * b + c : fabs(c) < INFINITY ? exact : c;
}
