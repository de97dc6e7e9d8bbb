// sin, cos, tan and their pi forms. The only branch is to the reduction of very large arguments.
#include "real.h"

ulong __clc_mul_hi_i64(ulong a, ulong b, int is_signed);

#define HALF_PI BY_WIDTH(0x1.921fb6p+0f, 0x1.921fb54442d18p+0)
#define HALF_PI_LOW BY_WIDTH(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)

// x = n * pi / 2 + r. Only the two lowest bits of n are kept.
typedef struct {
  Bits n;
  Real r;
} Angle;

// Which n a function wants: sin and cos then need only the polynomial of sin, up to pi / 2.
enum Parity { kEven, kOdd, kNearest };

#ifdef UNFUSED
#define LARGE BY_WIDTH(0x1p14f, 0x1p23)

// All parts but the last are short enough for their products with n to be exact.
static Real subtract_quadrants(Real x, Real n) {
  x = mad(n, BY_WIDTH(-0x1.92p+0f, -0x1.921fb548p+0), x);
  x = mad(n, BY_WIDTH(-0x1.fb8p-12f, 0x1.de973dc8p-31), x);
  x = mad(n, BY_WIDTH(0x1.5ep-23f, 0x1.9d9cceb8p-62), x);
  return x - mad(n, BY_WIDTH(0x1.0b8p-34f, -0x1.1fc8f8c8p-93), n * BY_WIDTH(-0x1.cf72cep-45f, -0x1.dadfb63eeeb3p-124));
}
#else
#define LARGE BY_WIDTH(0x1p17f, 0x1p40)

static Real subtract_quadrants(Real x, Real n) {
  return fma(n, BY_WIDTH(0x1.ee59dap-50f, 0x1.f1976b7ed8fbcp-110), fma(n, -HALF_PI_LOW, fma(n, -HALF_PI, x)));
}
#endif

static Angle reduce_moderate(Real x, enum Parity parity) {
  if (parity == kNearest) {
    const Real rounded = mad(x, 2 / PI, ROUNDER);
    return (Angle){as_bits(rounded), subtract_quadrants(x, rounded - ROUNDER)};
  }
  // Adding twice the usual constant rounds to an even number.
  const Real rounded = parity == kEven ? mad(x, 2 / PI, 2 * ROUNDER) : mad(x, 2 / PI, -1) + 2 * ROUNDER;
  const Real even = rounded - 2 * ROUNDER;
  return (Angle){as_bits(rounded) << 1 | parity, subtract_quadrants(x, parity == kEven ? even : even + 1)};
}

// A word of zeros, and then the bits of 1 / (2 pi).
#if REAL_BITS == 32
static constant Word kTurnsPerRadian[] = {0,          0x28be60db, 0x9391054a, 0x7f09d5f4,
                                          0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea};
static Word high_product(Word a, Word b) { return (ulong)a * b >> 32; }
#else
static constant Word kTurnsPerRadian[] = {0,
                                          0x28be60db9391054a,
                                          0x7f09d5f47d4d3770,
                                          0x36d8a5664f10e410,
                                          0x7f9458eaf7aef158,
                                          0x6dc91b8e909374b8,
                                          0x01924bba82746487,
                                          0x3f877ac72c4a69cf,
                                          0xba208d7d4baed121,
                                          0x3a671c09ad17df90,
                                          0x4e64758e60d4ce7d,
                                          0x272117e2ef7e4a0e,
                                          0xc7fe25fff7816603,
                                          0xfbcbc462d6829b47,
                                          0xdb4d9fb3c9f2c26d,
                                          0xd3d18fd9a797fa8b,
                                          0x5d49eeb1faf97c5e,
                                          0xcf41ce7de294a4ba,
                                          0x9afed7ec47e35742,
                                          0x1580cc11bf1edaea};
static Word high_product(Word a, Word b) { return __clc_mul_hi_i64(a, b, false); }
#endif

