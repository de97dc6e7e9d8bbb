// Workloads that no optimisation is tuned on: pictures and sound.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "bench/job.h"

namespace teracl::bench {
namespace {

void image_blur(Job& job) {
  const int width = job.pick(90, 300, 1270);
  const int height = job.pick(70, 200, 710);
  const auto in = random_bytes(4 * width * height, 1);
  std::vector<cl_uchar> out;
  for (int i = 0; i < std::ssize(in); ++i) {
    int sum = 0;
    for (const int dy : {-1, 0, 1}) {
      const int row = std::clamp(i / 4 / width + dy, 0, height - 1) * width;
      for (const int dx : {-1, 0, 1}) {
        sum += in[4 * (row + std::clamp(i / 4 % width + dx, 0, width - 1)) + i % 4] * (2 - dx * dx) * (2 - dy * dy);
      }
    }
    out.push_back((sum + 8) / 16);
  }
  // A sum that lies halfway between two levels may round to either.
  const Picture picture{{CL_RGBA, CL_UNORM_INT8}, static_cast<std::size_t>(width), static_cast<std::size_t>(height)};
  job.launch("image_blur", {round_up(width, 16), round_up(height, 16)}, {16, 16}, job.input(picture, in),
             job.output(picture, out, 1.0 / 256, 256));
}

void image_resize(Job& job) {
  const Picture from{{CL_RGBA, CL_UNORM_INT8}, job.pick(120, 400, 1600), job.pick(90, 300, 900)};
  const Picture to{from.format, job.pick(85, 283, 1131), job.pick(63, 211, 637)};
  const auto in = random_bytes(4 * from.width * from.height, 1);
  // The pictures shrink, so both texels of each axis lie inside.
  const auto place = [](std::size_t at, double old_size, double size) { return (at + 0.5) * old_size / size - 0.5; };
  std::vector<cl_uchar> out;
  for (std::size_t i = 0; i < 4 * to.width * to.height; ++i) {
    const double u = place(i / 4 % to.width, from.width, to.width);
    const double v = place(i / 4 / to.width, from.height, to.height);
    const auto along = [&](std::size_t row) {
      const std::size_t left = 4 * (row * from.width + static_cast<std::size_t>(u)) + i % 4;
      return std::lerp(in[left], in[left + 4], u - std::floor(u));
    };
    const auto top = static_cast<std::size_t>(v);
    out.push_back(std::lround(std::lerp(along(top), along(top + 1), v - std::floor(v))));
  }
  // Texture units keep 8 bits of each of the two weights, and each may cost a level.
  job.launch("image_resize", {round_up(to.width, 16), round_up(to.height, 16)}, {16, 16}, job.input(from, in),
             job.output(to, out, 2.0 / 256, 256));
}

void dct(Job& job) {
  const std::size_t width = job.pick(80, 320, 1280);
  const std::size_t height = job.pick(64, 240, 720);
  const auto in = random_floats(width * height, 1);
  std::vector<float> basis;
  for (int frequency = 0; frequency < 8; ++frequency) {
    for (int k = 0; k < 8; ++k) {
      basis.push_back(std::cos((2 * k + 1) * frequency * std::numbers::pi / 16) *
                      std::sqrt(frequency == 0 ? 0.125 : 0.25));
    }
  }
  const auto transform = [&](const std::vector<float>& values, std::size_t stride) {
    std::vector<float> result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t place = i / stride % 8;
      for (std::size_t k = 0; k < 8; ++k) result[i] += values[i + (k - place) * stride] * basis[place * 8 + k];
    }
    return result;
  };
  job.launch("dct", {width, height}, {8, 8}, job.input(in),
             job.output(transform(transform(in, 1), width), sum_tolerance(16), 8), job.input(basis));
}

void ycbcr(Job& job) {
  const cl_uint pixels = job.pick(7001, 100001, 1000001);
  const auto in = random_bytes(3 * pixels, 1);
  std::vector<cl_uchar> out;
  for (auto rgb = in.begin(); rgb != in.end(); rgb += 3) {
    for (const auto [r, g, b, bias] : {std::array{77, 150, 29, 0}, {-43, -85, 128, 128}, {128, -107, -21, 128}}) {
      out.push_back(std::clamp(((r * rgb[0] + g * rgb[1] + b * rgb[2] + 128) >> 8) + bias, 0, 255));
    }
  }
  job.launch("ycbcr", {round_up(pixels, 256)}, {256}, job.input(in), job.output(out), pixels);
}

void block_match(Job& job) {
  const std::size_t across = job.pick(8, 32, 80);
  const std::size_t down = job.pick(8, 16, 60);
  const std::size_t pitch = (across + 1) * 8;
  const auto current = random_bytes(pitch * (down + 1) * 8, 1);
  const auto previous = random_bytes(current.size(), 2);
  std::vector<cl_uint> best(across * down, UINT32_MAX);
  for (std::size_t block = 0; block < best.size(); ++block) {
    const std::size_t corner = (block / across * pitch + block % across) * 8;
    for (cl_uint shift = 0; shift < 64; ++shift) {
      cl_uint sum = 0;
      for (std::size_t row = corner; row < corner + 8 * pitch; row += pitch) {
        for (std::size_t x = 0; x < 8; ++x)
          sum += std::abs(current[row + x] - previous[row + x + shift / 8 * pitch + shift % 8]);
      }
      best[block] = std::min(best[block], sum * 64 + shift);
    }
  }
  job.launch("block_match", {across, down}, {8, 4}, job.input(current), job.input(previous), job.output(best));
}

void life(Job& job) {
  const int width = job.pick(101, 331, 1201);
  const int height = job.pick(77, 241, 901);
  auto cells = random_bytes(width * height, 1);
  for (cl_uchar& cell : cells) cell = cell < 90 ? 1 : 0;
  std::vector<cl_uchar> next;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      int block = 0;
      for (const int row : {y == 0 ? height - 1 : y - 1, y, y == height - 1 ? 0 : y + 1}) {
        for (const int column : {x == 0 ? width - 1 : x - 1, x, x == width - 1 ? 0 : x + 1})
          block += cells[row * width + column];
      }
      next.push_back(block == 3 || (block == 4 && cells[y * width + x] == 1) ? 1 : 0);
    }
  }
  job.launch("life", {round_up(width, 16), round_up(height, 16)}, {16, 16}, job.input(cells), job.output(next), width,
             height);
}

