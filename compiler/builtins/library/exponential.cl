// Exponentials, logarithms and the functions that are built on them, without branches or tables.
#include "real.h"

// The high parts are short enough for their products with an exponent to be exact.
#define LN2_HIGH BY_WIDTH(0x1.62e4p-1f, 0x1.62e42fefa4p-1)
#define LN2_LOW BY_WIDTH(0x1.7f7d1cp-20f, -0x1.8432a1b0e2634p-43)
#define LOG10_2_HIGH BY_WIDTH(0x1.344p-2f, 0x1.34413509f8p-2)
#define LOG10_2_LOW BY_WIDTH(0x1.3509f8p-18f, -0x1.80433b83b532ap-44)
#define LN2 REAL(0.6931471805599453)
#define LOG10_2 REAL(0.3010299956639812)
#define LOG2_10 REAL(3.321928094887362)

// x = k * ln 2 + r
typedef struct {
  Real k;
  Real r;
} Reduced;

static Reduced reduce(Real x) {
  const Real k = round_product(x, LOG2_E);
  return (Reduced){k, mad(k, -LN2_LOW, mad(k, -LN2_HIGH, x))};
}

static Real small_expm1(Real r) {
  const Real tail = POLYNOMIAL(
      r, (0.00139475951f, 0.00836724695f, 0.0416662656f, 0.166665375f, 0.5f),
      (2.511570613862691e-08, 2.76277009136756e-07, 2.7557224312717984e-06, 2.4801501114311e-05, 0.0001984126990676103,
       0.0013888888935027143, 0.008333333333313068, 0.041666666666566, 0.16666666666666688, 0.5000000000000007));
  return mad(r * r, tail, r);
}

Real FUNCTION(exp)(Real x) {
  const Reduced reduced = reduce(clamp(x, -EXP2_LIMIT * LN2, EXP2_LIMIT * LN2));
  return scale(1 + small_expm1(reduced.r), reduced.k);
}

Real FUNCTION(exp2)(Real x) {
  x = clamp(x, -EXP2_LIMIT, EXP2_LIMIT);
  const Real k = round_product(x, 1);
  return scale(small_exp2(x - k), k);
}

Real FUNCTION(exp10)(Real x) {
  x = clamp(x, -EXP2_LIMIT * LOG10_2, EXP2_LIMIT * LOG10_2);
  const Real k = round_product(x, LOG2_10);
  return scale(small_exp2(mad(k, -LOG10_2_LOW, mad(k, -LOG10_2_HIGH, x)) * LOG2_10), k);
}

// It works at half scale, where 2^k cannot overflow.
Real FUNCTION(expm1)(Real x) {
  const Reduced reduced = reduce(clamp(x, -(kFractionBits + 4) * LN2, (kBias + 1.25f) * LN2));
  const Real small = small_expm1(reduced.r);
  const Real power = whole_exp2(reduced.k - 1);
  return reduced.k == 0 ? copysign(small, x) : 2 * mad(power, small, power - 0.5f);
}

// sinh and cosh of k * ln 2, halved, and of r, less 1 for cosh.
typedef struct {
  Real sinh_k, cosh_k, sinh_r, cosh_r;
} Hyperbolic;

static Hyperbolic hyperbolic_parts(Real x) {
  const Reduced reduced = reduce(at_most(fabs(x), (kBias + 2.25f) * LN2));
  const Real r = reduced.r, z = r * r;
  const Real up = whole_exp2(reduced.k - 2), down = whole_exp2(-2 - at_most(reduced.k, (Real)64));
  const Real odd = POLYNOMIAL(z, (0.00836724881f, 0.166665375f),
                              (2.511017948283379e-08, 2.7557241162272305e-06, 0.00019841269888894777,
                               0.008333333333320654, 0.16666666666666677));
  const Real even = POLYNOMIAL(
      z, (0.00139473728f, 0.0416662507f, 0.5f),
      (2.7632824478268367e-07, 2.4801485798205752e-05, 0.0013888888950817338, 0.04166666666650179, 0.5000000000000014));
  return (Hyperbolic){up - down, up + down, mad(r * z, odd, r), z * even};
}

Real FUNCTION(sinh)(Real x) {
  const Hyperbolic h = hyperbolic_parts(x);
  return copysign(h.sinh_k == 0 ? h.sinh_r : 2 * (h.sinh_k + mad(h.cosh_k, h.sinh_r, h.sinh_k * h.cosh_r)), x);
}

