// Powers, through a logarithm with extra precision, and the gamma function.
#include "real.h"

Real FUNCTION(exp)(Real x);
Real FUNCTION(sinpi)(Real x);

// What rounding took from `product`, which is a * b.
static Real product_error(Real a, Real b, Real product) {
#ifdef UNFUSED
  const Real a_high = high_half(a), a_low = a - a_high;
  const Real b_high = high_half(b), b_low = b - b_high;
  return mad(a_low, b_low, mad(a_low, b_high, mad(a_high, b_low, mad(a_high, b_high, -product))));
#else
  return fma(a, b, -product);
#endif
}

// The sum of the two parts, where `low` is at most a hundredth of `high`.
typedef struct {
  Real high;
  Real low;
} Extended;

// For a product that is smaller than the sum, unless that is zero.
static Extended add_product(Extended sum, Real a, Real b) {
  const Real product = a * b, high = sum.high + product;
  return (Extended){high, sum.low + (((sum.high - high) + product) + product_error(a, b, product))};
}

// 2 atanh(s) / ln 2, with s = (m - 1) / (m + 1) for the significand m.
static Extended extended_log2(Real x) {
  const Real slope = BY_WIDTH(0x1.715476p+1f, 0x1.71547652b82fep+1);
  const Real slope_low = BY_WIDTH(0x1.4ae0cp-25f, 0x1.777d0ffda0d24p-55);
  const Centered parts = center(x);
  const Real numerator = parts.significand - 1, denominator = parts.significand + 1;
  const Real denominator_low = parts.significand - (denominator - 1);
  const Real inverse = 1 / denominator;
  const Real s = numerator * inverse, back = s * denominator, z = s * s;
  const Real s_low = mad(-s, denominator_low, (numerator - back) - product_error(s, denominator, back)) * inverse;
  Extended sum = add_product((Extended){parts.exponent, -(Real)0}, slope, s);
  sum.low = mad(s_low, mad(z, slope, slope), mad(s, slope_low, sum.low));
  const Real cube = s * z;
#if REAL_BITS == 32
  return (Extended){sum.high,
                    mad(cube, HORNER(Real, z, 0.340218514f, 0.411706328f, 0.577082872f, 0.961796701f), sum.low)};
#else
  // A double's exponents are larger, so the cubic term needs the extra precision too.
  const Real cubic = 0x1.ec709dc3a03fdp-1;
  const Real cube_low = mad(s, product_error(s, s, z), product_error(s, z, cube));
  const Real tail = HORNER(Real, z, 0.1903811480617443, 0.19125561806480224, 0.221983978322497, 0.26230770154247995,
                           0.32059890226886617, 0.4121985830919658, 0.577078016355618, 0x1.d27f05548af0cp-55);
  sum = add_product(sum, cubic, cube);
  return (Extended){sum.high, mad(cube, tail, mad(cube_low, cubic, sum.low))};
#endif
}

// |x|^(y + y_low). It gives no particular result for a zero, infinite or NaN x together with a zero y.
static Real magnitude_power(Real x, Real y, Real y_low) {
  const Real base = fabs(x);
  const Extended logarithm = extended_log2(base);
  y = clamp(y, -REAL(0x1p70), REAL(0x1p70));
  const Real high = y * logarithm.high;
  Real low = mad(y, logarithm.low, product_error(y, logarithm.high, high));
  low = y_low == 0 ? low : mad(y_low, logarithm.high + logarithm.low, low);
  const Real total = high + low;
  const Real k = round_product(total, 1);
  const Real fraction = small_exp2((high - k) + low);
  if (fabs(total) < kBias - 2 && base > 0 && is_finite(base)) return fraction * whole_exp2(k);
  const Real result = fabs(total) > EXP2_LIMIT ? (total > 0 ? INFINITY : 0) : scale(fraction, k);
  const Real limit = isnan(x) || isnan(y) ? NAN : (base == 0) == (y < 0) ? INFINITY : 0;
  return base > 0 && is_finite(base) ? result : limit;
}

