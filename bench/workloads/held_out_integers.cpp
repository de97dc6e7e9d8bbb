// Workloads that no optimisation is tuned on: text and integers.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "bench/job.h"

namespace teracl::bench {
namespace {

void string_search(Job& job) {
  constexpr cl_uint kPatternLength = 12;
  const cl_uint length = job.pick(10001, 150001, 2000001);
  const auto text = random_letters(length, 1, 4);
  const auto pattern = random_letters(kPatternLength, 2, 4);
  std::vector<cl_uchar> matched;
  for (auto start = text.begin(); start != text.end(); ++start) {
    matched.push_back(std::mismatch(start, text.end(), pattern.begin(), pattern.end()).first - start);
  }
  job.launch("string_search", {round_up(length, 128)}, {128}, job.input(text), job.input(pattern), job.output(matched),
             length, kPatternLength);
}

void find_roots(Job& job) {
  const cl_uint nodes = job.pick(3001, 30001, 300001);
  auto parents = random_words(nodes, 1);
  std::vector<cl_uint> roots_and_depths;
  for (cl_uint node = 0; node < nodes; ++node) {
    const cl_uint parent = parents[node] = node % 50 == 0 ? node : parents[node] % node;
    const cl_uint root = parent == node ? node : roots_and_depths[2 * parent];
    const cl_uint depth = parent == node ? 0 : roots_and_depths[2 * parent + 1] + 1;
    roots_and_depths.insert(roots_and_depths.end(), {root, depth});
  }
  job.launch("find_roots", {round_up(nodes, 128)}, {128}, job.input(parents), job.output(roots_and_depths), nodes);
}

void seam_costs(Job& job) {
  constexpr cl_int kRows = 16;
  const cl_int width = job.pick(1001, 40001, 300001);
  const auto words = random_words(width * kRows, 1);
  const std::vector<cl_uchar> energy(words.begin(), words.end());
  std::vector<cl_uint> costs(width);
  const Buffer* source = &job.input(costs);
  for (cl_int row = 0; row < kRows; ++row) {
    const std::vector<cl_uint> before = costs;
    for (cl_int x = 0; x < width; ++x) {
      costs[x] = std::min({before[std::max(x - 1, 0)], before[x], before[std::min(x + 1, width - 1)]}) +
                 energy[row * width + x];
    }
  }
  const Buffer& energies = job.input(energy);
  const std::array targets{&job.output(costs), &job.scratch(costs.size() * sizeof(cl_uint))};
  for (cl_int row = 0; row < kRows; ++row) {
    const Buffer* target = targets[(kRows - 1 - row) % 2];
    job.launch("seam_costs", {round_up(width, 256)}, {256}, energies, *std::exchange(source, target), *target, width,
               row);
  }
}

void merge_runs(Job& job) {
  constexpr std::size_t kRun = 64;
  auto in = random_words(job.pick(40, 400, 5000) * 2 * kRun, 1);
  for (cl_uint& key : in) key %= 1000;
  for (auto run = in.begin(); run != in.end(); run += kRun) std::sort(run, run + kRun);
  std::vector<cl_uint> out = in;
  for (auto pair = out.begin(); pair != out.end(); pair += 2 * kRun) std::sort(pair, pair + (2 * kRun));
  job.launch("merge_runs", {in.size()}, {2 * kRun}, job.input(in), job.output(out));
}

void bloom_filter(Job& job) {
  constexpr cl_uint kMask = (1U << 20) - 1;
  const auto keys = random_words(job.pick(5001, 60001, 600001), 1);
  const auto bits_of = [](cl_uint hash) {
    std::array<cl_uint, 4> bits{};
    for (cl_uint probe = 0; probe < bits.size(); ++probe) {
      hash += probe;
      hash = (hash ^ hash >> 16) * 0x7feb352dU;
      hash = (hash ^ hash >> 15) * 0x846ca68bU;
      hash ^= hash >> 16;
      bits.at(probe) = hash & kMask;
    }
    return bits;
  };
  std::vector<cl_uint> filter(kMask / 32 + 1);
  for (std::size_t i = 0; i < keys.size(); i += 5) {
    for (const cl_uint bit : bits_of(keys[i])) filter[bit / 32] |= 1U << bit % 32;
  }
  const auto is_set = [&](cl_uint bit) { return (filter[bit / 32] >> bit % 32 & 1) != 0; };
  std::vector<cl_uchar> found(keys.size());
  std::ranges::transform(keys, found.begin(), [&](cl_uint key) { return std::ranges::all_of(bits_of(key), is_set); });
  job.launch("bloom_filter", {round_up(keys.size(), 64)}, {64}, job.input(filter), job.input(keys), job.output(found),
             kMask, static_cast<cl_uint>(keys.size()));
}

void wavelet(Job& job) {
  constexpr std::size_t kSpan = 256;
  const auto words = random_words(job.pick(30, 400, 6000) * kSpan, 1);
  const std::vector<cl_short> samples(words.begin(), words.end());
  std::vector<cl_int> means(samples.begin(), samples.end());
  std::vector<cl_int> coefficients(samples.size());
  for (std::size_t start = 0; start < samples.size(); start += kSpan) {
    for (std::size_t pairs = kSpan / 2; pairs > 0; pairs /= 2) {
      for (std::size_t i = 0; i < pairs; ++i) {
        coefficients[start + pairs + i] = means[start + 2 * i] - means[start + 2 * i + 1];
        means[start + i] = (means[start + 2 * i] + means[start + 2 * i + 1]) >> 1;
      }
    }
    coefficients[start] = means[start];
  }
  job.launch("wavelet", {samples.size() / 2}, {kSpan / 2}, job.input(samples),
             job.output(std::vector<cl_uint>(coefficients.begin(), coefficients.end())));
}

}  // namespace

std::vector<Workload> held_out_integer_workloads() {
  return {{"bloom_filter", bloom_filter}, {"string_search", string_search},
          {"find_roots", find_roots},     {"seam_costs", seam_costs},
          {"wavelet", wavelet},           {"merge_runs", merge_runs}};
}

}  // namespace teracl::bench
