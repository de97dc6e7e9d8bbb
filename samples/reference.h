#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// Inputs for the samples, and their results by plain host code.
namespace teracl::samples {

// The same seed gives the same values. Floats and doubles are from 0 to 1.
[[nodiscard]] std::vector<std::uint32_t> random_words(std::size_t count, unsigned seed);
[[nodiscard]] std::vector<std::uint8_t> random_bytes(std::size_t count, unsigned seed);
[[nodiscard]] std::vector<float> random_floats(std::size_t count, unsigned seed);
[[nodiscard]] std::vector<double> random_doubles(std::size_t count, unsigned seed);

[[nodiscard]] std::vector<float> add(const std::vector<float>& a, const std::vector<float>& b);
[[nodiscard]] std::vector<float> multiply(const std::vector<float>& a, const std::vector<float>& b, std::size_t side);

// How far two sums of `terms` positive products can lie apart, relative to their size, whatever their order.
[[nodiscard]] constexpr double sum_tolerance(std::size_t terms) { return static_cast<double>(terms + 1) * 0x1p-23; }
[[nodiscard]] constexpr double double_sum_tolerance(std::size_t terms) { return sum_tolerance(terms) * 0x1p-29; }

// A picture of the whole Mandelbrot set.
struct View {
  explicit View(int columns)
      : width(columns), height((columns * 3 + 3) / 4), pitch(3.2F / static_cast<float>(columns)) {}
  int width;
  int height;
  float pitch;
  float left = -2.25F;
  float top = -1.2F;
  std::uint32_t limit = 256;
};
[[nodiscard]] std::vector<std::uint32_t> escape_counts(const View& view);

// Throws std::runtime_error, naming the first value that is further from the expected one than `tolerance` times the
// larger of that value and `floor`.
template <typename T>
void compare(const std::vector<T>& actual, const std::vector<T>& expected, double tolerance = 0, double floor = 0);

}  // namespace teracl::samples
