#include "runtime/cpu/spare_memory.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace teracl::runtime::cpu {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;

ZeroedBytes used(ZeroedBytes bytes) {
  bytes.data()[bytes.size() / 2] = std::byte{1};
  return bytes;
}

TEST(ZeroedBytes, PopulatingTouchesPagesAndChangesNoByte) {
  if (madvise(nullptr, 0, MADV_POPULATE_WRITE) != 0) GTEST_SKIP() << "it needs Linux 5.14";
  const ZeroedBytes bytes(40 * kMiB + 5);
  bytes.data()[7] = std::byte{9};
  std::stop_source stopped;
  stopped.request_stop();
  bytes.populate(stopped.get_token());
  EXPECT_FALSE(bytes.was_touched());
  bytes.populate({});
  EXPECT_TRUE(bytes.was_touched());
  EXPECT_EQ(bytes.data()[7], std::byte{9});
  EXPECT_EQ(std::count(bytes.data(), bytes.data() + bytes.size(), std::byte{0}), bytes.size() - 1);
}

TEST(ZeroedBytes, KeepsASmallTableWithinAPage) {
  std::vector<ZeroedBytes> tables;
  for (std::uint64_t size = 4; size <= 1024; size += 4) {
    const auto start = reinterpret_cast<std::uintptr_t>(tables.emplace_back(size).data());
    EXPECT_EQ(start / 4096, (start + size - 1) / 4096) << size;
  }
}

TEST(SpareMemory, ClearsWhatItReuses) {
  SpareMemory spare;
  ZeroedBytes first = spare.take(3 * kMiB);
  const std::byte* address = first.data();
  std::memset(first.data(), 0xAB, first.size());
  spare.give_back(std::move(first));

  const ZeroedBytes second = spare.take(2 * kMiB);
  EXPECT_EQ(second.data(), address);
  EXPECT_EQ(std::count(second.data(), second.data() + 2 * kMiB, std::byte{0}), 2 * kMiB);
  EXPECT_EQ(spare.bytes_kept(), 0U);
}

TEST(SpareMemory, ReusesNothingTooSmallOrFarTooLarge) {
  SpareMemory spare;
  spare.give_back(used(spare.take(4 * kMiB)));
  EXPECT_EQ(spare.take(4 * kMiB + 1).size(), 4 * kMiB + 1);
  EXPECT_EQ(spare.take(kMiB).size(), kMiB);
  EXPECT_EQ(spare.bytes_kept(), 4 * kMiB);
}

TEST(SpareMemory, KeepsOnlyUsedMemoryUpToItsLimit) {
  SpareMemory spare;
  spare.give_back(spare.take(100 * kMiB));
  EXPECT_EQ(spare.bytes_kept(), 0U);
  for (int count = 0; count < 3; ++count) spare.give_back(used(ZeroedBytes(100 * kMiB)));
  spare.give_back(used(ZeroedBytes(SpareMemory::kMostBytesKept + 1)));
  EXPECT_EQ(spare.bytes_kept(), 200 * kMiB);
}

}  // namespace
}  // namespace teracl::runtime::cpu
