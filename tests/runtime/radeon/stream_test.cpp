#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "kmd_shim/virtual/control.h"
#include "runtime/error.h"
#include "runtime/radeon/local_memory.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Bytes = std::vector<std::byte>;

Bytes random_bytes(std::size_t count) {
  std::mt19937 random(count);
  Bytes bytes(count);
  std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
  return bytes;
}

template <typename Visit>
void for_each_byte(const Extent& box, const BoxLayout& a, const BoxLayout& b, Visit visit) {
  for (std::uint64_t i = 0; i < box[0] * box[1] * box[2]; ++i) {
    const auto place = [&](const BoxLayout& layout) {
      return layout.offset + (i % box[0]) + (i / box[0] % box[1] * layout.row_pitch) +
             (i / box[0] / box[1] * layout.slice_pitch);
    };
    visit(place(a), place(b), i % box[0]);
  }
}

using Streams = OnEachChip;

TEST_P(Streams, NewBuffersHoldZerosEvenWhereAnOldOneLay) {
  std::unique_ptr<Memory> old = context().allocate(5000);
  const std::uint64_t address = old->device_address(32);
  stream().fill(random_bytes(4), *old, {}, {5000, 1, 1});
  stream().finish();
  old.reset();
  const BufferValue fresh = zeros(5000);
  EXPECT_EQ(fresh.memory->device_address(32), address);
  EXPECT_THAT(download<std::uint8_t>(fresh), Each(0));
}

TEST_P(Streams, MovesAndFillsBoxesOfBytes) {
  const Bytes host = random_bytes(40000);
  const BufferValue a = zeros(host.size());
  const BufferValue b = zeros(host.size());
  Bytes in_a(host.size());
  Bytes in_b(host.size());
  // More rows than one submission holds.
  const Extent box{6, 50, 40};
  const BoxLayout odd{.offset = 3, .row_pitch = 7, .slice_pitch = 401};
  const BoxLayout dense{.offset = 20001, .row_pitch = 6, .slice_pitch = 300};
  const Bytes pattern = random_bytes(2);

  stream().write(host.data(), dense, *a.memory, odd, box);
  for_each_byte(box, dense, odd, [&](auto from, auto to, auto) { in_a[to] = host[from]; });
  stream().copy(*a.memory, odd, *b.memory, dense, box);
  for_each_byte(box, odd, dense, [&](auto from, auto to, auto) { in_b[to] = in_a[from]; });
  stream().fill(pattern, *b.memory, odd, box);
  for_each_byte(box, odd, odd, [&](auto, auto to, auto x) { in_b[to] = pattern[x % 2]; });
  Bytes read(host.size());
  Bytes expected(host.size());
  stream().read(*b.memory, dense, read.data(), odd, box);
  for_each_byte(box, dense, odd, [&](auto from, auto to, auto) { expected[to] = in_b[from]; });

  EXPECT_EQ(download<std::byte>(a), in_a);
  EXPECT_EQ(download<std::byte>(b), in_b);
  EXPECT_EQ(read, expected);
}

TEST_P(Streams, AWriteSeesWhatAnEarlierReadBringsToTheHost) {
  const BufferValue from = upload(random_bytes(100));
  const BufferValue to = zeros(100);
  Bytes between(100);
  stream().read(*from.memory, {}, between.data(), {}, {100, 1, 1});
  stream().write(between.data(), {}, *to.memory, {}, {100, 1, 1});
  EXPECT_EQ(download<std::byte>(to), random_bytes(100));
}

TEST_P(Streams, RecordedWorkSurvivesTheHeapsGrowth) {
  DeviceKernel& kernel = build("kernel void test(global int* x, int step) { *x = *x * 2 + step; }");
  const BufferValue counter = zeros(4);
  for (int step = 0; step < 200; ++step) launch(kernel, 1, 1, {counter, by_value(step % 2)});
  const Bytes large = random_bytes((3 << 20) + 1);
  const BufferValue grown = upload(large);
  EXPECT_THAT(download<std::uint32_t>(counter), ElementsAre(0x55555555));
  EXPECT_TRUE(download<std::byte>(grown) == large);
}

