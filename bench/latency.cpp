#include "bench/latency.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "bench/host_clock.h"
#include "samples/reference.h"

namespace teracl::bench {

using namespace samples;

double seconds_once(const std::function<void()>& work) {
  if (uses_host_clock()) {
    const double before = host_seconds();
    work();
    return host_seconds() - before;
  }
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double seconds_typically(const std::function<void()>& work) {
  constexpr double kDuration = 0.015;
  std::vector<double> times;
  double total = 0;
  while (total < kDuration) total += times.emplace_back(seconds_once(work));
  // Of an even number, the lower one: noise only ever adds time.
  const auto median = times.begin() + std::ssize(times) / 2 - (times.size() % 2 == 0 ? 1 : 0);
  std::ranges::nth_element(times, median);
  return *median;
}

double measure_idling() {
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
}

double measure_launch(const Device& device, int batch) {
  const Program program = device.build_source("kernel void count(global uint* counter) { ++*counter; }");
  const Kernel kernel = create_kernel(program, "count");
  const Buffer counter = device.upload<cl_uint>({0});
  set_arguments(kernel, counter);

  const Range one_item{1};
  cl_uint launches = 0;
  const auto run = [&] {
    for (int i = 0; i < batch; ++i, ++launches) device.enqueue(kernel, one_item, one_item);
    device.finish();
  };
  run();
  const double seconds = seconds_typically(run) / batch;
  compare(device.download<cl_uint>(counter, 1), {launches});
  return seconds;
}

}  // namespace teracl::bench
