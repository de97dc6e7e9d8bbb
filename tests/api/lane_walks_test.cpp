// Ways in which libraries' kernels walk through memory, each of which the CPU runs in a way of its own.
#include <algorithm>
#include <random>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using Words = std::vector<cl_uint>;
using LaneWalks = ApiTest;

Words random_words(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Words words(count);
  for (cl_uint& word : words) word = random() % 1000;
  return words;
}

TEST_F(LaneWalks, EachItemMergesTwoRuns) {
  constexpr cl_uint kItems = 40;
  constexpr cl_uint kRun = 37;
  Words runs = random_words(2 * kRun * kItems, 1);
  Words expected = runs;
  for (std::size_t start = 0; start < runs.size(); start += kRun) std::sort(&runs[start], &runs[start] + kRun);
  for (auto start = expected.begin(); start != expected.end(); start += 2 * kRun) std::sort(start, start + 2 * kRun);
  EXPECT_EQ(run<cl_uint>(R"(kernel void k(global uint* out, global const uint* in, uint run) {
      uint left = 2 * run * get_global_id(0), right = left + run, next = left;
      const uint left_end = right, right_end = right + run;
      while (left < left_end && right < right_end) {
        if (in[right] < in[left]) out[next++] = in[right++];
        else out[next++] = in[left++];
      }
      while (left < left_end) out[next++] = in[left++];
      while (right < right_end) out[next++] = in[right++];
    })",
                         runs.size(), {{kItems}}, buffer(runs), kRun),
            expected);
}

TEST_F(LaneWalks, AStrideMayBeOneOrAnythingElse) {
  constexpr cl_int kCount = 100;
  constexpr cl_int kMiddle = 3 * kCount;
  const Words in = random_words(2 * kMiddle, 2);
  const Kernel copy = kernel(R"(kernel void k(global uint* out, global const uint* in, int start, int from, int to) {
      for (int i = get_global_id(0); i < 100; i += get_global_size(0)) out[i * to + start] = in[i * from + start];
    })");
  for (const auto& [from, to] : {std::pair{1, 1}, {1, 2}, {3, 1}, {0, -1}, {-1, 1}}) {
    Words expected(in.size());
    for (cl_int index = 0; index < kCount; ++index) expected[kMiddle + index * to] = in[kMiddle + index * from];
    const Buffer out = zeros(in.size() * sizeof(cl_uint));
    launch(copy, {{64}}, out, buffer(in), kMiddle, from, to);
    EXPECT_EQ(read<cl_uint>(out), expected) << from << " " << to;
  }
}

}  // namespace
}  // namespace teracl::test
