// The math functions against MPFR, within the bounds of the OpenCL C specification.
#include <mpfr.h>

#include <numbers>

#include "tests/api/builtins/evaluate.h"

namespace teracl::test {
namespace {

class Exact {
 public:
  explicit Exact(double value = 0) {
    mpfr_init2(value_, 128);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Exact(const Exact&) = delete;
  Exact& operator=(const Exact&) = delete;
  ~Exact() { mpfr_clear(value_); }
  operator mpfr_ptr() { return value_; }

 private:
  mpfr_t value_;
};

using Operands = std::array<double, 3>;
using Reference = std::function<void(mpfr_ptr, const Operands&)>;

Reference unary(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [=](mpfr_ptr out, const Operands& x) { function(out, Exact(x[0]), MPFR_RNDN); };
}

Reference binary(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [=](mpfr_ptr out, const Operands& x) { function(out, Exact(x[0]), Exact(x[1]), MPFR_RNDN); };
}

Reference with_integer(int (*function)(mpfr_ptr, mpfr_srcptr, long, mpfr_rnd_t)) {
  return [=](mpfr_ptr out, const Operands& x) { function(out, Exact(x[0]), static_cast<long>(x[1]), MPFR_RNDN); };
}

// For results that a double holds exactly.
Reference host(double (*function)(double, double)) {
  return [=](mpfr_ptr out, const Operands& x) { mpfr_set_d(out, function(x[0], x[1]), MPFR_RNDN); };
}

void exact_fma(mpfr_ptr out, const Operands& x) {
  mpfr_set_prec(out, 4400);
  mpfr_fma(out, Exact(x[0]), Exact(x[1]), Exact(x[2]), MPFR_RNDN);
}

// MPFR's own rsqrt(-0) differs from the standard's.
void exact_rsqrt(mpfr_ptr out, const Operands& x) {
  mpfr_sqrt(out, Exact(x[0]), MPFR_RNDN);
  mpfr_ui_div(out, 1, out, MPFR_RNDN);
}

// Some versions of MPFR give 1 for powr(1, NaN), where the standard has NaN.
void exact_powr(mpfr_ptr out, const Operands& x) {
  mpfr_powr(out, Exact(std::isnan(x[1]) ? NAN : x[0]), Exact(x[1]), MPFR_RNDN);
}

void exact_lgamma(mpfr_ptr out, const Operands& x) {
  int sign = 0;
  mpfr_lgamma(out, &sign, Exact(x[0]), MPFR_RNDN);
}

double gamma_sign(double x, double) {
  if (std::isnan(x) || (x <= 0 && x == std::floor(x))) return 0;
  return x > 0 || std::fmod(std::floor(x), 2) == 0 ? 1 : -1;
}

double low_quotient(double x, double y) {
  long quotient = 0;
  Exact remainder;
  mpfr_remquo(remainder, &quotient, Exact(x), Exact(y), MPFR_RNDN);
  return mpfr_nan_p(static_cast<mpfr_ptr>(remainder)) != 0 ? 0 : static_cast<double>(quotient % 128);
}

double frexp_fraction(double x, double) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

double integer_logarithm(double x, double) {
  if (x == 0) return -2000;
  return std::isfinite(x) ? std::logb(x) : 2000;
}

double by_magnitude(double x, double y, bool larger) {
  if (std::fabs(x) > std::fabs(y)) return larger ? x : y;
  if (std::fabs(y) > std::fabs(x)) return larger ? y : x;
  return larger ? std::fmax(x, y) : std::fmin(x, y);
}

struct Function {
  std::string name;
  Reference reference;
  double bound;                // In ULP, for float and double. A half is rounded from a float, so it is held to 1.
  std::string operands = "r";  // A letter each: real or int.
  std::string expression{};    // Where it is more than a plain call.
  bool any_zero = false;       // The standard leaves the sign of a zero result open.
};

const std::vector<Function>& functions() {
  static const std::vector<Function> all = {
      {"acos", unary(mpfr_acos), 4},
      {"acosh", unary(mpfr_acosh), 4},
      {"acospi", unary(mpfr_acospi), 5},
      {"asin", unary(mpfr_asin), 4},
      {"asinh", unary(mpfr_asinh), 4},
      {"asinpi", unary(mpfr_asinpi), 5},
      {"atan", unary(mpfr_atan), 5},
      {"atan2", binary(mpfr_atan2), 6, "rr"},
      {"atan2pi", binary(mpfr_atan2pi), 6, "rr"},
      {"atanh", unary(mpfr_atanh), 5},
      {"atanpi", unary(mpfr_atanpi), 5},
      {"cbrt", unary(mpfr_cbrt), 2},
      {"ceil", unary(mpfr_rint_ceil), 0},
      {"copysign", host([](double x, double y) { return std::copysign(x, y); }), 0, "rr"},
      {"cos", unary(mpfr_cos), 4},
      {"cosh", unary(mpfr_cosh), 4},
      {"cospi", unary(mpfr_cospi), 4},
      {"erf", unary(mpfr_erf), 16},
      {"erfc", unary(mpfr_erfc), 16},
      {"exp", unary(mpfr_exp), 3},
      {"exp10", unary(mpfr_exp10), 3},
      {"exp2", unary(mpfr_exp2), 3},
      {"expm1", unary(mpfr_expm1), 3},
      {"fdim", binary(mpfr_dim), 0.5, "rr"},
      {"floor", unary(mpfr_rint_floor), 0},
      {"fma", exact_fma, 0.5, "rrr"},
      {"fmax", binary(mpfr_max), 0, "rr", "", true},
      {"fmin", binary(mpfr_min), 0, "rr", "", true},
      {"fmod", binary(mpfr_fmod), 0, "rr"},
      {"frexp", host(frexp_fraction), 0, "r", "frexp(a, &n)"},
      {"frexp_exponent", host([](double x, double) { return x != 0 && std::isfinite(x) ? std::logb(x) + 1 : 0; }), 0,
       "r", "(frexp(a, &n), convert_T(n))"},
      {"hypot", binary(mpfr_hypot), 4, "rr"},
      {"ilogb", host(integer_logarithm), 0, "r", "convert_T(clamp(ilogb(a), -2000, 2000))"},
      {"ldexp", with_integer(mpfr_mul_2si), 0.5, "ri"},
      {"lgamma_r", host(gamma_sign), 0, "r", "(lgamma_r(a, &n), convert_T(n))"},
      {"log", unary(mpfr_log), 3},
      {"log10", unary(mpfr_log10), 3},
      {"log1p", unary(mpfr_log1p), 2},
      {"log2", unary(mpfr_log2), 3},
      {"logb", host([](double x, double) { return std::logb(x); }), 0},
      {"maxmag", host([](double x, double y) { return by_magnitude(x, y, true); }), 0, "rr", "", true},
      {"minmag", host([](double x, double y) { return by_magnitude(x, y, false); }), 0, "rr", "", true},
      {"modf", host([](double x, double whole) { return std::modf(x, &whole); }), 0, "r", "modf(a, &t)"},
      {"modf_whole", unary(mpfr_rint_trunc), 0, "r", "(modf(a, &t), t)"},
      {"pow", binary(mpfr_pow), 16, "rr"},
      {"pow_constant", [](mpfr_ptr out, const Operands& x) { mpfr_pow_si(out, Exact(x[0]), 7, MPFR_RNDN); }, 16, "r",
       "pow(a, (T)7)"},
      {"pown", with_integer(mpfr_pow_si), 16, "ri"},
      {"powr", exact_powr, 16, "rr"},
      {"remainder", binary(mpfr_remainder), 0, "rr"},
      {"remquo", host(low_quotient), 0, "rr", "(remquo(a, b, &n), convert_T(n % 128))"},
      {"rint", unary(mpfr_rint_roundeven), 0},
      {"rootn", with_integer(mpfr_rootn_si), 16, "ri"},
      {"round", unary(mpfr_rint_round), 0},
      {"rsqrt", exact_rsqrt, 2},
      {"sin", unary(mpfr_sin), 4},
      {"sincos", unary(mpfr_sin), 4, "r", "sincos(a, &t)"},
      {"sincos_cosine", unary(mpfr_cos), 4, "r", "(sincos(a, &t), t)"},
      {"sinh", unary(mpfr_sinh), 4},
      {"sinpi", unary(mpfr_sinpi), 4},
      {"sqrt", unary(mpfr_sqrt), 3},
      {"tan", unary(mpfr_tan), 5},
      {"tanh", unary(mpfr_tanh), 5},
      {"tanpi", unary(mpfr_tanpi), 6},
      {"tgamma", unary(mpfr_gamma), 16},
      {"trunc", unary(mpfr_rint_trunc), 0},
  };
  return all;
}

double ulp_error(const Scalar& type, double got, mpfr_ptr exact, bool any_zero) {
  if (std::isnan(got) || mpfr_nan_p(exact)) return std::isnan(got) && mpfr_nan_p(exact) ? 0 : INFINITY;
  const double overflow = std::ldexp(1.0, type.max_exponent() - 1);
  const bool same_sign = std::signbit(got) == (mpfr_signbit(exact) != 0);
  if (got == 0 && mpfr_zero_p(exact)) return same_sign || any_zero ? 0 : INFINITY;
  if (mpfr_inf_p(exact)) return std::isinf(got) && same_sign ? 0 : INFINITY;
  const long exponent = mpfr_zero_p(exact) ? LONG_MIN : mpfr_get_exp(exact);
  if (std::isinf(got) && same_sign && exponent > type.max_exponent()) return 0;
  Exact error(std::isinf(got) ? std::copysign(overflow, got) : got);
  if (std::isinf(got)) mpfr_mul_2si(error, error, 1, MPFR_RNDN);
  mpfr_sub(error, error, exact, MPFR_RNDN);
  mpfr_mul_2si(error, error, type.precision() - std::max<long>(exponent, 3 - type.max_exponent()), MPFR_RNDN);
  return std::fabs(mpfr_get_d(error, MPFR_RNDA));
}

class Math : public BuiltinTest {
 protected:
  // The largest error of `expression`, whose operands are described in `where`.
  double worst_error(const Function& function, const Scalar& type, const std::vector<Column>& columns, unsigned lanes,
                     std::string& where) {
    const std::string arguments = std::string("a, b, c").substr(0, 3 * columns.size() - 2);
    const std::string call = function.expression.empty() ? function.name + "(" + arguments + ")" : function.expression;
    const Bits results = evaluate({type, call}, columns, lanes);
    double worst = 0;
    for (std::size_t index = 0; index < results.size(); ++index) {
      Operands operands{};
      for (std::size_t at = 0; at < columns.size(); ++at) operands[at] = columns[at].number(index);
      Exact exact;
      function.reference(exact, operands);
      const double got = type.to_double(results[index]);
      if (got == 0 && flushes(type, mpfr_get_d(exact, MPFR_RNDZ))) continue;
      const double error = ulp_error(type, got, exact, function.any_zero);
      if (error <= worst) continue;
      worst = error;
      where = fmt::format("{} for {} of {:a} gave {:a}", call, type.name, fmt::join(operands, ", "), got);
    }
    return worst;
  }