Real VARIANT(pow)(Real x, Real y) {
  Real result = magnitude_power(x, y, 0);
  if (x > 0 && is_finite(x + y)) return result;
  result = is_odd(y) ? copysign(result, x) : result;
  result = x < 0 && is_finite(x) && !is_whole(y) ? NAN : result;
  return y == 0 || x == 1 ? 1 : result;
}

Real VARIANT(powr)(Real x, Real y) {
  const Real result = magnitude_power(x, y, 0);
  if (x > 0 && is_finite(x + y)) return result;
  return x < 0 || (y == 0 && (x == 0 || !is_finite(x))) || (x == 1 && !is_finite(y)) ? NAN : result;
}

Real VARIANT(pown)(Real x, int n) {
  const int low = REAL_BITS == 32 && fabs(n >> 23) > 1 ? n & 0xff : 0;  // What a float may not hold.
  const Real result = magnitude_power(x, n - low, low);
  return n == 0 ? 1 : (n & 1) != 0 ? copysign(result, x) : result;
}

Real VARIANT(rootn)(Real x, int n) {
  const Real order = n, y = 1 / order, back = y * order;
  const Real result = magnitude_power(x, y, ((1 - back) - product_error(y, order, back)) * y);
  return (n & 1) != 0 ? copysign(result, x) : n == 0 || x < 0 ? NAN : result;
}

// x = n + r exactly, and so is each factor between 1 + r and x.
static Real gamma_by_recurrence(Real x) {
  const Real n = rint(x), r = x - n;
  const Real reciprocal =
      POLYNOMIAL(r,
                 (-0.0010789826f, 0.00709491875f, -0.00964241847f, -0.0421745926f, 0.166540578f, -0.0420042053f,
                  -0.655878127f, 0.577215672f, 1),
                 (4.802909436413359e-09, -2.0062056306530667e-07, 1.133631550233507e-06, -1.2525120048080356e-06,
                  -2.0135002761651645e-05, 0.0001280507027307811, -0.00021524165344625955, -0.0011651676399238476,
                  0.007218943245026862, -0.009621971524938874, -0.0421977345554761, 0.16653861138220635,
                  -0.04200263503409648, -0.655878071520253, 0.5772156649015329, 1));
  Real product = n > 0 ? 1 : x;
#pragma unroll
  for (int step = 1; step <= 8; ++step) product *= step < n ? x - step : step <= -n ? x + step : 1;
  return (n > 0 ? product : 1) / (n > 0 ? reciprocal : reciprocal * product);
}

// Stirling's formula, reflected for negative x. The power is applied in two halves, since the whole may overflow.
static Real gamma_by_stirling(Real x) {
  const Real a = at_most(fabs(x), BY_WIDTH(45.0f, 190.0));
  const Real series = POLYNOMIAL(1 / a, (8.51723889e-05f, -0.00272534671f, 0.00347468373f, 0.0833332911f, 1),
                                 (0.0005207905817875479, 6.049876061579547e-05, -0.0006104582167801214,
                                  7.144021313706836e-05, 0.000783942143108052, -0.00022946878141961828,
                                  -0.0026813272247814125, 0.003472222222845116, 0.08333333333333116, 1));
  const Real h = 0.5f * a - 0.25f;
  const Real root = magnitude_power(a, h, 0);
  const Real rest = root * FUNCTION(exp)(-a) * series;
  if (x > 0) return rest * REAL(2.5066282746310007) * root;
  return REAL(1.2533141373155003) / (FUNCTION(sinpi)(x) * a * rest) / root;
}

Real VARIANT(tgamma)(Real x) {
  const Real result = fabs(x) < 8 ? gamma_by_recurrence(x) : gamma_by_stirling(x);
  return x < 0 && is_whole(x) ? NAN : result;
}
