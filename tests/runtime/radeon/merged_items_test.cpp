// Launches large enough that each thread runs several work-items.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>

#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t kGroupSize = 256;
constexpr std::uint32_t kItems = 400 * kGroupSize;

unsigned items_per_thread(std::string_view source, const r600::Chip& chip, const compiler::Extent& local_size) {
  return busy_code(source, chip, local_size).layout.arrangement.items_per_thread;
}

class MergedItems : public OnEachChip {
 protected:
  // `body` sees `in`, which holds scrambled words, `out`, which holds zeros, `n` and the global id `i`.
  Words run(const std::string& body, std::uint32_t n = 0, std::uint32_t group_size = kGroupSize) {
    const std::string source =
        "kernel void k(global const uint* in, global uint* out, uint n) { uint i = get_global_id(0);" + body + "}";
    const r600::Arrangement arrangement = busy_code(source, *r600::find_chip(GetParam()), {group_size, 1, 1},
                                                    {{kItems / group_size * group_size, 1, 1}}, {{2, 0, n}})
                                              .layout.arrangement;
    EXPECT_GT(
        group_size == kGroupSize ? arrangement.items_per_thread : arrangement.items_per_thread * arrangement.joined,
        1U);
    const BufferValue in = upload(input_);
    const BufferValue out = zeros(4 * kItems);
    launch(build(source), kItems / group_size, group_size, {in, out, by_value(n)});
    return download<std::uint32_t>(out);
  }

  template <typename Function>
  static Words for_each_item(Function function) {
    Words words(kItems);
    for (std::uint32_t i = 0; i < kItems; ++i) words[i] = function(i);
    return words;
  }

  Words input_ = for_each_item([](std::uint32_t i) { return (i + 1) * 2654435761U; });
};

TEST_P(MergedItems, StopAtBoundsInsideAThread) {
  const std::uint32_t n = kItems - 3;
  EXPECT_EQ(run("if (i >= 2 && i < n) out[i] = in[i - 2] + in[i];", n),
            for_each_item([&](std::uint32_t i) { return i >= 2 && i < n ? input_[i - 2] + input_[i] : 0; }));
}

TEST_P(MergedItems, ReadTheStartOfABufferThoughTheFirstItemSitsOut) {
  EXPECT_EQ(run("if (i >= 3) out[i] = (in + (int)n)[i - 1];", -2),
            for_each_item([&](std::uint32_t i) { return i >= 3 ? input_[i - 3] : 0; }));
}

TEST_P(MergedItems, LeaveALoopOneByOne) {
  EXPECT_EQ(
      run("uint v = in[i] >> 24, steps = 0; for (; v > 1; ++steps) v = v & 1 ? 3 * v + 1 : v / 2; out[i] = steps;"),
      for_each_item([&](std::uint32_t i) {
        std::uint32_t steps = 0;
        for (std::uint32_t v = input_[i] >> 24; v > 1; ++steps) v = (v & 1) != 0 ? (3 * v) + 1 : v / 2;
        return steps;
      }));
}

TEST_P(MergedItems, PassDataThroughLocalMemory) {
  EXPECT_EQ(run(R"(local uint tile[256];
                   uint item = get_local_id(0);
                   tile[item] = in[i];
                   barrier(CLK_LOCAL_MEM_FENCE);
                   out[i] = tile[255 - item] - tile[n];)",
                7),
            for_each_item([&](std::uint32_t i) { return input_[i ^ 255] - input_[(i & ~255U) + 7]; }));
}

TEST_P(MergedItems, EachDoTheirOwnAtomics) {
  EXPECT_EQ(run("atomic_inc(out + (i >> 8));"),
            for_each_item([](std::uint32_t i) { return i < kItems / kGroupSize ? kGroupSize : 0; }));
}

TEST_P(MergedItems, KeepTheirPrivateArraysApart) {
  EXPECT_EQ(run("uint own[80]; for (uint k = 0; k < n; ++k) own[k] = i * k; out[i] = own[in[i] >> 29];", 8),
            for_each_item([&](std::uint32_t i) { return i * (input_[i] >> 29); }));
}

TEST_P(MergedItems, StoreBytesAndShortsAtEveryAlignment) {
  for (const std::uint32_t n : {0, 1, 2, 3}) {
    Words expected(kItems);
    const std::span bytes = std::as_writable_bytes(std::span(expected));
    for (std::uint32_t i = 0; i < kItems; ++i) bytes[i + n] = static_cast<std::byte>(input_[i] >> 9);
    EXPECT_EQ(run("((global uchar*)out)[i + (n ^ in[0])] = in[i] >> 9;", n ^ input_[0]), expected);

    std::ranges::fill(expected, 0);
    for (std::uint32_t i = 0; i < kItems; ++i) std::memcpy(&bytes[2 * (i + n)], &input_[i], 2);
    EXPECT_EQ(run("((global short*)out)[i + (n ^ in[0])] = in[i];", n ^ input_[0]), expected);
  }
}

