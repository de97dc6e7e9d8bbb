// Functions of floats and doubles whose results are exact: scaling, and the sign of the gamma function.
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

Real2 FUNCTION(frexp)(Real x) {
  const Parts parts = split(x);
  return (Real2)(parts.fraction, parts.exponent);
}

Real FUNCTION(logb)(Real x) {
  const Real a = fabs(x), boosted = a * power_of_two(kFractionBits);
  const bool is_tiny = a < power_of_two(1 - kBias);
  const Real field = as_real(((Word)as_bits(is_tiny ? boosted : a) >> kFractionBits) + as_bits(ROUNDER));
  const Real exponent = field - (is_tiny ? ROUNDER + kBias + kFractionBits : ROUNDER + kBias);
  const Real unless_zero = is_finite(x) ? exponent : a;
  return x == 0 ? -INFINITY : unless_zero;
}

int FUNCTION(ilogb)(Real x) { return x == 0 ? FP_ILOGB0 : is_finite(x) ? split(x).exponent - 1 : INT_MAX; }

Real FUNCTION(lgamma)(Real x);

Real2 FUNCTION(lgamma_r)(Real x) {
  const Real sign = x > 0 ? 1 : is_whole(x) || isnan(x) ? 0 : is_odd(floor(x)) ? -1 : 1;
  return (Real2)(FUNCTION(lgamma)(x), sign);
}
