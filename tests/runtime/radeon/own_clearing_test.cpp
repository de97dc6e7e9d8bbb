// Short kernels that clear their own local memory. Whatever they do not clear, the virtual card fills with rubbish.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <numeric>

#include "compiler/sizes.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using r600::abi::kWipedWord;
using testing::Each;
using Words = std::vector<std::uint32_t>;

constexpr std::uint64_t kGroups = 5;

class OwnClearing : public OnEachChip {
 protected:
  [[nodiscard]] static std::string kernel_with(std::string_view body) {
    return fmt::format(R"(kernel void k(global uint* data, volatile local uint* words) {{
      data += (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
      {}
    }})",
                       body);
  }

  [[nodiscard]] static bool clears(std::string_view body, std::uint64_t items = 64) {
    return busy_code(kernel_with(body), *r600::find_chip(GetParam()), {64, 1, 1}, {{items, 1, 1}})
        .layout.clears_local_memory;
  }

  // Each item's word of `data` starts as `first` plus its number.
  Words run(DeviceKernel& kernel, const Extent& size, std::uint64_t local_bytes, std::uint32_t first = 0) {
    Words words(kGroups * volume(size));
    std::iota(words.begin(), words.end(), first);
    const BufferValue data = upload(words);
    stream().launch(kernel, grid_of({kGroups, 1, 1}, size), std::vector<ParameterValue>{data, LocalValue{local_bytes}});
    return download<std::uint32_t>(data);
  }
};

TEST_P(OwnClearing, IsOnlyForFewReadsInSmallLaunches) {
  EXPECT_TRUE(clears("*data = words[*data];"));
  EXPECT_FALSE(clears("*data = words[*data];", 1 << 20));
  EXPECT_FALSE(clears("for (uint n = *data; n != 0; n = words[n]) ++*data;"));
  EXPECT_FALSE(clears("*data = 1;"));
}

// The sizes lie on both sides of what a group's threads clear.
TEST_P(OwnClearing, ShowsNothingUnwrittenInsideTheAllocation) {
  for (const Extent& size : {Extent{1, 1, 1}, {3, 1, 1}, {100, 1, 1}, {256, 1, 1}, {5, 7, 3}, {1, 9, 8}}) {
    const std::uint64_t covered = volume(size) * r600::abi::kClearedBytes;
    for (const std::uint64_t bytes : {std::uint64_t{4}, covered, covered + 4, 3 * covered}) {
      DeviceKernel& kernel =
          build(kernel_with(fmt::format("*data = words[*data % {0}] + words[{0} - 1 - *data % {0}];", bytes / 4)));
      EXPECT_THAT(run(kernel, size, bytes), Each(2 * kWipedWord)) << fmt::format("{} bytes for {}", bytes, size);
    }
  }
}

TEST_P(OwnClearing, ShowsNothingOutsideTheAllocation) {
  for (const char* body :
       {"*data = words[*data];", "*data = words[5000];", "*data = atomic_or(words + *data, 0);",
        "*data = atomic_cmpxchg(words + *data, 1, 2);",
        "uint part = ((volatile local ushort*)words)[2 * *data + 1]; *data = part << 16 | 0xBEEF;"}) {
    EXPECT_TRUE(clears(body)) << body;
    for (const std::uint32_t first : {0, 4000, -100})
      EXPECT_THAT(run(build(kernel_with(body)), {64, 1, 1}, 8, first), Each(kWipedWord)) << body;
  }
}

TEST_P(OwnClearing, ReadsTheLastBytesAndKeepsWhatEarlyWavesWrote) {
  const char* body = R"(volatile local uchar* bytes = (volatile local uchar*)words;
    const uint item = get_local_id(0);
    bytes[4095 - item] = item;
    barrier(CLK_LOCAL_MEM_FENCE);
    *data = bytes[3840 + item] << 16 | ((volatile local ushort*)words)[2047];)";
  EXPECT_TRUE(clears(body));
  Words expected;
  for (std::uint32_t i = 0; i < kGroups * 256; ++i) expected.push_back(((255 - (i % 256)) << 16) | 1);
  EXPECT_EQ(run(build(kernel_with(body)), {256, 1, 1}, 4096), expected);
}

// A kernel is busy after 64 such launches, and then knows its group's size and may merge its items.
// The launches are small enough to clear their own even on Cedar.
TEST_P(OwnClearing, ShowsNothingOfItsOwnVariablesInGeneralOrBusyCode) {
  for (const Extent& size : {Extent{64, 1, 1}, {5, 7, 3}, {16, 8, 1}}) {
    DeviceKernel& kernel =
        build(kernel_with("volatile local uint own[200]; *data = own[199] + own[*data % 200] + own[*data + 9000];"));
    for (int launch = 0; launch < 70; ++launch)
      ASSERT_THAT(run(kernel, size, 4), Each(3 * kWipedWord)) << fmt::format("launch {} of {}", launch, size);
  }
}

INSTANTIATE_TEST_SUITE_P(Radeon, OwnClearing, testing::ValuesIn(kTestChips), chip_name);

}  // namespace
}  // namespace teracl::runtime::radeon
