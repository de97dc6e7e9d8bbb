#include "tests/api/builtins/evaluate.h"

#include <cstring>
#include <numbers>

namespace teracl::test {
namespace {

std::string replace_all(std::string text, std::string_view from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// Each expression has `stride` bytes of the output.
std::string kernel_source(const std::vector<Expression>& expressions, const std::vector<Column>& columns,
                          unsigned lanes, std::size_t stride) {
  std::string source = R"(
    #ifdef cl_khr_fp16
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #endif
    #define vload(i, p) (p)[i]
    #define vstore(x, i, p) (p)[i] = (x)
    kernel void k(global char* out, global char* in) { size_t i = get_global_id(0); )";
  std::string body;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    body +=
        fmt::format("{0}# {1} = vload#(i, (global {0}*)(in + {2}));\n", columns[at].type.name, "abc"[at], at * stride);
  }
  for (std::size_t at = 0; at < expressions.size(); ++at) {
    const auto& [type, text] = expressions[at];
    body += fmt::format("{{ typedef {0}# T; T t; int# n; vstore#((T)({1}), i, (global {0}*)(out + {2})); }}\n",
                        type.name, replace_all(text, "_T(", fmt::format("_{}#(", type.name)), at * stride);
  }
  return source + replace_all(body, "#", lanes == 1 ? "" : std::to_string(lanes)) + "}";
}

}  // namespace

std::vector<std::uint8_t> Column::bytes() const {
  std::vector<std::uint8_t> packed(values.size() * type.bits / 8);
  for (std::size_t at = 0; at < values.size(); ++at)
    std::memcpy(&packed[at * type.bits / 8], &values[at], type.bits / 8);
  return packed;
}

Column Column::from_bytes(const Scalar& type, std::span<const std::uint8_t> packed) {
  Bits values(packed.size() * 8 / type.bits);
  for (std::size_t at = 0; at < values.size(); ++at)
    std::memcpy(&values[at], &packed[at * type.bits / 8], type.bits / 8);
  return {type, values};
}

std::vector<Bits> BuiltinTest::evaluate_all(const std::vector<Expression>& expressions,
                                            const std::vector<Column>& columns, unsigned lanes) {
  const std::size_t count = columns[0].values.size();
  const std::size_t stride = count * sizeof(std::uint64_t);
  std::vector<std::uint8_t> in(columns.size() * stride);
  for (std::size_t at = 0; at < columns.size(); ++at) std::ranges::copy(columns[at].bytes(), &in[at * stride]);
  std::vector<std::uint8_t> out(expressions.size() * stride, 0xa5);
  execute(kernel_source(expressions, columns, lanes, stride), {{count / lanes}}, out, in);
  std::vector<Bits> results;
  for (const Expression& expression : expressions) {
    const auto bytes = std::span(out).subspan(results.size() * stride, count * expression.type.bits / 8);
    results.push_back(Column::from_bytes(expression.type, bytes).values);
  }
  return results;
}

cl_kernel BuiltinTest::cached_kernel(const std::string& source) {
  Kernel& built = kernels_[source];
  if (built.get() == nullptr) built = kernel(source, "-cl-std=CL3.0");
  return built;
}

bool BuiltinTest::supports(const Scalar& type) const {
  return !type.is_real || type.bits == 32 || has_extension(fmt::format("cl_khr_fp{}", type.bits));
}

bool BuiltinTest::flushes(const Scalar& type, double value) const {
  if (!type.is_real || !(std::fabs(value) < std::ldexp(1.0, 2 - type.max_exponent()))) return false;
  const cl_device_info config = type.bits == 16   ? CL_DEVICE_HALF_FP_CONFIG
                                : type.bits == 32 ? CL_DEVICE_SINGLE_FP_CONFIG
                                                  : CL_DEVICE_DOUBLE_FP_CONFIG;
  return (device_value<cl_device_fp_config>(config) & CL_FP_DENORM) == 0;
}

Column BuiltinTest::integers(const Scalar& type, std::size_t count) {
  Column column{type};
  while (column.values.size() < count) {
    const Wide power = Wide{1} << random_() % (type.bits + 1);
    const Wide magnitude = random_() % 2 == 0 ? power + random_() % 3 - 1 : random_() % power;
    const Wide value = random_() % 3 == 0 ? Wide{random_()} : random_() % 3 == 0 ? -magnitude : magnitude;
    column.values.push_back(type.wrap(value));
  }
  return column;
}

Column BuiltinTest::uniform(const Scalar& type, std::size_t count, double low, double high) {
  Column column{type};
  std::uniform_real_distribution distribution(low, high);
  while (column.values.size() < count) column.values.push_back(type.from_double(distribution(random_)));
  return column;
}

Column BuiltinTest::reals(const Scalar& type, std::size_t count) {
  const double largest = type.to_double(type.from_double(INFINITY) - 1);
  const double smallest = std::ldexp(1.0, 2 - type.max_exponent());
  const std::array<double, 12> landmarks{0, 0, 0.5, 1, 1.5, 2, 3, INFINITY, NAN, largest, smallest, type.to_double(1)};
  std::uniform_real_distribution unit(0.0, 1.0);
  const auto magnitude = [&]() -> double {
    switch (random_() % 10) {
      case 0:
      case 1: return landmarks[random_() % landmarks.size()];
      case 2:
      case 3: return type.to_double(type.wrap(random_()));
      case 4: return unit(random_);
      case 5: return 12 * unit(random_);
      case 6: return 1.2 * type.max_exponent() * unit(random_);
      case 7: return std::ldexp(1 + unit(random_), static_cast<int>(random_() % 100) - 32);
      case 8:
        return std::ldexp(1.0, random_() % 66) *
               (1 + std::ldexp(unit(random_) - 0.5, -static_cast<int>(random_() % 30)));
      default: return std::numbers::pi / 2 * static_cast<double>(random_() >> (24 + random_() % 40));
    }
  };
  Column column{type};
  while (column.values.size() < count) {
    const std::uint64_t bits = type.from_double(random_() % 3 == 0 ? -magnitude() : magnitude());
    const double value = type.to_double(bits);
    if (value == 0 || !flushes(type, value)) column.values.push_back(bits);
  }
  return column;
}

}  // namespace teracl::test
