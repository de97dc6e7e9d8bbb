// The samples' kernels.
#include "bench/job.h"

namespace teracl::bench {
namespace {

void vector_add(Job& job) {
  const cl_uint count = job.pick(10000, 500000, 4000000);
  const auto a = random_floats(count, 1);
  const auto b = random_floats(count, 2);
  job.launch("vector_add", {round_up(count, 256)}, {256}, job.input(a), job.input(b), job.output(add(a, b)), count);
}

void matrix_multiply(Job& job) {
  const std::size_t side = job.pick(64, 128, 512);
  const auto a = random_floats(side * side, 1);
  const auto b = random_floats(side * side, 2);
  job.launch("matrix_multiply", {side, side}, {16, 16}, job.input(a), job.input(b),
             job.output(multiply(a, b, side), sum_tolerance(side)), static_cast<cl_int>(side));
}

void reduction(Job& job) {
  constexpr std::size_t kGroup = 256;
  const cl_uint count = job.pick(30000, 400000, 4000000);
  const auto values = random_words(count, 1);
  std::vector<cl_uint> sums(round_up(count, 8 * kGroup) / (8 * kGroup));
  for (std::size_t i = 0; i < count; ++i) sums[i / kGroup % sums.size()] += values[i];
  job.launch("reduction", {sums.size() * kGroup}, {kGroup}, job.input(values), job.output(sums),
             LocalBytes{kGroup * sizeof(cl_uint)}, count);
}

void mandelbrot(Job& job) {
  const View view(static_cast<int>(job.pick(100, 256, 800)));
  job.launch("mandelbrot", {round_up(view.width, 16), round_up(view.height, 16)}, {16, 16},
             job.output(escape_counts(view)), view.width, view.height, cl_float2{{view.left, view.top}}, view.pitch,
             view.limit);
}

}  // namespace

std::vector<Workload> sample_workloads() {
  return {{"vector_add", vector_add},
          {"matrix_multiply", matrix_multiply},
          {"reduction", reduction},
          {"mandelbrot", mandelbrot}};
}

}  // namespace teracl::bench
