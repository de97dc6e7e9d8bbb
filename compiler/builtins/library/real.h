#pragma once

// For files that are compiled with REAL_BITS as 32 and as 64. Those that use fma() are compiled again with UNFUSED, for
// devices that lack the instruction. Polynomials are minimax fits.
#include "library.h"

#if REAL_BITS == 32
typedef float Real;
typedef float2 Real2;
typedef float4 Real4;
typedef int Bits;
typedef uint Word;
#define as_real as_float
#define as_bits as_int
#define BY_WIDTH(narrow, wide) narrow
#else
typedef double Real;
typedef double2 Real2;
typedef double4 Real4;
typedef long Bits;
typedef ulong Word;
#define as_real as_double
#define as_bits as_long
#define BY_WIDTH(narrow, wide) wide
#endif

#define FUNCTION(name) PASTE(__clc_##name##_f, REAL_BITS)
#ifdef UNFUSED
#define VARIANT(name) PASTE(FUNCTION(name), _unfused)
#else
#define VARIANT(name) FUNCTION(name)
#endif

#define REAL(literal) BY_WIDTH(literal##f, literal)
#define POLYNOMIAL(x, narrow, wide) HORNER(Real, x, BY_WIDTH(UNPACK narrow, UNPACK wide))
#define UNPACK(...) __VA_ARGS__

#define PI REAL(3.141592653589793)
#define LOG2_E REAL(1.4426950408889634)

enum { kFractionBits = BY_WIDTH(23, 52), kBias = BY_WIDTH(127, 1023) };

// For an exponent in the normal range.
static inline Real power_of_two(int exponent) { return as_real((Bits)(exponent + kBias) << kFractionBits); }

static inline bool is_finite(Real x) { return fabs(x) < (Real)INFINITY; }

// Adding this rounds a number to an integer, which is then in the low bits of the sum.
#define ROUNDER BY_WIDTH(0x1.8p23f, 0x1.8p52)

static inline Real round_product(Real x, Real factor) { return mad(x, factor, ROUNDER) - ROUNDER; }

// For a whole number in the normal range.
static inline Real whole_exp2(Real k) { return as_real(as_bits(k + (ROUNDER + kBias)) << kFractionBits); }

// x * 2^k for a whole k of up to twice the normal range.
static inline Real scale(Real x, Real k) {
  const Real first = round_product(k, 0.5f);
  return x * whole_exp2(first) * whole_exp2(k - first);
}

// Enough to overflow, and to underflow to zero.
#define EXP2_LIMIT ((Real)(kBias + kFractionBits + 10))

// For |r| <= 1/2.
static inline Real small_exp2(Real r) {
  return POLYNOMIAL(r, (0.000154777677f, 0.00134016119f, 0.0096179992f, 0.0555032454f, 0.240226507f, 0.693147182f, 1),
                    (4.45762693765738e-10, 7.074241488974543e-09, 1.0178044840997091e-07, 1.321543270500592e-06,
                     1.525273387149683e-05, 0.00015403530462062024, 0.0013333558146374866, 0.009618129107590419,
                     0.05550410866482176, 0.2402265069591014, 0.6931471805599453, 1));
}

// As frexp gives them.
typedef struct {
  Real fraction;
  int exponent;
} Parts;

static inline Parts split(Real x) {
  const int boost = fabs(x) < power_of_two(1 - kBias) ? kFractionBits : 0;
  const Real normal = x * power_of_two(boost);
  const Bits field = as_bits(normal) & as_bits((Real)INFINITY);
  if (normal == 0 || !is_finite(x)) return (Parts){normal, 0};
  return (Parts){as_real(as_bits(normal) - field + as_bits((Real)0.5f)),
                 (int)(field >> kFractionBits) - (kBias - 1) - boost};
}

// x = significand * 2^exponent, with the significand between 1/sqrt(2) and sqrt(2).
typedef struct {
  Real significand;
  Real exponent;
} Centered;

// For a positive normal number.
static inline Centered center_normal(Real x) {
  const Bits lowest = as_bits(REAL(0.7071067811865476));
  const Word moved = as_bits(x) + (as_bits((Real)1) - lowest);
  const Real exponent = as_real((moved >> kFractionBits) + as_bits(ROUNDER)) - (ROUNDER + kBias);
  return (Centered){as_real((moved & (((Word)1 << kFractionBits) - 1)) + lowest), exponent};
}

static inline Centered center(Real x) {
  const bool is_tiny = x < power_of_two(1 - kBias);
  const Centered parts = center_normal(is_tiny ? x * power_of_two(kFractionBits) : x);
  return (Centered){parts.significand, is_tiny ? parts.exponent - kFractionBits : parts.exponent};
}

// The upper half of the significand, whose product with another such half is exact.
static inline Real high_half(Real x) { return as_real(as_bits(x) & -((Bits)1 << BY_WIDTH(12, 27))); }

static inline Real flip_sign(Real x, Bits sign_source) {
  return as_real(as_bits(x) ^ (sign_source & as_bits(-(Real)0)));
}

static inline bool is_whole(Real x) { return rint(x) == x; }
static inline bool is_odd(Real x) { return is_whole(x) && !is_whole(x * 0.5f); }
