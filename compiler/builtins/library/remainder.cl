// fmod, remainder and remquo, which are exact.
#include "real.h"

Real FUNCTION(ldexp)(Real x, int n);

typedef struct {
  Real remainder;
  uint quotient;  // Its low bits.
  Real excess;    // Has the sign of twice the remainder less the divisor, even where the remainder is flushed.
  Real negative;  // The remainder less the divisor, likewise.
} Division;

// Long division of magnitudes, in digits so short that their products with each half of the divisor are exact.
static Division divide_long(Real x, Real y) {
  const int digit_bits = BY_WIDTH(11, 25);
  const Parts dividend = split(x), divisor = split(y);
  const Real high = high_half(divisor.fraction);
  const Real low = divisor.fraction - high;
  const Real inverse = 1 / divisor.fraction;
  const bool is_valid = is_finite(x) && y > 0;
  if (!is_valid || x < y) return (Division){is_valid ? x : NAN, 0, is_valid && 2 * x > y ? 1 : -1, x - y};

  Real rest = dividend.fraction;
  uint quotient = 0;
  int bits_left = dividend.exponent - divisor.exponent;
#pragma nounroll
  do {
    const int bits = at_most(bits_left, digit_bits);
    rest *= power_of_two(bits);
    const Real digit = rint(rest * inverse);
    rest = mad(-digit, low, mad(-digit, high, rest));
    quotient = (quotient << bits) + (int)digit;
    bits_left -= bits;
  } while (bits_left > 0);
  const bool overshot = rest < 0;
  rest = overshot ? rest + divisor.fraction : rest;
  return (Division){FUNCTION(ldexp)(rest, divisor.exponent), quotient - overshot, 2 * rest - divisor.fraction,
                    FUNCTION(ldexp)(rest - divisor.fraction, divisor.exponent)};
}

// A quotient that is well within the precision takes one step, unless the remainder could be denormal.
#define takes_one_step(ratio, y) ((ratio) < BY_WIDTH(0x1p20f, 0x1p30) && (y) > power_of_two(kFractionBits + 2 - kBias))

static Division divide(Real x, Real y) {
#ifdef UNFUSED
  return divide_long(x, y);
#else
  const Real ratio = x / y, digit = x < y ? 0 : rint(ratio), signed_rest = fma(-digit, y, x);
  if (rarely(!(takes_one_step(ratio, y) && is_finite(y)))) return divide_long(x, y);
  const Real rest = signed_rest < 0 ? signed_rest + y : signed_rest;
  return (Division){rest, (int)digit - (signed_rest < 0), 2 * rest - y, rest - y};
#endif
}

Real VARIANT(fmod)(Real x, Real y) { return copysign(divide(fabs(x), fabs(y)).remainder, x); }

// The remainder of magnitudes, and the quotient's low bits.
static Real2 divide_to_nearest(Real x, Real y) {
#ifndef UNFUSED
  // Only the nearest multiple leaves less than half of the divisor, and what it leaves is exact.
  const Real ratio = x / y, digit = rint(ratio), rest = fma(-digit, y, x);
  if (!rarely(!(takes_one_step(ratio, y) && 2 * fabs(rest) < y))) return (Real2)(rest, (int)digit & 0x7f);
#endif
  const Division division = divide(x, y);
  const bool up = division.excess > 0 || (division.excess == 0 && (division.quotient & 1) != 0);
  return (Real2)(up ? division.negative : fabs(division.remainder), (int)(division.quotient + up) & 0x7f);
}

Real2 VARIANT(remquo)(Real x, Real y) {
  const Real2 result = divide_to_nearest(fabs(x), fabs(y));
  return (Real2)(as_bits(x) < 0 ? -result.x : result.x, (as_bits(x) ^ as_bits(y)) < 0 ? -result.y : result.y);
}

Real VARIANT(remainder)(Real x, Real y) { return VARIANT(remquo)(x, y).x; }
