#include "bench/latency.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "samples/reference.h"

namespace teracl::bench {

using namespace samples;

double seconds_once(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double seconds_typically(const std::function<void()>& work) {
  constexpr double kDuration = 0.015;
  std::vector<double> times;
  for (double total = 0; total < kDuration; total += times.back()) times.push_back(seconds_once(work));
  // Of an even number, the lower one: noise only ever adds time.
  const auto median = times.begin() + std::ssize(times) / 2 - (times.size() % 2 == 0 ? 1 : 0);
  std::ranges::nth_element(times, median);
  return *median;
}

double measure_latency(const Device& device, std::string_view what) {
  constexpr cl_uint kItems = 1024;
  constexpr int kBatch = 1000;
  const Program program =
      device.build_source("kernel void count(global uint* counters) { ++counters[get_global_id(0)]; }");
  const Kernel kernel = create_kernel(program, "count");
  std::vector<cl_uint> counters(kItems);
  const Buffer buffer = device.upload(counters);
  set_arguments(kernel, buffer);

  const Range one_item{1};
  cl_uint launches = 0;
  const auto launch = [&](int count) {
    for (int i = 0; i < count; ++i, ++launches) device.enqueue(kernel, one_item, one_item);
    device.finish();
  };
  const auto read = [&] { device.read(buffer.get(), std::as_writable_bytes(std::span(counters))); };

  launch(1);
  double seconds = 0;
  if (what == "launch") {
    seconds = seconds_typically([&] { launch(1); });
  } else if (what == "batch") {
    seconds = seconds_typically([&] { launch(kBatch); }) / kBatch;
  } else if (what == "read") {
    seconds = seconds_typically(read);
  } else {
    throw std::runtime_error("no latency is called " + std::string(what));
  }
  read();
  compare<cl_uint>({counters[0], counters[1]}, {launches, 0});
  return seconds;
}

}  // namespace teracl::bench
