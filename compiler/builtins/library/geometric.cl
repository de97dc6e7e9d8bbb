// Lengths that neither overflow nor underflow. `squares` is the sum of the squares of `v`, computed plainly.
#include "real.h"

static Real sum_of_squares(Real4 v) { return mad(v.w, v.w, mad(v.z, v.z, mad(v.y, v.y, v.x * v.x))); }

// Below this, terms that were flushed or denormal could matter.
static bool needs_scaling(Real squares) {
  return squares < power_of_two(kFractionBits + 4 - kBias) || squares == INFINITY;
}

static int scale_exponent(Real squares) { return squares < 1 ? BY_WIDTH(100, 600) : BY_WIDTH(-66, -514); }

Real FUNCTION(length)(Real squares, Real4 v) {
  Real factor = 1;
  if (rarely(needs_scaling(squares))) {
    const int exponent = scale_exponent(squares);
    factor = power_of_two(-exponent);
    squares = sum_of_squares(v * power_of_two(exponent));
  }
  return sqrt(squares) * factor;
}

Real4 FUNCTION(normalize)(Real squares, Real4 v) {
  if (rarely(needs_scaling(squares))) {
    v *= power_of_two(scale_exponent(squares));
    const bool has_infinity = sum_of_squares(v) == INFINITY;
#pragma unroll
    for (int lane = 0; lane < 4; ++lane) {
      v[lane] = has_infinity ? copysign((Real)!is_finite(v[lane]), v[lane]) : v[lane];
    }
    squares = sum_of_squares(v);
    squares = squares == 0 ? 1 : squares;
  }
  return v * (1 / sqrt(squares));
}

Real FUNCTION(hypot)(Real x, Real y) {
  const Real larger = at_least(fabs(x), fabs(y));
  const int exponent = larger > power_of_two(kBias / 3)    ? -BY_WIDTH(80, 600)
                       : larger < power_of_two(-kBias / 3) ? BY_WIDTH(100, 700)
                                                           : 0;
  const Real a = x * power_of_two(exponent), b = y * power_of_two(exponent);
  const Real result = sqrt(mad(a, a, b * b)) * power_of_two(-exponent);
  return fabs(x) == INFINITY || fabs(y) == INFINITY ? INFINITY : result;
}
