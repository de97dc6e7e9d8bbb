// One built-in function at a time, in float and in double, over operands that stay in the cache.
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "bench/job.h"

namespace teracl::bench {
namespace {

using Real = long double;
constexpr Real kPi = std::numbers::pi_v<Real>;

struct Function {
  const char* name;
  const char* operands;  // Of x and y, which both lie from `low` to `high`.
  Real (*reference)(Real x, Real y);
  double ulps;  // OpenCL's bound. It has none for lgamma.
  double low;
  double high;
};

#define UNARY(name, ...) {#name, "x", [](Real x, Real) { return std::name(x); }, __VA_ARGS__}
#define BINARY(name, ...) {#name, "x, y", [](Real x, Real y) { return std::name(x, y); }, __VA_ARGS__}

constexpr auto kFunctions = std::to_array<Function>({
    UNARY(acos, 4, -1, 1),
    UNARY(acosh, 4, 1, 100),
    UNARY(asin, 4, -1, 1),
    UNARY(asinh, 4, -50, 50),
    UNARY(atan, 5, -10, 10),
    BINARY(atan2, 6, -10, 10),
    UNARY(atanh, 5, -0.99, 0.99),
    UNARY(cbrt, 2, -100, 100),
    UNARY(ceil, 0, -100, 100),
    UNARY(cos, 4, -20, 20),
    UNARY(cosh, 4, -10, 10),
    UNARY(erf, 16, -4, 4),
    UNARY(erfc, 16, -4, 4),
    UNARY(exp, 3, -20, 20),
    UNARY(exp2, 3, -20, 20),
    UNARY(expm1, 3, -5, 5),
    BINARY(fdim, 0, -10, 10),
    UNARY(floor, 0, -100, 100),
    BINARY(fmax, 0, -10, 10),
    BINARY(fmod, 0, 0.5, 100),
    BINARY(hypot, 4, -100, 100),
    UNARY(lgamma, 16, 3, 30),
    UNARY(log, 3, 0.01, 100),
    UNARY(log10, 3, 0.01, 100),
    UNARY(log1p, 2, -0.9, 10),
    UNARY(log2, 3, 0.01, 100),
    UNARY(logb, 0, 0.01, 100),
    BINARY(pow, 16, 0.1, 10),
    BINARY(remainder, 0, 0.5, 100),
    UNARY(rint, 0, -100, 100),
    UNARY(round, 0, -100, 100),
    UNARY(sin, 4, -20, 20),
    UNARY(sinh, 4, -10, 10),
    UNARY(sqrt, 3, 0, 100),
    UNARY(tan, 5, -20, 20),
    UNARY(tanh, 5, -5, 5),
    UNARY(tgamma, 16, 0.1, 20),
    UNARY(trunc, 0, -100, 100),
    {"acospi", "x", [](Real x, Real) { return std::acos(x) / kPi; }, 5, -1, 1},
    {"asinpi", "x", [](Real x, Real) { return std::asin(x) / kPi; }, 5, -1, 1},
    {"atan2pi", "x, y", [](Real x, Real y) { return std::atan2(x, y) / kPi; }, 6, -10, 10},
    {"atanpi", "x", [](Real x, Real) { return std::atan(x) / kPi; }, 5, -10, 10},
    {"cospi", "x", [](Real x, Real) { return std::cos(kPi * x); }, 4, -0.49, 0.49},
    {"exp10", "x", [](Real x, Real) { return std::exp(x * std::numbers::ln10_v<Real>); }, 3, -10, 10},
    {"ldexp", "x, (int)y", [](Real x, Real y) { return std::ldexp(x, static_cast<int>(y)); }, 0, -20, 20},
    {"pown", "x, (int)y", [](Real x, Real y) { return std::pow(x, std::trunc(y)); }, 16, 0.1, 10},
    {"powr", "x, y", [](Real x, Real y) { return std::pow(x, y); }, 16, 0.1, 10},
    {"rootn", "x, (int)y", [](Real x, Real y) { return std::pow(x, 1 / std::trunc(y)); }, 16, 1, 10},
    {"rsqrt", "x", [](Real x, Real) { return 1 / std::sqrt(x); }, 2, 0.01, 100},
    {"sinpi", "x", [](Real x, Real) { return std::sin(kPi * x); }, 4, -0.99, 0.99},
    {"tanpi", "x", [](Real x, Real) { return std::tan(kPi * x); }, 6, -0.49, 0.49},
});

#undef UNARY
#undef BINARY

template <typename T>
void describe(Job& job, const Function& function) {
  const std::size_t count = job.pick(1024, 8192, 32768);
  const auto operands = [&](unsigned seed) {
    std::vector<T> values;
    for (const double unit : random_doubles(count, seed))
      values.push_back(std::lerp(function.low, function.high, unit));
    return values;
  };
  const std::vector<T> x = operands(1);
  const std::vector<T> y = operands(2);
  std::vector<T> results(count);
  for (std::size_t i = 0; i < count; ++i) results[i] = function.reference(x[i], y[i]);
  // The expected value is itself rounded, and fdim's twice.
  const double tolerance = (function.ulps + 1) * std::numeric_limits<T>::epsilon();
  job.launch("apply", {count}, {256}, job.input(x), job.input(y), job.output(results, tolerance));
}

template <typename T>
std::vector<Workload> workloads(const std::string& type, Need need) {
  std::vector<Workload> list;
  list.reserve(kFunctions.size());
  for (const Function& function : kFunctions) {
    list.push_back({.name = function.name + ("." + type),
                    .describe = [&function](Job& job) { describe<T>(job, function); },
                    .need = need,
                    .source = "typedef " + type + R"( T;
                      kernel void apply(global const T* xs, global const T* ys, global T* out) {
                        const size_t i = get_global_id(0);
                        const T x = xs[i], y = ys[i];
                        out[i] = )" +
                              function.name + "(" + function.operands + "); }"});
  }
  return list;
}

}  // namespace

std::vector<Workload> float_function_workloads() { return workloads<float>("float", Need::Nothing); }
std::vector<Workload> double_function_workloads() { return workloads<double>("double", Need::Doubles); }

}  // namespace teracl::bench
