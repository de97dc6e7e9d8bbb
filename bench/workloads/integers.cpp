// Scans, sorts, searches and hashing.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "bench/job.h"

namespace teracl::bench {
namespace {

constexpr std::size_t kGroup = 256;
constexpr LocalBytes kWordPerItem{kGroup * sizeof(cl_uint)};

void scan(Job& job) {
  const auto in = random_words(job.pick(32, 256, 4096) * kGroup, 1);
  std::vector<cl_uint> out = in;
  for (auto group = out.begin(); group != out.end(); group += kGroup) std::partial_sum(group, group + kGroup, group);
  job.launch("scan", {in.size()}, {kGroup}, job.input(in), job.output(out), kWordPerItem);
}

void bitonic_sort(Job& job) {
  const auto in = random_words(job.pick(16, 128, 1024) * kGroup, 1);
  std::vector<cl_uint> out = in;
  for (auto group = out.begin(); group != out.end(); group += kGroup) std::sort(group, group + kGroup);
  job.launch("bitonic_sort", {in.size()}, {kGroup}, job.input(in), job.output(out), kWordPerItem);
}

void histogram(Job& job) {
  const cl_uint count = job.pick(20001, 200001, 3000001);
  const auto values = random_bytes(count, 1);
  std::vector<cl_uint> counts(256);
  for (const cl_uchar value : values) ++counts[value];
  const Buffer& bins = job.output(counts);
  job.launch("clear", {counts.size()}, {}, bins);
  job.launch("histogram", {job.pick(8, 96, 128) * 128}, {128}, job.input(values), bins, count);
}

void binary_search(Job& job) {
  const cl_uint count = job.pick(1000, 10000, 100000);
  auto sorted = random_words(count, 1);
  std::ranges::sort(sorted);
  const auto keys = random_words(job.pick(4000, 40000, 300000), 2);
  std::vector<cl_uint> positions(keys.size());
  std::ranges::transform(keys, positions.begin(),
                         [&](cl_uint key) { return std::ranges::lower_bound(sorted, key) - sorted.begin(); });
  job.launch("binary_search", {keys.size()}, {}, job.input(sorted), count, job.input(keys), job.output(positions));
}

void chacha_round(std::array<cl_uint, 16>& x, int slant) {
  for (int column = 0; column < 4; ++column) {
    const auto word = [&](int row) -> cl_uint& { return x[4 * row + (column + slant * row) % 4]; };
    for (const auto [first, second] : {std::pair(16, 12), std::pair(8, 7)}) {
      word(3) = std::rotl(word(3) ^ (word(0) += word(1)), first);
      word(1) = std::rotl(word(1) ^ (word(2) += word(3)), second);
    }
  }
}

void chacha(Job& job) {
  const std::size_t blocks = job.pick(1024, 16384, 65536);
  const auto key = random_words(16, 1);
  std::vector<cl_uint> stream;
  for (cl_uint block = 0; block < blocks; ++block) {
    std::array<cl_uint, 16> start{};
    std::ranges::copy(key, start.begin());
    start[12] = block;
    auto x = start;
    for (int round = 0; round < 20; ++round) chacha_round(x, round % 2);
    std::ranges::transform(x, start, std::back_inserter(stream), std::plus());
  }
  job.launch("chacha", {blocks}, {64}, job.input(key), job.output(stream));
}

void edit_distance(Job& job) {
  constexpr int kWordLength = 24;
  constexpr int kQueryLength = 19;
  const auto words = random_letters(job.pick(256, 4096, 32768) * kWordLength, 1, 6);
  const auto query = random_letters(kQueryLength, 2, 6);
  std::vector<cl_uint> distances;
  std::vector<int> above(kQueryLength + 1);
  std::vector<int> row(kQueryLength + 1);
  for (auto word = words.begin(); word != words.end(); word += kWordLength) {
    std::iota(row.begin(), row.end(), 0);
    for (int i = 0; i < kWordLength; ++i) {
      std::swap(above, row);
      row[0] = i + 1;
      for (int j = 0; j < kQueryLength; ++j) {
        row[j + 1] = std::min({above[j] + (word[i] == query[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1});
      }
    }
    distances.push_back(row.back());
  }
  job.launch("edit_distance", {distances.size()}, {64}, job.input(words), job.input(query), job.output(distances),
             kQueryLength);
}

cl_uint divide_byte(cl_uint crc) {
  for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 * 0xedb88320);
  return crc;
}

void crc32(Job& job) {
  constexpr cl_uint kLength = 100;
  std::vector<cl_uint> sums(job.pick(500, 10000, 30000));
  const auto messages = random_bytes(sums.size() * kLength, 1);
  for (std::size_t i = 0; i < messages.size(); ++i) sums[i / kLength] = ~divide_byte(~sums[i / kLength] ^ messages[i]);
  std::vector<cl_uint> table(256);
  for (cl_uint byte = 0; byte < table.size(); ++byte) table[byte] = divide_byte(byte);
  job.launch("crc32", {sums.size()}, {}, job.input(messages), job.input(table), job.output(sums), kLength);
}

void collatz(Job& job) {
  constexpr cl_ulong kFirst = 5000000001;
  std::vector<cl_uint> steps(job.pick(512, 6144, 49152));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (cl_ulong n = kFirst + i; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps[i];
  }
  job.launch("collatz", {steps.size()}, {128}, job.output(steps), kFirst);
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

void floyd_warshall(Job& job) {
  const cl_uint nodes = job.pick(24, 40, 250);
  auto paths = random_words(nodes * nodes, 1);
  for (cl_uint& length : paths) length %= 1000;
  const Buffer* source = &job.input(paths);
  for (cl_uint via = 0; via < nodes; ++via) {
    for (cl_uint from = 0; from < nodes; ++from) {
      for (cl_uint to = 0; to < nodes; ++to) {
        cl_uint& length = paths[from * nodes + to];
        length = std::min(length, paths[from * nodes + via] + paths[via * nodes + to]);
      }
    }
  }
  const std::array targets{&job.output(paths), &job.scratch(paths.size() * sizeof(cl_uint))};
  for (cl_uint via = 0; via < nodes; ++via) {
    const Buffer* target = targets[(nodes - 1 - via) % 2];
    job.launch("floyd_warshall", {nodes, nodes}, {}, *std::exchange(source, target), *target, nodes, via);
  }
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

}  // namespace

std::vector<Workload> integer_workloads() {
  return {{"scan", scan},
          {"bitonic_sort", bitonic_sort},
          {"histogram", histogram},
          {"binary_search", binary_search},
          {"chacha", chacha},
          {"edit_distance", edit_distance},
          {"crc32", crc32},
          {"collatz", collatz},
          {"hash_join", hash_join},
          {"floyd_warshall", floyd_warshall},
          {"radix_split", radix_split}};
}

}  // namespace teracl::bench
