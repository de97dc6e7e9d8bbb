// asin, acos, atan and their pi forms, without branches. Angles are in units of which `half_turn` make pi.
#include "real.h"

static bool is_outer(Real x) { return fabs(x) > 0.5f; }

// base + factor * asin(s), where s is |x| or, for an outer x, the sine of half of acos |x|.
static Real scaled_arcsine(Real x, Real factor, Real base) {
  const Real z = is_outer(x) ? mad(fabs(x), -REAL(0.5), REAL(0.5)) : x * x;
  const Real root = sqrt(z), s = is_outer(x) ? root : fabs(x);
  const Real tail = POLYNOMIAL(z, (0.0422184547f, 0.024147658f, 0.0454770897f, 0.0749524182f, 0.166667539f),
                               (0.03195905927029302, -0.01629423778242284, 0.019574032419409013, 0.0065107974200675255,
                                0.012173295069999496, 0.013884595522447637, 0.0173597714763253, 0.022371753492924366,
                                0.03038195933281405, 0.04464285682343673, 0.07500000000343107, 0.16666666666665383));
  return mad(factor * s * z, tail, mad(factor, s, base));
}

static Real arcsine(Real x, Real half_turn) {
  const Real radian = half_turn / PI;
  return copysign(scaled_arcsine(x, is_outer(x) ? -2 * radian : radian, is_outer(x) ? half_turn / 2 : 0), x);
}

static Real arccosine(Real x, Real half_turn) {
  const Real radian = half_turn / PI, end = x < 0 ? half_turn : 0;
  return scaled_arcsine(x, flip_sign(is_outer(x) ? 2 * radian : -radian, as_bits(x)),
                        is_outer(x) ? end : half_turn / 2);
}

static Real arctangent(Real x, Real half_turn) {
  const Real a = fabs(x), t = at_most(a, (Real)1) / at_least(a, (Real)1), z = t * t;
  const Real tail = POLYNOMIAL(
      z,
      (0.00292070263f, -0.016367972f, 0.0432119367f, -0.0755222112f, 0.106660081f, -0.142110562f, 0.19993773f,
       -0.333331527f),
      (-2.0258480916780616e-05, 0.0002230215721511392, -0.0011640674476843622, 0.003855961353615574,
       -0.009184530425668504, 0.01697799205608197, -0.02582674738346236, 0.03406776878522545, -0.04092635469172682,
       0.0467394822194964, -0.052392324646983346, 0.05877307613022904, -0.06665860328248994, 0.07692212924923034,
       -0.09090901234756076, 0.11111110678700589, -0.14285714271332575, 0.19999999999754967, -0.3333333333333186));
  const Real angle = mad(t * z, tail, t) * (half_turn / PI);
  // What a right angle in radians gained by rounding. It is over a third of the result's last place in floats.
  const Real excess = half_turn != PI ? 0 : REAL_BITS == 32 ? REAL(4.371139e-8) : -REAL(6.123233995736766e-17);
  return copysign(a > 1 ? half_turn / 2 - (angle + excess) : angle, x);
}

Real FUNCTION(asin)(Real x) { return arcsine(x, PI); }
Real FUNCTION(asinpi)(Real x) { return arcsine(x, 1); }
Real FUNCTION(acos)(Real x) { return arccosine(x, PI); }
Real FUNCTION(acospi)(Real x) { return arccosine(x, 1); }
Real FUNCTION(atan)(Real x) { return arctangent(x, PI); }
Real FUNCTION(atanpi)(Real x) { return arctangent(x, 1); }

#if REAL_BITS == 64
// The angle of (x, y). It is folded to within pi / 8 of an axis or a diagonal.
static double direction(double y, double x, double half_turn) {
  const bool is_steep = fabs(y) > fabs(x);
  const double larger = is_steep ? fabs(y) : fabs(x), smaller = is_steep ? fabs(x) : fabs(y);
  const double factor = larger > 0x1p100 ? 0.5 : 0x1p60;  // Keeps the sum finite, and the comparison precise.
  const double far = larger * factor, near = smaller * factor;
  const bool is_diagonal = near > far * 0.41421356237309503 || near == INFINITY;
  const double ratio = (is_diagonal ? near - far : near) / (is_diagonal ? near + far : far);
  const double t = near == far ? 0 : ratio, z = t * t;
  const double radians = mad(t * z,
                             HORNER(double, z, -0.017907353362968066, 0.03806496385239725, -0.05039331190292763,
                                    0.05847897475285302, -0.0666310546767259, 0.0769206036291332, -0.09090897767148068,
                                    0.11111110783817107, -0.14285714280204082, 0.19999999999953663, -0.333333333333332),
                             t);
  double angle = mad(radians, half_turn / PI, is_diagonal ? half_turn / 4 : 0);
  angle = is_steep ? half_turn / 2 - angle : angle;
  return copysign(as_long(x) < 0 ? half_turn - angle : angle, y);
}

double __clc_atan2_f64(double y, double x) { return direction(y, x, PI); }
double __clc_atan2pi_f64(double y, double x) { return direction(y, x, 1); }
#endif