static Word turn_bits(uint index, uint shift) {
  return kTurnsPerRadian[index] << shift | kTurnsPerRadian[index + 1] >> 1 >> (REAL_BITS - 1 - shift);
}

// Payne and Hanek's method: multiply the significand by just the bits that give the fraction of a turn.
static Angle reduce_large(Real x, enum Parity parity) {
  const Word implicit_one = (Word)1 << kFractionBits;
  const Word significand = (as_bits(x) & (implicit_one - 1)) | implicit_one;
  const uint position = (uint)(as_bits(x) >> kFractionBits) - kBias - kFractionBits + REAL_BITS;
  const uint index = position / REAL_BITS, shift = position % REAL_BITS;
  const Word middle = turn_bits(index + 1, shift);
  const Word carried = high_product(significand, turn_bits(index + 2, shift));
  const Word low = significand * middle + carried;
  const Word high = significand * turn_bits(index, shift) + high_product(significand, middle) + (low < carried);

  // The top two bits count quadrants. What follows them is made positive and converted in two pieces.
  const Word negative = (Bits)(high << 2) >> (REAL_BITS - 1);
  const Word upper = (high << 2 | low >> (REAL_BITS - 2)) ^ negative, lower = low << 2 ^ negative;
  const int precision = kFractionBits + 1;
  const Real first = (Bits)(upper >> (REAL_BITS - precision));
  const Real second = (Bits)((upper << precision | lower >> (REAL_BITS - precision)) >> 1);
  const Real unit = power_of_two(-precision);
  const Real small = mad(second, HALF_PI * unit * power_of_two(1 - REAL_BITS), first * (HALF_PI_LOW * unit));
  Angle angle = {(high >> (REAL_BITS - 2)) - negative, flip_sign(mad(first, HALF_PI * unit, small), negative)};
  if (parity != kNearest && (angle.n & 1) != parity) {
    angle = (Angle){angle.n + (negative | 1), flip_sign(fabs(angle.r) - HALF_PI_LOW - HALF_PI, negative)};
  }
  return (Angle){angle.n, is_finite(x) ? angle.r : NAN};
}

// For x >= 0. A relaxed function loses precision on large arguments.
static Angle reduce(Real x, enum Parity parity, bool relaxed) {
  Angle angle = reduce_moderate(x, parity);
  if (!relaxed && rarely(x >= LARGE)) angle = reduce_large(x, parity);
  return angle;
}

static Bits second_bit_as_sign(Bits n) { return n << (REAL_BITS - 2); }

static Real sin_to_half_pi(Real r) {
  const Real z = r * r;
  return mad(r * z,
             POLYNOMIAL(z, (2.60398133e-06f, -0.000198088295f, 0.00833305623f, -0.166666597f),
                        (2.720090893787585e-15, -7.642890068641483e-13, 1.6058935872081037e-10, -2.5052106797890556e-08,
                         2.75573192103351e-06, -0.0001984126984120464, 0.008333333333333182, -0.16666666666666666)),
             r);
}

// Rounding may take the polynomial past 1, which a caller's acos or sqrt(1 - s * s) would not forgive.
static Real bounded_sin(Real r, Bits sign) {
  return flip_sign(at_most(sin_to_half_pi(fabs(r)), (Real)1), sign ^ as_bits(r));
}

static Real sine(Real x, bool relaxed) {
  const Angle angle = reduce(fabs(x), kEven, relaxed);
  return bounded_sin(angle.r, second_bit_as_sign(angle.n) ^ as_bits(x));
}

static Real cosine(Real x, bool relaxed) {
  const Angle angle = reduce(fabs(x), kOdd, relaxed);
  return fabs(x) < BY_WIDTH(0x1p-12f, 0x1p-27) ? 1 : bounded_sin(angle.r, ~second_bit_as_sign(angle.n));
}

