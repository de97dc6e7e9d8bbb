#pragma once

// The library is OpenCL C without OpenCL's built-ins: Clang's own become LLVM intrinsics.
#include "constants.h"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define OVERLOAD __attribute__((overloadable))
#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

#define fabs __builtin_elementwise_abs
#define floor __builtin_elementwise_floor
#define rint __builtin_elementwise_rint
#define sqrt __builtin_elementwise_sqrt
#define copysign __builtin_elementwise_copysign
#define fma __builtin_elementwise_fma
#define isnan(x) ((x) != (x))
#define rarely(condition) __builtin_expect(!!(condition), 0)

// For reals, these give `x` if it is a NaN.
#define at_least(x, low) ((x) < (low) ? (low) : (x))
#define at_most(x, high) ((x) > (high) ? (high) : (x))
#define clamp(x, low, high) at_most(at_least(x, low), high)

// Only mad() may be fused. Every other operation rounds as written.
#pragma OPENCL FP_CONTRACT OFF
static inline OVERLOAD float mad(float a, float b, float c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}
static inline OVERLOAD double mad(double a, double b, double c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}

// A polynomial in `x`, from its highest coefficient down. Each step waits for the one before, so the higher terms of a
// long one go in two chains, of every other coefficient.
#define HORNER(type, x, ...)                                                                                        \
  ({                                                                                                                \
    const type coefficients[] = {__VA_ARGS__}, variable = (x), square = variable * variable;                        \
    enum { kTerms = sizeof(coefficients) / sizeof(type), kPaired = kTerms < 9 ? 2 : (kTerms - 1) & ~1 };            \
    type upper = coefficients[0], sum = coefficients[1];                                                            \
    _Pragma("unroll") for (int term = 2; term < kPaired; term += 2) {                                               \
      upper = mad(upper, square, coefficients[term]);                                                               \
      sum = mad(sum, square, coefficients[term + 1]);                                                               \
    }                                                                                                               \
    sum = mad(upper, variable, sum);                                                                                \
    _Pragma("unroll") for (int term = kPaired; term < kTerms; ++term) sum = mad(sum, variable, coefficients[term]); \
    sum;                                                                                                            \
  })