  void check_all(const Scalar& type, unsigned lanes, std::size_t count) {
    if (!supports(type)) GTEST_SKIP() << "the device has no " << type.name;
    for (const Function& function : functions()) {
      std::vector<Column> columns;
      for (const char kind : function.operands) columns.push_back(kind == 'i' ? exponents(count) : reals(type, count));
      std::string where;
      const double worst = worst_error(function, type, columns, lanes, where);
      EXPECT_LE(worst, type.bits == 16 && function.bound > 0.5 ? 1 : function.bound) << where;
      if (lanes == 1) RecordProperty(function.name, fmt::format("{:.2f}", worst));
    }
  }

  Column exponents(std::size_t count) {
    Column column = integers(kInt, count);
    for (std::uint64_t& value : column.values) {
      if (random_() % 8 != 0) value = kInt.wrap(static_cast<std::int32_t>(value) % (random_() % 2 == 0 ? 12 : 300));
    }
    return column;
  }

  // Plain host arithmetic is precise enough for functions whose bounds are loose.
  void check_near(const std::string& call, double low, double high, double tolerance, double (*reference)(double)) {
    const Column column = uniform(kFloat, 256, low, high);
    const Bits results = evaluate({kFloat, call}, {column});
    for (std::size_t index = 0; index < results.size(); ++index) {
      const double expected = reference(column.number(index));
      ASSERT_NEAR(kFloat.to_double(results[index]), expected, tolerance * std::max(1.0, std::fabs(expected)))
          << call << " of " << column.number(index);
    }
  }
};

TEST_F(Math, FloatsAreWithinTheirBounds) { check_all(kFloat, 1, 2048); }
TEST_F(Math, DoublesAreWithinTheirBounds) { check_all(kDouble, 1, 1024); }
TEST_F(Math, HalvesAreWithinTheirBounds) { check_all(kHalf, 1, 512); }
TEST_F(Math, VectorsWorkLaneByLane) { check_all(kFloat, 3, 192); }

TEST_F(Math, FmaKeepsWhatTheProductRoundsAway) {
  std::vector<Column> columns{uniform(kFloat, 512, -9, 9), uniform(kFloat, 512, -9, 9), {kFloat}};
  for (std::size_t index = 0; index < 512; ++index) {
    columns[2].values.push_back(kFloat.from_double(-columns[0].number(index) * columns[1].number(index)));
  }
  std::string where;
  EXPECT_EQ(worst_error({"fma", exact_fma, 0}, kFloat, columns, 1, where), 0) << where;
}

TEST_F(Math, PowersNearOverflowKeepTheirPrecision) {
  for (const Scalar& type : {kFloat, kDouble}) {
    if (!supports(type)) continue;
    std::vector<Column> columns{uniform(type, 512, 0.6, 1.6), {type}};
    for (std::size_t index = 0; index < 512; ++index) {
      columns[1].values.push_back(type.from_double((type.max_exponent() - 4) / std::log2(columns[0].number(index))));
    }
    std::string where;
    EXPECT_LE(worst_error({"pow", binary(mpfr_pow), 0}, type, columns, 1, where), 16) << where;
  }
}

TEST_F(Math, AnglesOfDenormalDoublesKeepTheirPrecision) {
  if (!supports(kDouble)) GTEST_SKIP() << "the device has no double";
  const std::vector<Column> columns{{kDouble, {1, 2, 3, 5}}, {kDouble, {2, 1, 7, 5}}};
  std::string where;
  EXPECT_LE(worst_error({"atan2", binary(mpfr_atan2), 0}, kDouble, columns, 1, where), 6) << where;
}

// The standard allows 5, but PyOpenCL's tests allow only one place of difference from NumPy.
TEST_F(Math, ArctangentsOfLargeFloatsAreWithinOnePlace) {
  if (on_gpu()) GTEST_SKIP() << "its quotients are less exact";
  std::string where;
  EXPECT_LE(worst_error({"atan", unary(mpfr_atan), 0}, kFloat, {uniform(kFloat, 4096, 2, 10)}, 1, where), 1) << where;
}

// The standard gives lgamma no bound.
TEST_F(Math, LgammaIsClose) {
  std::string where;
  EXPECT_LE(worst_error({"lgamma", exact_lgamma, 0}, kFloat, {uniform(kFloat, 256, 2.5, 1000)}, 1, where), 16) << where;
}

TEST_F(Math, HalfTurnsAreExactAtEachQuarter) {
  const Column x{kFloat, kFloat.from_doubles({0, -0.0, 0.5, -0.5, 1, -1, 1.5, -1000, 1e30})};
  const auto results = evaluate_all({{kFloat, "sinpi(a)"}, {kFloat, "cospi(a)"}}, {x});
  EXPECT_EQ(results[0], kFloat.from_doubles({0, -0.0, 1, -1, 0, -0.0, -1, -0.0, 0}));
  EXPECT_EQ(results[1], kFloat.from_doubles({1, 1, 0, 0, -1, -1, 0, 1, 1}));
}

TEST_F(Math, FractStaysBelowOne) {
  const Column x{kFloat, kFloat.from_doubles({2.75, -0.25, -1e-20, -3, -0.0, INFINITY, -INFINITY})};
  const auto results = evaluate_all({{kFloat, "fract(a, &t)"}, {kFloat, "(fract(a, &t), t)"}}, {x});
  EXPECT_EQ(results[0], kFloat.from_doubles({0.75, 0.75, 0x1.fffffep-1, 0, -0.0, 0, -0.0}));
  EXPECT_EQ(results[1], kFloat.from_doubles({2, -1, -1, -3, -0.0, INFINITY, -INFINITY}));
}

TEST_F(Math, NextafterMatchesTheHost) {
  const std::vector<Column> columns{reals(kFloat, 512), reals(kFloat, 512)};
  const Bits results = evaluate({kFloat, "nextafter(a, b)"}, columns);
  for (std::size_t index = 0; index < results.size(); ++index) {
    const float expected = std::nextafterf(columns[0].number(index), columns[1].number(index));
    ASSERT_TRUE(kFloat.same(results[index], kFloat.from_double(expected))) << columns[0].number(index);
  }
}

TEST_F(Math, ReducedPrecisionFormsAreClose) {
  for (const std::string prefix : {"half_", "native_"}) {
    const auto check = [&](const char* call, double low, double high, double (*reference)(double)) {
      check_near(prefix + call, low, high, 0x1p-10, reference);
    };
    check("sin(a)", -3, 3, [](double x) { return std::sin(x); });
    check("cos(a)", -3, 3, [](double x) { return std::cos(x); });
    check("tan(a)", -1, 1, [](double x) { return std::tan(x); });
    check("exp(a)", -9, 9, [](double x) { return std::exp(x); });
    check("exp2(a)", -9, 9, [](double x) { return std::exp2(x); });
    check("exp10(a)", -9, 9, [](double x) { return std::pow(10, x); });
    check("log(a)", 0.01, 99, [](double x) { return std::log(x); });
    check("log2(a)", 0.01, 99, [](double x) { return std::log2(x); });
    check("log10(a)", 0.01, 99, [](double x) { return std::log10(x); });
    check("powr(a, 2.5f)", 0.01, 99, [](double x) { return std::pow(x, 2.5); });
    check("sqrt(a)", 0.01, 99, [](double x) { return std::sqrt(x); });
    check("rsqrt(a)", 0.01, 99, [](double x) { return 1 / std::sqrt(x); });
    check("recip(a)", 0.01, 99, [](double x) { return 1 / x; });
    check("divide(3.0f, a)", 0.01, 99, [](double x) { return 3 / x; });
  }
}

TEST_F(Math, CommonFunctionsFollowTheirFormulas) {
  const auto check = [&](const std::string& call, double (*reference)(double)) {
    check_near(call, -4, 4, 2e-6, reference);
  };
  check("clamp(a, -1.0f, 2.0f)", [](double x) { return std::clamp(x, -1.0, 2.0); });
  check("min(a, 1.0f) + 2 * max(a, 0.5f)", [](double x) { return std::min(x, 1.0) + 2 * std::max(x, 0.5); });
  check("mix(1.0f, 3.0f, a)", [](double x) { return 1 + 2 * x; });
  check("mad(a, 3.0f, 1.0f)", [](double x) { return 3 * x + 1; });
  check("degrees(a)", [](double x) { return x * 180 / std::numbers::pi; });
  check("radians(a)", [](double x) { return x * std::numbers::pi / 180; });
  check("step(1.0f, a)", [](double x) { return x < 1 ? 0.0 : 1.0; });
  check("sign(a)", [](double x) { return x < 0 ? -1.0 : 1.0; });
  check("smoothstep(-1.0f, 3.0f, a)", [](double x) {
    const double t = std::clamp((x + 1) / 4, 0.0, 1.0);
    return t * t * (3 - 2 * t);
  });
}

TEST_F(Math, GeometricFunctionsFollowTheirFormulas) {
  const auto check = [&](const std::string& call, double (*reference)(double)) {
    check_near(call, -4, 4, 2e-6, reference);
  };
  check("dot((float3)(a, 2, 3), (float3)(a, a, 1))", [](double x) { return x * x + 2 * x + 3; });
  check("dot(cross((float4)(a, 2, 3, 9), (float4)(1, a, 5, 9)), (float4)(0.5f, 0.25f, 0.125f, 1))",
        [](double x) { return (10 - 3 * x) / 2 + (3 - 5 * x) / 4 + (x * x - 2) / 8; });
  check("distance((float2)(a, 1), (float2)(1, 3))", [](double x) { return std::hypot(x - 1, 2); });
  check("fast_distance((float2)(a, 1), (float2)(1, 3))", [](double x) { return std::hypot(x - 1, 2); });
  check("fast_normalize((float2)(a, 2)).x", [](double x) { return x / std::hypot(x, 2); });
  for (const char* scale : {"1.0f", "0x1p100f", "0x1p-100f"}) {
    check(fmt::format("length((float3)(a, 2, 3) * {0}) / {0}", scale), [](double x) { return std::hypot(x, 2, 3); });
    check(fmt::format("normalize((float3)(2, a, 3) * {}).y", scale), [](double x) { return x / std::hypot(x, 2, 3); });
  }
  check("normalize((float2)(a * 0)).x", [](double) { return 0.0; });
  check("normalize((float3)(a, INFINITY, -INFINITY)).z", [](double) { return -std::sqrt(0.5); });
}

}  // namespace
}  // namespace teracl::test
