// Code that takes sizes and arguments as constant, and private arrays in registers.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "runtime/radeon/specializer.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using testing::ElementsAre;
using testing::Field;
using Words = std::vector<std::uint32_t>;

using Specialized = OnEachChip;

TEST_P(Specialized, FollowsAnArgumentAndASizeThatChange) {
  DeviceKernel& kernel = build(R"(kernel void k(global uint* out, uint n) {
    uint sum = get_global_size(0);
    for (uint k = 0; k < n; ++k) sum = 3 * sum + get_global_id(0);
    out[get_global_id(0)] = sum;
  })");
  for (const auto [groups, n] : {std::pair(37U, 5U), {37, 5}, {37, 9}, {41, 9}, {37, 5}}) {
    const std::uint32_t items = 64 * groups;
    const BufferValue out = zeros(4 * items);
    launch(kernel, groups, 64, {out, by_value(n)});
    Words expected(items, items);
    for (std::uint32_t i = 0; i < items; ++i) {
      for (std::uint32_t k = 0; k < n; ++k) expected[i] = (3 * expected[i]) + i;
    }
    EXPECT_EQ(download<std::uint32_t>(out), expected);
  }
}

// The last row ends with its buffers, so the rounds past its end read rubbish and gather with it.
TEST_P(Specialized, SumsRowsOfAnyLengthThroughAnIndex) {
  constexpr std::uint32_t kRows = 2048;
  for (const std::uint32_t longest : {3, 40}) {
    std::mt19937 random(longest);
    Words table(100);
    std::ranges::generate(table, std::ref(random));
    Words starts{0};
    Words columns;
    Words expected(kRows, 1);
    for (std::uint32_t& sum : expected) {
      for (std::uint32_t left = random() % (longest + 1); left > 0; --left)
        sum = (3 * sum) + table[columns.emplace_back(random() % table.size())];
      starts.push_back(columns.size());
    }
    const BufferValue out = zeros(4 * kRows);
    launch(build(R"(kernel void k(global uint* out, global uint* starts, global uint* columns, global uint* table) {
      const uint row = get_global_id(0);
      uint sum = 1;
      for (uint i = starts[row]; i < starts[row + 1]; ++i) sum = 3 * sum + table[columns[i]];
      out[row] = sum;
    })"),
           kRows / 64, 64, {out, upload(starts), upload(columns), upload(table)});
    EXPECT_EQ(download<std::uint32_t>(out), expected);
  }
}

// The base of the stores, which the host computes, lies far before the heap.
TEST_P(Specialized, StoresThroughAPointerThatStartsOutsideItsBuffer) {
  constexpr std::uint32_t kItems = 16384;
  const BufferValue out = zeros(8 * kItems);
  launch(build(R"(kernel void k(global uint* out, int back) {
    global uint* before = out - back;
    before[get_global_id(0) + 50000000] = get_global_id(0);
    before[get_global_id(0) + 50016384] = get_global_id(0) + 16384;
  })"),
         kItems / 64, 64, {out, by_value(50'000'000)});
  Words expected(2 * kItems);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(download<std::uint32_t>(out), expected);
}

TEST_P(Specialized, SuggestsTilesOnlyForAKernelThatReadsAnImage) {
  DeviceKernel& reader =
      build("kernel void k(read_only image2d_t in, global float4* out) { *out = read_imagef(in, (int2)0); }");
  EXPECT_THAT(reader.suggest_local_size({1024, 768, 1}), ElementsAre(32, 8, 1));
  EXPECT_THAT(reader.suggest_local_size({1024, 1, 1}), ElementsAre(256, 1, 1));
  EXPECT_THAT(reader.suggest_local_size({1024, 769, 1}), ElementsAre(256, 1, 1));
  EXPECT_THAT(build("kernel void k() {}").suggest_local_size({1024, 768, 1}), ElementsAre(256, 1, 1));
}

TEST_P(Specialized, IndexesWordsAndBytesInRegisters) {
  constexpr std::uint32_t kItems = 256;
  const BufferValue out = zeros(4 * kItems);
  launch(build(R"(kernel void k(global uint* out, uint n) {
    const uint i = get_global_id(0);
    uint words[30] = {0};
    uchar bytes[40] = {0};
    for (uint k = 0; k < n; ++k) words[k * i % 30] += ++bytes[(k + i) * k % 40];
    out[i] = words[i % 30] + 1000 * words[3] + 1000000 * bytes[i % 40];
  })"),
         1, kItems, {out, by_value(50U)});
  Words expected;
  for (std::uint32_t i = 0; i < kItems; ++i) {
    std::array<std::uint32_t, 30> words{};
    std::array<std::uint8_t, 40> bytes{};
    for (std::uint32_t k = 0; k < 50; ++k) words.at(k * i % 30) += ++bytes.at((k + i) * k % 40);
    expected.push_back(words.at(i % 30) + (1000 * words[3]) + (1000000 * bytes.at(i % 40)));
  }
  EXPECT_EQ(download<std::uint32_t>(out), expected);
}

TEST_P(Specialized, KeepsAWildIndexAwayFromOtherRegisters) {
  Words indices(256);
  std::iota(indices.begin(), indices.end(), -128);
  const BufferValue data = upload(indices);
  launch(build(R"(kernel void k(global int* data) {
    volatile int own[20];
    const int index = data[get_global_id(0)];
    own[index] = 77777;
    data[get_global_id(0)] = index;
  })"),
         1, indices.size(), {data});
  EXPECT_EQ(download<std::uint32_t>(data), indices);
}

INSTANTIATE_TEST_SUITE_P(Radeon, Specialized, testing::Values("cayman", "cypress"), chip_name);

TEST(Specializer, AssumesOnlyWhatHasNeverChanged) {
  r600::CompiledKernel general;
  general.layout.steering_parameters = {0, 1};
  Specializer specializer(general, *r600::find_chip("cayman"), 24);
  const auto launch = [&](std::uint64_t groups, std::uint32_t first, std::uint32_t second) {
    const std::array values{by_value(first), by_value(second)};
    return specializer.specialize({}, grid_of({groups, 1, 1}, {64, 1, 1}), values);
  };
  EXPECT_EQ(launch(4, 7, 1).known_words.size(), 2);
  EXPECT_FALSE(specializer.is_busy());
  EXPECT_THAT(launch(4, 7, 2).known_words, ElementsAre(Field(&compiler::KnownWord::value, 7)));
  EXPECT_TRUE(launch(4, 7, 1).global_size);
  EXPECT_FALSE(launch(400, 7, 1).global_size);
  EXPECT_TRUE(specializer.is_busy());
  const r600::Variant last = launch(4, 7, 1);
  EXPECT_FALSE(last.global_size);
  EXPECT_EQ(last.known_words.size(), 1);
  EXPECT_EQ(specializer.assumptions(), 1);
}

}  // namespace
}  // namespace teracl::runtime::radeon
