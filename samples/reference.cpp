#include "samples/reference.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>
#include <stdexcept>

namespace teracl::samples {

std::vector<std::uint32_t> random_words(std::size_t count, unsigned seed) {
  std::vector<std::uint32_t> words(count);
  std::ranges::generate(words, std::mt19937(seed));
  return words;
}

std::vector<std::uint8_t> random_bytes(std::size_t count, unsigned seed) {
  const std::vector<std::uint32_t> words = random_words(count, seed);
  return {words.begin(), words.end()};
}

std::vector<float> random_floats(std::size_t count, unsigned seed) {
  std::vector<float> values(count);
  std::ranges::transform(random_words(count, seed), values.begin(),
                         [](std::uint32_t word) { return static_cast<float>(word >> 8) * 0x1p-24F; });
  return values;
}

std::vector<double> random_doubles(std::size_t count, unsigned seed) {
  std::vector<double> values(count);
  std::ranges::generate(
      values, [random = std::mt19937_64(seed)]() mutable { return static_cast<double>(random() >> 11) * 0x1p-53; });
  return values;
}

std::vector<float> add(const std::vector<float>& a, const std::vector<float>& b) {
  std::vector<float> sum(a.size());
  std::ranges::transform(a, b, sum.begin(), std::plus());
  return sum;
}

std::vector<float> multiply(const std::vector<float>& a, const std::vector<float>& b, std::size_t side) {
  std::vector<float> c(side * side);
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t k = 0; k < side; ++k) {
      const float factor = a[row * side + k];
      for (std::size_t column = 0; column < side; ++column) c[row * side + column] += factor * b[k * side + column];
    }
  }
  return c;
}

std::vector<std::uint32_t> escape_counts(const View& view) {
  std::vector<std::uint32_t> counts;
  for (int row = 0; row < view.height; ++row) {
    for (int column = 0; column < view.width; ++column) {
      const float c_x = view.left + static_cast<float>(column) * view.pitch;
      const float c_y = view.top + static_cast<float>(row) * view.pitch;
      std::uint32_t count = 0;
      for (float x = 0, y = 0; count < view.limit && x * x + y * y <= 4; ++count) {
        const float next_x = x * x - y * y + c_x;
        y = 2 * x * y + c_y;
        x = next_x;
      }
      counts.push_back(count);
    }
  }
  return counts;
}

template <typename T>
void compare(const std::vector<T>& actual, const std::vector<T>& expected, double tolerance, double floor) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const auto found = static_cast<double>(actual.at(i));
    const auto wanted = static_cast<double>(expected[i]);
    if (std::abs(found - wanted) <= tolerance * std::max(std::abs(wanted), floor)) continue;
    std::ostringstream message;
    message.precision(10);
    message << "wrong result: value " << i << " is " << found << ", and the host computed " << wanted;
    throw std::runtime_error(message.str());
  }
}

template void compare(const std::vector<std::uint8_t>&, const std::vector<std::uint8_t>&, double, double);
template void compare(const std::vector<std::uint32_t>&, const std::vector<std::uint32_t>&, double, double);
template void compare(const std::vector<float>&, const std::vector<float>&, double, double);
template void compare(const std::vector<double>&, const std::vector<double>&, double, double);

}  // namespace teracl::samples