Real FUNCTION(cosh)(Real x) {
  const Hyperbolic h = hyperbolic_parts(x);
  return 2 * (h.cosh_k + mad(h.sinh_k, h.sinh_r, h.cosh_k * h.cosh_r));
}

Real FUNCTION(tanh)(Real x) {
  const Real a = at_most(fabs(x), (Real)20), z = a * a;
  const Real tail = POLYNOMIAL(z, (-0.00628247438f, 0.0210777596f, -0.0538538583f, 0.133326024f, -0.333333194f),
                               (5.1090416707469793e-05, -0.00021040607443051652, 0.0005792031849401718,
                                -0.0014532400903879172, 0.003591724654989847, -0.00886319515291286, 0.0218694860260862,
                                -0.05396825387837229, 0.13333333333173736, -0.3333333333333235));
  const Reduced reduced = reduce(2 * a);
  const Real power = whole_exp2(reduced.k);
  const Real large = 1 - 2 / mad(power, small_expm1(reduced.r), power + 1);
  return copysign(a < 0.55f ? mad(a * z, tail, a) : large, x);
}

// ln(1 + f) - f, for a centred significand 1 + f.
static Real log_tail(Real f) {
#if REAL_BITS == 32
  return f * f *
         HORNER(Real, f, -0.0782341734f, 0.130048349f, -0.132087782f, 0.141634673f, -0.166111529f, 0.200030163f,
                -0.250015229f, 0.333333075f, -0.499999881f);
#else
  // With s = f / (2 + f), ln(1 + f) = 2 atanh(s), and 2s = f - sf.
  const Real s = f / (2 + f), z = s * s;
  return s * mad(z,
                 HORNER(Real, z, 0.1479594795695855, 0.15314050734504017, 0.18183564318769702, 0.22222198573326254,
                        0.285714287423863, 0.3999999999941468, 0.6666666666666734),
                 -f);
#endif
}

static Real log_or_limit(Real x, Real result) {
  result = x < (Real)INFINITY ? result : x;
  result = x < 0 ? NAN : result;
  return x == 0 ? -INFINITY : result;
}

Real FUNCTION(log)(Real x) {
  const Centered parts = center(x);
  const Real f = parts.significand - 1;
  return log_or_limit(x, mad(parts.exponent, LN2, f + log_tail(f)));
}

Real FUNCTION(log2)(Real x) {
  const Centered parts = center(x);
  const Real f = parts.significand - 1;
  return log_or_limit(x, parts.exponent + mad(f, LOG2_E, log_tail(f) * LOG2_E));
}

Real FUNCTION(log10)(Real x) {
  const Centered parts = center(x);
  const Real f = parts.significand - 1, log10_e = REAL(0.4342944819032518);
  const Real small = mad(f, log10_e, mad(log_tail(f), log10_e, parts.exponent * LOG10_2_LOW));
  return log_or_limit(x, mad(parts.exponent, LOG10_2_HIGH, small));
}

// ln(1 + x) = ln(sum) + lost / sum, where the quotient needs only a few bits.
Real FUNCTION(log1p)(Real x) {
  const Real sum = 1 + x;
  const Centered parts = center_normal(sum);
  const Real f = parts.significand - 1;
  const Real lost = (x - (sum - 1)) * whole_exp2(-at_most(parts.exponent, (Real)(kBias - 1)));
  const Real correction = mad(lost, mad(f, f, -f), lost);
  const Real small = f + (log_tail(f) + mad(parts.exponent, LN2_LOW, correction));
  return log_or_limit(sum, copysign(mad(parts.exponent, LN2_HIGH, small), x));
}

// From here on a square may overflow, and the functions equal ln(2x).
#define HUGE_ARGUMENT BY_WIDTH(0x1p60f, 0x1p500)

static Real log1p_or_doubled(Real moderate, Real x) {
  const bool is_huge = x > HUGE_ARGUMENT;
  return FUNCTION(log1p)(is_huge ? x : moderate) + (is_huge ? LN2 : 0);
}

Real FUNCTION(asinh)(Real x) {
  const Real a = fabs(x);
  return copysign(log1p_or_doubled(a + a * a / (1 + sqrt(mad(a, a, 1))), a), x);
}

Real FUNCTION(acosh)(Real x) {
  const Real t = x - 1, result = log1p_or_doubled(t + sqrt(mad(t, t, 2 * t)), x);
  return x < 1 ? NAN : result;
}

Real FUNCTION(atanh)(Real x) { return copysign(0.5f * FUNCTION(log1p)(2 * fabs(x) / (1 - fabs(x))), x); }

