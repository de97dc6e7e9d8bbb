// Functions of floats and doubles whose results are exact: scaling, remainders, and the sign of the gamma function.
#include "real.h"

// Steps down stop short of the denormals, so only the last multiplication can round.
Real FUNCTION(ldexp)(Real x, int n) {
#pragma unroll
  for (int round = 0; round < 2; ++round) {
    const int step = n > kBias ? kBias : n < 1 - kBias ? 2 + kFractionBits - kBias : 0;
    x *= power_of_two(step);
    n -= step;
  }
  return x * power_of_two(clamp(n, 1 - kBias, kBias));
}

typedef struct {
  Real fraction;
  int exponent;
} Parts;

static Parts split(Real x) {
  const int boost = fabs(x) < power_of_two(1 - kBias) ? kFractionBits : 0;
  const Real normal = x * power_of_two(boost);
  const Bits field = as_bits(normal) & as_bits((Real)INFINITY);
  if (normal == 0 || !is_finite(x)) return (Parts){normal, 0};
  return (Parts){as_real(as_bits(normal) - field + as_bits((Real)0.5f)),
                 (int)(field >> kFractionBits) - (kBias - 1) - boost};
}

Real2 FUNCTION(frexp)(Real x) {
  const Parts parts = split(x);
  return (Real2)(parts.fraction, parts.exponent);
}

Real FUNCTION(logb)(Real x) { return x == 0 ? -INFINITY : is_finite(x) ? split(x).exponent - 1 : fabs(x); }

int FUNCTION(ilogb)(Real x) { return x == 0 ? FP_ILOGB0 : is_finite(x) ? split(x).exponent - 1 : INT_MAX; }

typedef struct {
  Real remainder;
  uint quotient;  // Its low bits.
  Real excess;    // Has the sign of twice the remainder less the divisor, even where the remainder is flushed.
} Division;

// Long division of magnitudes, in digits so short that their products with each half of the divisor are exact.
static Division divide(Real x, Real y) {
  const int digit_bits = BY_WIDTH(11, 25);
  const Parts dividend = split(x), divisor = split(y);
  const Real high = as_real(as_bits(divisor.fraction) & -((Bits)1 << BY_WIDTH(12, 27)));
  const Real low = divisor.fraction - high;
  const Real inverse = 1 / divisor.fraction;
  const bool is_valid = is_finite(x) && y > 0;
  if (!is_valid || x < y) return (Division){is_valid ? x : NAN, 0, is_valid && 2 * x > y ? 1 : -1};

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
  return (Division){FUNCTION(ldexp)(rest, divisor.exponent), quotient - overshot, 2 * rest - divisor.fraction};
}

Real FUNCTION(fmod)(Real x, Real y) { return copysign(divide(fabs(x), fabs(y)).remainder, x); }

Real2 FUNCTION(remquo)(Real x, Real y) {
  const Real divisor = fabs(y);
  const Division division = divide(fabs(x), divisor);
  const bool up = division.excess > 0 || (division.excess == 0 && (division.quotient & 1) != 0);
  const Real remainder = up ? division.remainder - divisor : fabs(division.remainder);
  const int quotient = (division.quotient + up) & 0x7f;
  return (Real2)(as_bits(x) < 0 ? -remainder : remainder, (as_bits(x) ^ as_bits(y)) < 0 ? -quotient : quotient);
}

Real FUNCTION(remainder)(Real x, Real y) { return FUNCTION(remquo)(x, y).x; }

Real FUNCTION(lgamma)(Real x);

Real2 FUNCTION(lgamma_r)(Real x) {
  const Real sign = x > 0 ? 1 : is_whole(x) || isnan(x) ? 0 : is_odd(floor(x)) ? -1 : 1;
  return (Real2)(FUNCTION(lgamma)(x), sign);
}
