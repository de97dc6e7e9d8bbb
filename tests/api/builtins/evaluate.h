#pragma once

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <random>

#include "tests/api/builtins/scalar.h"
#include "tests/api/fixture.h"

namespace teracl::test {

// The values of one operand.
struct Column {
  Scalar type;
  Bits values{};

  [[nodiscard]] double number(std::size_t index) const { return type.to_double(values[index]); }
  [[nodiscard]] std::vector<std::uint8_t> bytes() const;
  [[nodiscard]] static Column from_bytes(const Scalar& type, std::span<const std::uint8_t> packed);
};

// OpenCL C over the operands a, b and c. T is its own type, also in as_T and convert_T, and # the number of lanes. It
// may use the variables t, a T, and n, an int of as many lanes.
struct Expression {
  Scalar type;
  std::string text;
};

class BuiltinTest : public ApiTest {
 protected:
  // Each expression's value for each row of the columns, computed `lanes` rows to a vector.
  std::vector<Bits> evaluate_all(const std::vector<Expression>& expressions, const std::vector<Column>& columns,
                                 unsigned lanes = 1);
  Bits evaluate(const Expression& expression, const std::vector<Column>& columns, unsigned lanes = 1) {
    return evaluate_all({expression}, columns, lanes)[0];
  }

  // Launches kernel `k` of an OpenCL C 3.0 source. A vector is passed as a buffer, and read back afterwards.
  template <typename... Arguments>
  void execute(const std::string& source, const Range& range, Arguments&&... arguments) {
    std::apply(
        [&](const auto&... passed) {
          launch(cached_kernel(source), range, passed...);
          (read_back(arguments, passed), ...);
        },
        std::tuple{pass(arguments)...});
  }

  template <typename T>
  [[nodiscard]] T device_value(cl_device_info name) const {
    return query<T>(clGetDeviceInfo, device_, name);
  }
  [[nodiscard]] bool supports(const Scalar& type) const;
  // Whether the device may replace `value` by zero.
  [[nodiscard]] bool flushes(const Scalar& type, double value) const;

  // Seeded values that favour the edges of each type. `reals` leaves out those that the device flushes.
  Column integers(const Scalar& type, std::size_t count);
  Column reals(const Scalar& type, std::size_t count);
  Column uniform(const Scalar& type, std::size_t count, double low, double high);

  std::mt19937_64 random_{20260101};

 private:
  cl_kernel cached_kernel(const std::string& source);

  template <typename T>
  Buffer pass(const std::vector<T>& values) const {
    return buffer(values);
  }
  template <typename Handle>
  static Handle* pass(Handle* handle) {
    return handle;
  }
  template <typename T>
  void read_back(std::vector<T>& values, const Buffer& passed) const {
    values = read<T>(passed);
  }
  static void read_back(const void* /*handle*/, const void* /*passed*/) {}

  std::map<std::string, Kernel> kernels_;
};

}  // namespace teracl::test
