#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "samples/opencl.h"

namespace teracl::samples {

// Empty unless all of `text` is a number that T can hold.
template <typename T>
[[nodiscard]] std::optional<T> parse_number(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// What the samples share: their command line, and how they report.
class Sample {
 public:
  struct Limits {
    std::size_t default_size;
    std::size_t largest_size;
  };

  // Reads `[SIZE [LAUNCHES]]`, calls `body`, and prints the device, the result that `body` gives and the time.
  // Gives the exit status.
  static int run(int argc, char** argv, Limits limits, std::string (*body)(Sample&));

  // Launches the kernel as often as was asked, and keeps the shortest time.
  void launch(const Kernel& kernel, const Range& global, const Range& local);

  const Device device;
  const std::size_t size;

 private:
  Sample(std::size_t problem_size, std::size_t launches) : size(problem_size), launches_(launches) {}

  std::size_t launches_;
  double milliseconds_ = 0;
};

}  // namespace teracl::samples
