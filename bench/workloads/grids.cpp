// Stencils and picture filters.
#include <algorithm>
#include <array>
#include <cmath>

#include "bench/job.h"

namespace teracl::bench {
namespace {

void stencil(Job& job) {
  const int n = job.pick(22, 50, 130);
  const auto in = random_floats(n * n * n, 1);
  std::vector<float> out = in;
  for (int z = 1; z < n - 1; ++z) {
    for (int y = 1; y < n - 1; ++y) {
      for (int i = (z * n + y) * n + 1; i % n < n - 1; ++i) {
        out[i] = 0.4F * in[i] + 0.1F * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
      }
    }
  }
  job.launch("stencil", {round_up(n, 32), round_up(n, 4), round_up(n, 2)}, {32, 4, 2}, job.input(in),
             job.output(out, sum_tolerance(7)), n);
}

void jacobi_double(Job& job) {
  const std::size_t width = job.pick(97, 330, 1021);
  const std::size_t height = job.pick(61, 250, 769);
  const std::size_t pitch = width + 2;
  const auto in = random_doubles(pitch * (height + 2), 1);
  const auto source = random_doubles(in.size(), 2);
  std::vector<double> out(width * height);
  for (std::size_t cell = 0; cell < out.size(); ++cell) {
    const std::size_t i = (cell / width + 1) * pitch + cell % width + 1;
    out[cell] = (in[i - 1] + in[i + 1] + in[i - pitch] + in[i + pitch] + source[i]) / 4;
  }
  job.launch("jacobi_double", {width, height}, {}, job.input(in), job.input(source),
             job.output(out, double_sum_tolerance(5)));
}

void convolution(Job& job) {
  constexpr int kRadius = 2;
  constexpr int kSide = 2 * kRadius + 1;
  const int width = job.pick(80, 320, 1280);
  const int height = job.pick(60, 240, 720);
  const auto in = random_floats(width * height, 1);
  const auto weights = random_floats(kSide * kSide, 2);
  std::vector<float> out(in.size());
  for (int y = 0; y < height; ++y) {
    for (int tap = 0; tap < kSide * kSide; ++tap) {
      const float* row = &in[std::clamp(y + tap / kSide - kRadius, 0, height - 1) * width];
      for (int x = 0; x < width; ++x) {
        out[y * width + x] += row[std::clamp(x + tap % kSide - kRadius, 0, width - 1)] * weights[tap];
      }
    }
  }
  job.launch("convolution", {in.size() / height, in.size() / width}, {}, job.input(in),
             job.output(out, sum_tolerance(kSide * kSide)), job.input(weights), kRadius);
}

void sobel(Job& job) {
  const int width = job.pick(100, 340, 1366);
  const int height = job.pick(75, 256, 768);
  const auto in = random_bytes(4 * width * height, 1);
  std::vector<cl_uchar> out(in.size());
  for (int y = 1; y < height - 1; ++y) {
    for (int i = 4 * (y * width + 1); i < 4 * (y * width + width - 1); ++i) {
      const auto at = [&](int dx, int dy) -> int { return in[i + 4 * (dy * width + dx)]; };
      const int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
      const int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
      out[i] = std::min((std::abs(across) + std::abs(down)) / 2, 255);
    }
  }
  job.launch("sobel", {round_up(width, 16), round_up(height, 16)}, {16, 16}, job.input(in), job.output(out), width,
             height);
}

void median(Job& job) {
  const std::size_t width = job.pick(96, 256, 1024);
  const std::size_t height = job.pick(64, 256, 512);
  const auto in = random_bytes((width + 2) * (height + 2), 1);
  std::vector<cl_uchar> out;
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      std::array<cl_uchar, 9> window{};
      for (std::size_t i = 0; i < 9; ++i) window[i] = in[(y + i / 3) * (width + 2) + x + i % 3];
      std::ranges::sort(window);
      out.push_back(window[4]);
    }
  }
  job.launch("median", {width, height}, {32, 8}, job.input(in), job.output(out));
}

void image_rotate(Job& job) {
  constexpr cl_float2 kTurn{{0.96F, 0.28F}};
  const Picture picture{{CL_R, CL_FLOAT}, job.pick(80, 320, 1000), job.pick(60, 240, 750)};
  const auto in = random_floats(picture.width * picture.height, 1);
  const auto width = static_cast<double>(picture.width);
  const auto height = static_cast<double>(picture.height);
  const auto texel = [&](double x, double y) {
    return x < 0 || y < 0 || x >= width || y >= height ? 0 : in[static_cast<std::size_t>(y * width + x)];
  };
  std::vector<float> out;
  for (std::size_t row = 0; row < picture.height; ++row) {
    for (std::size_t column = 0; column < picture.width; ++column) {
      const double dx = column + 0.5 - width / 2;
      const double dy = row + 0.5 - height / 2;
      const double u = width / 2 + dx * kTurn.s[0] - dy * kTurn.s[1] - 0.5;
      const double v = height / 2 + dx * kTurn.s[1] + dy * kTurn.s[0] - 0.5;
      const double x = std::floor(u);
      const double y = std::floor(v);
      const auto along = [&](double line) { return std::lerp(texel(x, line), texel(x + 1, line), u - x); };
      out.push_back(std::lerp(along(y), along(y + 1), v - y));
    }
  }
  // OpenCL leaves the filter's precision open, and texture units keep 8 bits of each weight.
  job.launch("image_rotate", {picture.width, picture.height}, {}, job.input(picture, in), job.output(out, 0x1p-7, 1),
             kTurn);
}

}  // namespace

std::vector<Workload> grid_workloads() {
  return {{"stencil", stencil},         {"jacobi_double", jacobi_double, Need::Doubles},
          {"convolution", convolution}, {"sobel", sobel},
          {"median", median},           {"image_rotate", image_rotate, Need::Images}};
}

}  // namespace teracl::bench