// The angle is that of |x|.
static Real tangent(Angle angle, Real x) {
  const Real r = angle.r, z = r * r;
  const Real tail = POLYNOMIAL(
      z, (0.00464365771f, -0.000457133487f, 0.0112710986f, 0.0211124681f, 0.054093197f, 0.133323655f, 0.333333582f),
      (1.0839195300498634e-05, -2.903176321909172e-05, 5.841739645175378e-05, -3.757073050620249e-05,
       7.684188656794126e-05, 7.817019171720111e-05, 0.00024590162589252414, 0.0005882480431521332,
       0.0014561719541859126, 0.003592082659110403, 0.008863239711465033, 0.021869488285820558, 0.05396825397716412,
       0.13333333333317274, 0.33333333333333437));
  const Real t = mad(r * z, tail, r), inverse = -1 / t;
  return flip_sign((angle.n & 1) != 0 ? inverse : t, as_bits(x));
}

static Real2 sine_and_cosine(Angle angle, Real x) {
  const Real r = angle.r, z = r * r;
  const Real s = mad(r * z,
                     POLYNOMIAL(z, (-0.000195043176f, 0.008332083f, -0.166666538f),
                                (1.5890307616537195e-10, -2.5050647779629034e-08, 2.7557312999592177e-06,
                                 -0.0001984126982785539, 0.00833333333332004, -0.16666666666666624)),
                     r);
  const Real c = POLYNOMIAL(z, (2.43739742e-05f, -0.001388659f, 0.0416666195f, -0.5f, 1),
                            (-1.1349849174907287e-11, 2.0875514328340182e-09, -2.7557312599071957e-07,
                             2.480158728217162e-05, -0.0013888888888858454, 0.04166666666666644, -0.5, 1));
  const bool swapped = (angle.n & 1) != 0;
  return (Real2)(flip_sign(swapped ? c : s, second_bit_as_sign(angle.n) ^ as_bits(x)),
                 flip_sign(swapped ? s : c, second_bit_as_sign(angle.n + 1)));
}

Real VARIANT(sin)(Real x) { return sine(x, false); }
Real VARIANT(cos)(Real x) { return cosine(x, false); }
Real VARIANT(tan)(Real x) { return tangent(reduce(fabs(x), kNearest, false), x); }
Real VARIANT(native_sin)(Real x) { return sine(x, true); }
Real VARIANT(native_cos)(Real x) { return cosine(x, true); }
Real VARIANT(native_tan)(Real x) { return tangent(reduce(fabs(x), kNearest, true), x); }
Real2 VARIANT(sincos)(Real x) { return sine_and_cosine(reduce(fabs(x), kNearest, false), x); }

#ifndef UNFUSED
// x less an even number: from -1 to 1, and exact.
static Real within_a_turn(Real x) { return x - 2 * rint(0.5f * x); }

// The angle of |x| * pi. Only the last step rounds.
static Angle reduce_half_turns(Real x) {
  const Real a = within_a_turn(fabs(x));
  const Real rounded = mad(a, 2, ROUNDER);
  return (Angle){as_bits(rounded), mad(rounded - ROUNDER, -REAL(0.5), a) * PI};
}

// For |r| <= 1/2. The polynomial alone may fall short of 1 at the ends.
static Real sin_of_half_turns(Real r) { return fabs(r) == 0.5f ? 2 * r : bounded_sin(r * PI, 0); }

Real FUNCTION(sinpi)(Real x) {
  const Real turn = within_a_turn(x), a = fabs(turn), folded = at_most(a, 1 - a);
  return flip_sign(sin_of_half_turns(folded), as_bits(folded == 0 ? x : turn));
}

Real FUNCTION(cospi)(Real x) { return sin_of_half_turns(0.5f - fabs(within_a_turn(x))); }

// Quadrants 0 to 3 start at +0, +infinity, -0 and -infinity.
Real FUNCTION(tanpi)(Real x) {
  const Angle angle = reduce_half_turns(x);
  return tangent((Angle){angle.n, angle.r == 0 ? flip_sign(0, second_bit_as_sign(angle.n + 1)) : angle.r}, x);
}
#endif
