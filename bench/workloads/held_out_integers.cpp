// Workloads that no optimisation is tuned on: text and integers.
#include <algorithm>
#include <numeric>

#include "bench/job.h"

namespace teracl::bench {
namespace {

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

void collatz(Job& job) {
  constexpr cl_ulong kFirst = 5000000001;
  std::vector<cl_uint> steps(job.pick(512, 6144, 49152));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (cl_ulong n = kFirst + i; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps[i];
  }
  job.launch("collatz", {steps.size()}, {128}, job.output(steps), kFirst);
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

std::vector<Workload> held_out_integer_workloads() {
  return {{"crc32", crc32},
          {"string_search", string_search},
          {"hash_join", hash_join},
          {"collatz", collatz},
          {"radix_split", radix_split}};
}

}  // namespace teracl::bench
