// Workloads that no optimisation is tuned on: text and integers.
#include <algorithm>
#include <array>
#include <numeric>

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

cl_uint scramble(cl_uint key) {
  key = (key ^ key >> 16) * 0x85ebca6b;
  key = (key ^ key >> 13) * 0xc2b2ae35;
  return key ^ key >> 16;
}

void hash_join(Job& job) {
  const cl_uint slots = job.pick(1009, 5003, 50021);
  std::vector<cl_uint> table(2 * slots);
  const auto slot_of = [&](cl_uint key) {
    cl_uint slot = scramble(key) % slots;
    while (table[2 * slot] != key && table[2 * slot] != 0) slot = (slot + 1) % slots;
    return slot;
  };
  // Half of the slots are taken, and half of the keys are found.
  for (cl_uint key = 1; key < slots; key += 2) {
    const cl_uint slot = slot_of(key);
    table[2 * slot] = key;
    table[2 * slot + 1] = key * key;
  }
  auto keys = random_words(job.pick(4096, 40960, 409600), 1);
  std::vector<cl_uint> values;
  for (cl_uint& key : keys) {
    key = 1 + key % slots;
    values.push_back(table[2 * slot_of(key) + 1]);
  }
  job.launch("hash_join", {keys.size()}, {128}, job.input(table), slots, job.input(keys), job.output(values));
}

void radix_split(Job& job) {
  constexpr std::size_t kGroup = 128;
  constexpr cl_uint kBit = 5;
  const auto in = random_words(job.pick(48, 384, 6000) * kGroup, 1);
  std::vector<cl_uint> out;
  for (auto group = in.begin(); group != in.end(); group += kGroup) {
    for (const cl_uint bit : {0, 1}) {
      std::copy_if(group, group + kGroup, std::back_inserter(out),
                   [&](cl_uint key) { return (key >> kBit & 1) == bit; });
    }
  }
  job.launch("radix_split", {in.size()}, {kGroup}, job.input(in), job.output(out), kBit);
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
  return {{"bloom_filter", bloom_filter},
          {"string_search", string_search},
          {"hash_join", hash_join},
          {"wavelet", wavelet},
          {"radix_split", radix_split}};
}

}  // namespace teracl::bench