TEST_P(Streams, ConstantsShowEarlierTransfersAndLaunchesWhereverTheyLie) {
  DeviceKernel& reader = build(R"(
    kernel void test(global int* out, constant int* a, global short* b, global int* c, global int* d, int n) {
      out[n] = a[70] + 10 * b[3] + 100 * *c + 1000 * d[1];
    })");
  DeviceKernel& writer = build("kernel void test(global int* c) { *c = 7; }");
  std::vector<int> counting(200);
  std::iota(counting.begin(), counting.end(), 0);
  const BufferValue a = upload(counting);
  const BufferValue b = upload<short>({1, 2, 3, -4});
  const BufferValue c = upload<int>({5});
  const BufferValue d = upload<int>({0, 6});
  const BufferValue out = zeros(4 * 5);
  launch(reader, 1, 1, {out, a, b, c, d, by_value(0)});
  stream().copy(*d.memory, {.offset = 4}, *c.memory, {}, {4, 1, 1});
  launch(reader, 1, 1, {out, a, b, c, d, by_value(1)});
  stream().copy(*d.memory, {}, *c.memory, {}, {4, 1, 1});
  launch(writer, 1, 1, {c});
  launch(reader, 1, 1, {out, a, b, c, d, by_value(2)});
  launch(reader, 1, 1, {out, BufferValue{a.memory, 256, 400}, b, c, d, by_value(3)});
  launch(reader, 1, 1, {out, BufferValue{a.memory, 128, 400}, b, c, d, by_value(4)});
  EXPECT_THAT(download<int>(out), ElementsAre(6530, 6630, 6730, 6794, 6762));
}

TEST_P(Streams, AConstantThatIsNeverReadMayBeNullOrPastItsBuffer) {
  DeviceKernel& kernel =
      build("kernel void test(global int* out, constant int* a, int n) { out[n] = n < 2 ? 1 : a[999]; }");
  const BufferValue out = zeros(8);
  launch(kernel, 1, 1, {out, BufferValue{}, by_value(0)});
  launch(kernel, 1, 1, {out, zeros(4), by_value(1)});
  EXPECT_THAT(download<int>(out), ElementsAre(1, 1));
}

TEST_P(Streams, SlicesOfALaunchSeeTheWholeLaunchsIds) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* out) {
      size_t at = 0, group = 0;
      for (int d = 2; d >= 0; --d) {
        at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        group = group * get_global_size(d) + get_group_id(d) * get_local_size(d) + get_local_id(d);
      }
      out[at] += 1 + (at != group) + (get_num_groups(1) * get_local_size(1) != get_global_size(1));
    })");
  for (Grid grid : {grid_of({7, 30, 9}, {5, 3, 2}), grid_of({66000, 1, 1}, {1, 1, 1})}) {
    grid.global_offset = {100, 200, 300};
    const BufferValue out = zeros(4 * grid.global_size[0] * grid.global_size[1] * grid.global_size[2]);
    stream().launch(kernel, grid, std::vector<ParameterValue>{out});
    const auto counts = download<std::uint32_t>(out);
    EXPECT_EQ(std::ranges::count(counts, 1), counts.size());
  }
}

TEST_P(Streams, LocalMemoryShowsNothingOfAnEarlierSubmission) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* out, local uint* words) {
      for (uint n = get_local_id(0); n < 8160; n += 64) out[n] = words[n];
    })");
  const BufferValue out = zeros(4 * 8160);
  for (int submission = 0; submission < 2; ++submission) {
    launch(kernel, 1, 64, {out, LocalValue{out.size}});
    EXPECT_EQ(std::ranges::count(download<std::uint32_t>(out), r600::abi::kWipedWord), 8160);
  }
}

INSTANTIATE_TEST_SUITE_P(Radeon, Streams, testing::Values("cayman", "cypress", "cedar"), chip_name);

TEST(Faults, LostMemoryFailsOneAllocation) {
  Gpu gpu("cayman");
  ASSERT_TRUE(vgpu::inject_fault("no-memory:1"));
  EXPECT_THAT([&] { gpu.zeros(64); },
              testing::Throws<Error>(testing::Property(&Error::code, CL_MEM_OBJECT_ALLOCATION_FAILURE)));
  EXPECT_THAT(gpu.download<int>(gpu.zeros(64)), Each(0));
}

TEST(Faults, ARefusedSubmissionFailsItsWorkAndLeavesTheStreamUsable) {
  Gpu gpu("cayman");
  const BufferValue buffer = gpu.upload(random_bytes(64));
  ASSERT_TRUE(vgpu::inject_fault("refuse:1"));
  gpu.stream().fill(Bytes(4), *buffer.memory, {}, {64, 1, 1});
  EXPECT_THAT([&] { gpu.stream().finish(); }, ThrowsMessage<Error>(HasSubstr("refused")));
  EXPECT_EQ(gpu.download<std::byte>(buffer), random_bytes(64));
}

TEST(Faults, AResetLosesTheContextButNotTheDevice) {
  Gpu gpu("cayman");
  const BufferValue buffer = gpu.upload(random_bytes(64));
  ASSERT_TRUE(vgpu::inject_fault("reset:1"));
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { return gpu.download<int>(buffer); }, ThrowsMessage<Error>(HasSubstr("was reset")));
  }
  Gpu again("cayman");
  EXPECT_EQ(again.download<std::byte>(again.upload(random_bytes(64))), random_bytes(64));
}

}  // namespace
}  // namespace teracl::runtime::radeon
