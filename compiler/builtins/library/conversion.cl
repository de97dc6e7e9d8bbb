// Conversions between real types. Those of halves use integers, so they hold on a device that flushes denormals.
#include "library.h"

static bool rounds_away(enum Rounding rounding, bool negative) { return rounding == (negative ? kDownward : kUpward); }

float __clc_from_half(uint bits) {
  const uint magnitude = bits & 0x7fff;
  const uint rebiased = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  const uint result = magnitude < 0x400 ? as_uint((float)(int)magnitude * 0x1p-24f) : rebiased;
  return as_float(result | (bits & 0x8000) << 16);
}

uint __clc_to_half_f32(float x, enum Rounding rounding) {
  const uint magnitude = as_uint(x) & 0x7fffffff;
  const uint exponent = magnitude >> 23;
  const bool is_normal = exponent > 112;
  const uint significand = (magnitude & 0x7fffff) | (exponent != 0 ? 0x800000 : 0);
  const uint value = is_normal ? magnitude - (112u << 23) : significand;
  const uint shift = is_normal ? 13 : at_most(126 - exponent, 25u);
  const uint dropped_mask = (1u << shift) - 1;
  const bool away = rounds_away(rounding, as_int(x) < 0);
  const uint bias = rounding == kToNearestEven ? (dropped_mask >> 1) + (value >> shift & 1) : away ? dropped_mask : 0;
  const uint largest = rounding == kToNearestEven || away || exponent == 255 ? 0x7c00 : 0x7bff;
  const uint result = magnitude > 0x7f800000 ? 0x7e00 : at_most((value + bias) >> shift, largest);
  return result | (as_uint(x) >> 16 & 0x8000);
}

// For the directed modes.
float __clc_to_float(double x, enum Rounding rounding) {
  const float nearest = (float)x;
  const double magnitude = fabs((double)nearest);
  const bool away = rounds_away(rounding, x < 0);
  const int step = away ? magnitude < fabs(x) : -(magnitude > fabs(x));
  if (!(fabs(x) < 0x1p-126)) return as_float(as_int(nearest) + step);
  // `nearest` may have been flushed, so a denormal's bits are counted directly.
  const double units = fabs(x) * 0x1p149;
  const int whole = (int)units;
  return as_float((whole + (away && whole != units)) | ((int)(as_long(x) >> 32) & INT_MIN));
}

// Rounding to odd first keeps the second rounding from changing the result.
uint __clc_to_half_f64(double x, enum Rounding rounding) {
  const float truncated = __clc_to_float(x, kTowardZero);
  return __clc_to_half_f32(as_float(as_uint(truncated) | ((double)truncated != x)), rounding);
}
