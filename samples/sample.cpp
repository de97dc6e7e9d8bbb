#include "samples/sample.h"

#include <chrono>
#include <cstdio>
#include <exception>

namespace teracl::samples {
namespace {

constexpr std::size_t kDefaultLaunches = 10;

}  // namespace

int Sample::run(int argc, char** argv, Limits limits, std::string (*body)(Sample&)) {
  const std::size_t size = argc > 1 ? parse_number<std::size_t>(argv[1]).value_or(0) : limits.default_size;
  const std::size_t launches = argc > 2 ? parse_number<std::size_t>(argv[2]).value_or(0) : kDefaultLaunches;
  if (argc > 3 || size == 0 || size > limits.largest_size || launches == 0) {
    std::fprintf(
        stderr, "usage: %s [SIZE [LAUNCHES]]\nSIZE is from 1 to %zu, and %zu by default. LAUNCHES is %zu by default.\n",
        argv[0], limits.largest_size, limits.default_size, kDefaultLaunches);
    return 2;
  }
  try {
    Sample sample(size, launches);
    const std::string result = body(sample);
    std::printf("device: %s\nresult: %s\ntime: %.3f ms\n", sample.device.name().c_str(), result.c_str(),
                sample.milliseconds_);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

void Sample::launch(const Kernel& kernel, const Range& global, const Range& local) {
  for (std::size_t i = 0; i < launches_; ++i) {
    const auto start = std::chrono::steady_clock::now();
    device.enqueue(kernel, global, local);
    device.finish();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    if (i == 0 || time.count() < milliseconds_) milliseconds_ = time.count();
  }
}

}  // namespace teracl::samples