void fir_short(Job& job) {
  constexpr int kTaps = 31;
  const std::size_t frames = job.pick(4410, 44100, 441000);
  const auto in = random_words(frames + kTaps, 1);  // Each word is a frame's two samples.
  std::vector<cl_short> taps;
  for (const cl_uchar byte : random_bytes(kTaps, 2)) taps.push_back(byte / 2 - 64);
  std::vector<cl_uint> out(frames);
  for (std::size_t i = 0; i < frames; ++i) {
    for (const int shift : {0, 16}) {
      int sum = 0;
      for (int k = 0; k < kTaps; ++k) sum += static_cast<cl_short>(in[i + k] >> shift) * taps[k];
      out[i] |= cl_uint{static_cast<cl_ushort>(std::clamp(sum >> 8, INT16_MIN, INT16_MAX))} << shift;
    }
  }
  job.launch("fir_short", {frames}, {}, job.input(in), job.output(out), job.input(taps), kTaps);
}

}  // namespace

std::vector<Workload> held_out_media_workloads() {
  return {{"image_blur", image_blur, Need::Images},
          {"image_resize", image_resize, Need::Images},
          {"dct", dct},
          {"ycbcr", ycbcr},
          {"block_match", block_match},
          {"life", life},
          {"fir_short", fir_short}};
}

}  // namespace teracl::bench
