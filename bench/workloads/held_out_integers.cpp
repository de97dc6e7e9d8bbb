// Workloads that no optimisation is tuned on: text and integers.
#include <algorithm>
#include <numeric>

#include "bench/job.h"

namespace teracl::bench {
namespace {

std::vector<cl_uchar> random_letters(std::size_t count, unsigned seed, unsigned alphabet) {
  auto letters = random_bytes(count, seed);
  for (cl_uchar& letter : letters) letter = 'a' + letter % alphabet;
  return letters;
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
          {"edit_distance", edit_distance},
          {"collatz", collatz},
          {"radix_split", radix_split}};
}

}  // namespace teracl::bench