// An estimate to 20 bits, and one step of Halley's method.
Real FUNCTION(cbrt)(Real x) {
  const Centered parts = center(fabs(x));
  const Real k = round_product(parts.exponent, 1 / (Real)3), rest = mad(k, -3, parts.exponent);
  const Real target = parts.significand * whole_exp2(rest);
  const Real root = HORNER(Real, parts.significand, 0.026541166f, -0.177370638f, 0.506409943f, -0.831391871f,
                           1.05364943f, 0.422161072f) *
                    (rest == 0  ? 1
                     : rest > 0 ? 1.25992105f
                                : 0.793700526f);
  const Real square = root * root;
  const Real result = mad(root, mad(square, -root, target) / mad(square, 2 * root, target), root) * whole_exp2(k);
  return x != 0 && is_finite(x) ? copysign(result, x) : x + x;  // The sum flushes a denormal that compared as zero.
}

// For a >= 0: exp(-a^2) times a slowly varying factor. The square is split so that its larger part is exact.
static Real positive_erfc(Real a) {
  a = at_most(a, BY_WIDTH(10.2f, 27.4));
  const Real high = high_half(a), t = BY_WIDTH(2, 4) / (BY_WIDTH(2, 4) + a);
  const Real factor =
      t *
      POLYNOMIAL(t - 0.5f,
                 (-0.0591243356f, 0.0483483784f, 0.095327802f, -0.103004143f, -0.171867535f, 0.145741045f, 0.558939219f,
                  0.687160969f, 0.510791361f),
                 (0.001439037145864278, -0.003612954845596024, -0.001258873283267253, 0.008140253675485976,
                  0.002848535680914669, -0.013900025781366551, -0.011735730958687626, 0.019237574538650548,
                  0.0386349460741457, -0.003723571042380142, -0.090528739048674, -0.1164934048905159,
                  0.03596276185357947, 0.3911715585658958, 0.8438417061066369, 1.2221042386268732, 1.3920874979322635,
                  1.323406351511171, 1.0817076626263724, 0.7732087022652407, 0.4882743645404412, 0.27399891525012277));
  const Real k = round_product(a * a, -LOG2_E);
  const Real r = mad(high - a, high + a, mad(k, -LN2_LOW, mad(k, -LN2_HIGH, -high * high)));
  return mad(factor, small_expm1(r), factor) * whole_exp2(k + 64) * REAL(0x1p-64);
}

Real FUNCTION(erfc)(Real x) {
  const Real result = positive_erfc(fabs(x));
  return x == 0 ? 1 : x < 0 ? 2 - result : result;
}

#if REAL_BITS == 32
float FUNCTION(erf)(float x) {
  const float a = at_most(fabs(x), 4.0f);
  const float small =
      a * HORNER(float, (a * a), -0.000566015777f, 0.00492479f, -0.0267177075f, 0.112804115f, -0.376123548f, 1.12837911f);
  const float log2_erfc = HORNER(float, a, 0.000267723779f, -0.00424092822f, 0.0314583108f, -0.148651257f,
                                 -0.920765281f, -1.62597489f, -0.000510348997f);
  const float k = round_product(log2_erfc, 1), large = mad(small_exp2(log2_erfc - k), -whole_exp2(k), 1);
  return copysign(a < 1 ? small : large, x);
}
#else
// -expm1(ln erfc(a)). The fit may be loose where erfc is too small to matter.
double FUNCTION(erf)(double x) {
  const double a = at_most(fabs(x), 6.0);
  const Reduced reduced =
      reduce(-a * HORNER(double, a, 1.1799068966540092e-14, -4.75445955727509e-13, 8.720268304988658e-12,
                         -9.54727203264245e-11, 6.810139024191642e-10, -3.1526202138352028e-09, 7.780097609487292e-09,
                         8.379627906277649e-09, -1.7411606568400893e-07, 8.537603189189651e-07, -2.429867534542626e-06,
                         3.5647693846599065e-06, 2.7957846529974425e-06, -2.932347983786153e-05, 6.428997569706369e-05,
                         2.595522382221349e-05, -0.0005901468192175724, 0.0016962105315607907, -0.00020919523058335332,
                         -0.019128446963034663, 0.10277260330005836, 0.6366197723676116, 1.1283791670955126));
  const double power = whole_exp2(reduced.k);
  return copysign(mad(power, small_expm1(reduced.r), power - 1), x);
}
#endif

Real FUNCTION(native_powr)(Real x, Real y) { return FUNCTION(exp2)(y * FUNCTION(log2)(x)); }
