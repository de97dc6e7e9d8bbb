// Code that takes sizes and arguments as constant, and private arrays in registers.

#include <gmock/gmock.h>

#include <numeric>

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
