// Dense and sparse linear algebra, and transforms.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "bench/job.h"

namespace teracl::bench {
namespace {

void gemm_naive(Job& job) {
  const std::size_t side = job.pick(50, 127, 383);
  const auto a = random_floats(side * side, 1);
  const auto b = random_floats(side * side, 2);
  job.launch("gemm_naive", {round_up(side, 32), round_up(side, 8)}, {32, 8}, job.input(a), job.input(b),
             job.output(multiply(a, b, side), sum_tolerance(side)), static_cast<cl_int>(side));
}

void gemv_double(Job& job) {
  const std::size_t rows = job.pick(256, 1024, 2048);
  const std::size_t columns = job.pick(100, 200, 1000);
  const auto a = random_doubles(rows * columns, 1);
  const auto x = random_doubles(columns, 2);
  std::vector<double> y(rows);
  for (std::size_t i = 0; i < a.size(); ++i) y[i / columns] += a[i] * x[i % columns];
  job.launch("gemv_double", {rows}, {}, job.input(a), job.input(x), job.output(y, double_sum_tolerance(columns)),
             static_cast<cl_int>(columns));
}

void dot_double(Job& job) {
  constexpr int kPairsPerGroup = 1000;
  std::vector<double> sums(job.pick(6, 96, 500));
  const auto a = random_doubles(2 * kPairsPerGroup * sums.size(), 1);
  const auto b = random_doubles(a.size(), 2);
  for (std::size_t i = 0; i < a.size(); ++i) sums[i / 2 / kPairsPerGroup] += a[i] * b[i];
  job.launch("dot_double", {sums.size() * 128}, {128}, job.input(a), job.input(b),
             job.output(sums, double_sum_tolerance(2 * kPairsPerGroup)), kPairsPerGroup);
}

void spmv(Job& job) {
  constexpr cl_uint kLongestRow = 24;
  constexpr cl_uint kBand = 4000;
  const cl_uint rows = job.pick(2000, 20001, 150001);
  std::vector<cl_uint> starts{0};
  for (const cl_uint word : random_words(rows, 1)) starts.push_back(starts.back() + word % (kLongestRow + 1));
  auto columns = random_words(starts.back(), 2);
  const auto values = random_floats(starts.back(), 3);
  const auto x = random_floats(rows, 4);
  std::vector<float> y(rows);
  for (cl_uint row = 0; row < rows; ++row) {
    for (cl_uint i = starts[row]; i < starts[row + 1]; ++i) {
      columns[i] = (row + columns[i] % kBand) % rows;
      y[row] += values[i] * x[columns[i]];
    }
  }
  job.launch("spmv", {round_up(rows, 128)}, {128}, job.input(starts), job.input(columns), job.input(values),
             job.input(x), job.output(y, sum_tolerance(kLongestRow)), rows);
}

void transpose(Job& job) {
  const int width = job.pick(130, 520, 2000);
  const int height = job.pick(100, 400, 1100);
  const auto in = random_floats(width * height, 1);
  std::vector<float> out(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) out[i % width * height + i / width] = in[i];
  job.launch("transpose", {round_up(width, 16), round_up(height, 16)}, {16, 16}, job.input(in), job.output(out), width,
             height);
}

using Complex = std::complex<double>;

// Cooley and Tukey's recursion over every `stride`th value. `roots` are those of the whole signal's length.
void transform(const float* in, std::size_t stride, std::span<Complex> out, const std::vector<Complex>& roots) {
  const std::size_t half = out.size() / 2;
  if (half == 0) {
    out[0] = {in[0], in[1]};
    return;
  }
  transform(in, 2 * stride, out.first(half), roots);
  transform(in + 2 * stride, 2 * stride, out.last(half), roots);
  for (std::size_t k = 0; k < half; ++k) {
    const Complex turned = roots[k * stride] * out[half + k];
    out[half + k] = out[k] - turned;
    out[k] += turned;
  }
}

void fft(Job& job) {
  const std::size_t length = job.pick(256, 256, 1024);
  const std::size_t signals = job.pick(8, 64, 256);
  auto in = random_floats(2 * length * signals, 1);
  for (float& value : in) value -= 0.5F;
  std::vector<Complex> roots(length / 2);
  for (std::size_t k = 0; k < roots.size(); ++k) roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / length);
  std::vector<Complex> spectrum(length);
  std::vector<float> out;
  for (std::size_t signal = 0; signal < signals; ++signal) {
    transform(&in[2 * length * signal], 1, spectrum, roots);
    for (const std::complex<float> value : std::vector<std::complex<float>>(spectrum.begin(), spectrum.end())) {
      out.insert(out.end(), {value.real(), value.imag()});
    }
  }

  // Each pass may be some ten roundings off, on values of the order of the length's root.
  const Buffer& result = job.output(out, std::log2(length) * 10 * 0x1p-23, std::sqrt(length));
  const Buffer* source = &job.input(in);
  const Buffer* spare = &job.scratch(in.size() * sizeof(float));
  const Buffer* other = &job.scratch(in.size() * sizeof(float));
  for (cl_uint span = 1; span < length; span *= 2) {
    job.launch("fft", {length / 2, signals}, {64, 1}, *source, 2 * span == length ? result : *spare, span);
    source = spare;
    std::swap(spare, other);
  }
}

void tridiagonal(Job& job) {
  const int systems = job.pick(201, 1501, 10001);
  const int unknowns = job.pick(24, 32, 48);
  const auto below = random_doubles(systems * unknowns, 1);
  const auto above = random_doubles(below.size(), 2);
  const auto x = random_doubles(below.size(), 3);
  std::vector<double> right(x.size());
  for (int i = 0; i < systems * unknowns; ++i) {
    right[i] = 4 * x[i] - (i >= systems ? below[i] * x[i - systems] : 0) -
               (i < systems * (unknowns - 1) ? above[i] * x[i + systems] : 0);
  }
  job.launch("tridiagonal", {round_up(systems, 64)}, {64}, job.input(below), job.input(above), job.input(right),
             job.scratch(x.size() * sizeof(double)), job.output(x, double_sum_tolerance(unknowns), 1), systems,
             unknowns);
}

}  // namespace

std::vector<Workload> algebra_workloads() {
  return {{"gemm_naive", gemm_naive},
          {"gemv_double", gemv_double, Need::Doubles},
          {"dot_double", dot_double, Need::Doubles},
          {"tridiagonal", tridiagonal, Need::Doubles},
          {"spmv", spmv},
          {"transpose", transpose},
          {"fft", fft}};
}

}  // namespace teracl::bench