TEST_P(MergedItems, JoinGroupsThatAreTooSmall) {
  constexpr std::uint32_t kSmall = 31;  // It makes 3303 groups, so the last has no partners.
  EXPECT_EQ(run("out[i] += in[i] / n + get_group_id(0) * get_local_id(0);", 77, kSmall),
            for_each_item([&](std::uint32_t i) {
              return i < kItems / kSmall * kSmall ? (input_[i] / 77) + (i / kSmall * (i % kSmall)) : 0;
            }));
}

TEST_P(MergedItems, ReadBytesAtEveryAlignment) {
  const std::span bytes = std::as_bytes(std::span(input_));
  for (const std::uint32_t n : {0, 1, 2, 3}) {
    // The argument is hidden, so that the alignment is not known.
    EXPECT_EQ(run("global const uchar* p = (global const uchar*)in + (n ^ in[0]) + i; out[i] = p[0] + 3 * p[2];",
                  n ^ input_[0]),
              for_each_item([&](std::uint32_t i) {
                return std::to_integer<std::uint32_t>(bytes[i + n]) +
                       (3 * std::to_integer<std::uint32_t>(bytes[i + n + 2]));
              }));
  }
}

TEST_P(MergedItems, StoreThreeBytesEachAtAnUnknownAlignment) {
  for (const std::uint32_t n : {0, 1, 2, 3}) {
    Words expected(kItems);
    const std::span bytes = std::as_writable_bytes(std::span(expected));
    for (std::uint32_t i = 0; i < kItems; ++i) std::memcpy(&bytes[(3 * i) + n], &input_[i], 3);
    EXPECT_EQ(run("for (int k = 0; k < 3; ++k) ((global uchar*)out)[3 * i + k + (n ^ in[0])] = in[i] >> 8 * k;",
                  n ^ input_[0]),
              expected);
  }
}

TEST_P(MergedItems, ShareTheClampedNeighboursOfAWindow) {
  EXPECT_EQ(run("for (int d = -2; d <= 2; ++d) out[i] += (d + 3) * in[clamp((int)i + d, 0, (int)n)];", kItems - 1),
            for_each_item([&](std::uint32_t i) {
              std::uint32_t sum = 0;
              for (int d = -2; d <= 2; ++d)
                sum += (d + 3) * input_[std::clamp<int>(static_cast<int>(i) + d, 0, kItems - 1)];
              return sum;
            }));
}

INSTANTIATE_TEST_SUITE_P(Radeon, MergedItems, testing::Values("cayman", "cedar"), chip_name);

TEST(Merging, LeavesAnOddGroupWithOnlyLocalMemoryAlone) {
  EXPECT_EQ(items_per_thread("kernel void k(local uint* out, uint a, uint b) { out[get_local_id(0)] = a * b / 7; }",
                             *r600::find_chip("cayman"), {63, 1, 1}),
            1U);
}

TEST(Merging, LeavesSubGroupsAlone) {
  EXPECT_EQ(items_per_thread("kernel void k(global uint* out) { out[get_global_id(0)] = sub_group_reduce_add(*out); }",
                             *r600::find_chip("cayman"), {256, 1, 1}),
            1U);
}

TEST(Merging, LeavesItemsThatWaitForEachOtherAlone) {
  EXPECT_EQ(items_per_thread(R"(kernel void k(volatile global uint* turn) {
                                  while (*turn < get_group_id(0)) {}
                                  atomic_max(turn, get_group_id(0) + 1);
                                })",
                             *r600::find_chip("cayman"), {64, 1, 1}),
            1U);
}

TEST(Merging, KeepsWavesWholeAndGroupsWithLocalMemoryApart) {
  const r600::Chip& chip = *r600::find_chip("cayman");
  constexpr std::string_view kSource = R"(kernel void k(global uint* out, local uint* in) {
    uint v = get_global_id(0);
    for (uint round = *in; round != 0; --round) v = (v ^ (v >> 3)) + round;
    out[get_global_id(0)] = v;
  })";
  EXPECT_EQ(items_per_thread(kSource, chip, {128, 1, 1}), 2U);
  EXPECT_EQ(items_per_thread(kSource, chip, {64, 1, 1}), 1U);
  EXPECT_EQ(busy_code(kSource, chip, {1, 256, 1}).layout.arrangement.merging, r600::Merging::Rows);
}

TEST(Regrouping, SpreadsAFewGroupsOverTheSimdsUnlessTheyShareMemory) {
  const auto parts = [](std::string_view space) {
    const std::string source = "kernel void k(global uint* out, " + std::string(space) + R"( uint* in) {
      uint v = get_global_id(0);
      for (uint round = *in; round != 0; --round) {
        for (int step = 0; step < 16; ++step) v = v * v + round;
      }
      out[get_global_id(0)] = v;
    })";
    return busy_code(source, *r600::find_chip("cayman"), {256, 1, 1}, {{1024, 1, 1}}).layout.arrangement.parts;
  };
  EXPECT_GT(parts("global"), 1U);
  EXPECT_EQ(parts("local"), 1U);
}

}  // namespace
}  // namespace teracl::runtime::radeon
