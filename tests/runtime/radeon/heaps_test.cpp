#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "runtime/error.h"
#include "runtime/radeon/launch.h"
#include "runtime/radeon/transfers.h"
#include "tests/compiler/compile_helpers.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using testing::ElementsAre;

// Each heap has room for only one of its buffers.
class SmallHeaps : public testing::Test {
 protected:
  static constexpr std::uint64_t kHeapBytes = 1 << 20;
  static constexpr std::uint64_t kBufferBytes = kHeapBytes - 8192;

  std::unique_ptr<HeapMemory> filled_with(int value) {
    const std::vector<int> contents(16, value);
    return arena_.allocate(kBufferBytes, std::as_bytes(std::span(contents)));
  }

  void run(std::string_view source, const std::vector<ParameterValue>& values) {
    const auto executable = std::make_shared<compiler::Module>(compiler::build(source, "", compiler::kFewFeatures));
    Kernel kernel(arena_, executable, executable->kernels.at(0));
    record_launch(recorder_, arena_, kernel, grid_of({1, 1, 1}, {3, 1, 1}), values);
    recorder_.drain();
  }

  std::array<int, 3> first_of_each_vector(const HeapMemory& memory) {
    std::array<int, 3> words{};
    record_read(recorder_, memory.start(), {.row_pitch = 16}, reinterpret_cast<std::byte*>(words.data()),
                {.row_pitch = 4}, {4, 3, 1});
    recorder_.drain();
    return words;
  }

  drm::FoundCards found_ = drm::find_cards();
  Arena arena_{*found_.cards.at(0), kHeapBytes};
  Recorder recorder_{arena_};
};

TEST_F(SmallHeaps, KernelsChooseAmongAllThreeAtRunTime) {
  const std::array buffers{filled_with(100), filled_with(200), filled_with(300)};
  EXPECT_EQ(buffers[2]->heap(), 2);
  run(R"(
    kernel void test(global int4* a, global int4* b, global int4* c) {
      int id = get_global_id(0);
      global int4* mine = id == 0 ? a : id == 1 ? b : c;
      global int4* next = id == 0 ? b : id == 1 ? c : a;
      mine[id] = next[id] + atomic_inc((global int*)&mine[3]) / 100;
    })",
      {BufferValue{buffers[0].get(), 0, 64}, BufferValue{buffers[1].get(), 0, 64},
       BufferValue{buffers[2].get(), 0, 64}});
  EXPECT_THAT(first_of_each_vector(*buffers[0]), ElementsAre(201, 100, 100));
  EXPECT_THAT(first_of_each_vector(*buffers[1]), ElementsAre(200, 302, 200));
  EXPECT_THAT(first_of_each_vector(*buffers[2]), ElementsAre(300, 300, 103));
}

TEST_F(SmallHeaps, ConstantDataMayLieInAnotherHeapThanTheArguments) {
  const auto out = filled_with(1);
  run(R"(
    constant int table[2000] = {0, 5, 6, 7};
    kernel void test(global int4* out) { out[get_global_id(0)] = table[out[3].x + get_global_id(0)]; })",
      {BufferValue{out.get(), 0, 64}});
  EXPECT_THAT(first_of_each_vector(*out), ElementsAre(5, 6, 7));
}

// However few its items, each launch of a loop might take most of the watchdog's patience.
TEST_F(SmallHeaps, SmallLaunchesOfAnUntimedKernelShareASubmissionOnlyWithoutLoops) {
  const auto submissions_of = [&](std::string_view body, int launches) {
    const auto out = filled_with(0);
    const auto executable = std::make_shared<compiler::Module>(compiler::build(
        fmt::format("kernel void test(volatile global int* out) {{ {} }}", body), "", compiler::kFewFeatures));
    Kernel kernel(arena_, executable, executable->kernels.at(0));
    const std::vector<ParameterValue> values{BufferValue{out.get(), 0, 64}};
    const std::uint64_t before = recorder_.submissions();
    for (int i = 0; i < launches; ++i) record_launch(recorder_, arena_, kernel, grid_of({1, 1, 1}, {1, 1, 1}), values);
    EXPECT_THAT(first_of_each_vector(*out), ElementsAre(launches, 0, 0));
    return recorder_.submissions() - before;
  };
  EXPECT_EQ(submissions_of("do ++*out; while (out[1]);", 2), 2);
  EXPECT_EQ(submissions_of("++*out;", 50), 1);
}

TEST_F(SmallHeaps, RefuseWhatFitsInNoneUntilABufferIsFreed) {
  std::array buffers{filled_with(1), filled_with(2), filled_with(3)};
  EXPECT_THAT([&] { return filled_with(4); }, testing::ThrowsMessage<Error>(testing::HasSubstr("no room")));
  buffers[1].reset();
  EXPECT_EQ(filled_with(4)->heap(), 1);
}

TEST(Heaps, ShrinkOnceNoPacketNamesThemAndKeepWhatLives) {
  const drm::FoundCards found = drm::find_cards();
  Arena arena(*found.cards.at(0));
  Recorder recorder(arena);
  const auto first_word = [&](const HeapMemory& memory) {
    int word = -1;
    record_read(recorder, memory.start(), {}, reinterpret_cast<std::byte*>(&word), {}, {4, 1, 1});
    recorder.drain();
    return word;
  };
  const std::array contents{42};
  const auto kept = arena.allocate(4, std::as_bytes(std::span(contents)));
  auto large = arena.allocate(20 << 20, std::as_bytes(std::span(contents)));
  record_copy(recorder, large->start(), {}, kept->start() + 4, {}, {4, 1, 1});
  large.reset();
  EXPECT_GT(arena.heap(0).size, 20 << 20);
  recorder.drain();
  EXPECT_EQ(arena.heap(0).size, 1 << 20);
  EXPECT_EQ(first_word(*kept), 42);
  EXPECT_EQ(first_word(*arena.allocate(20 << 20)), 0);
  EXPECT_EQ(arena.heap(0).size, 1 << 20);
}

TEST(Heaps, AreCopiedOnlyAFewTimesWhileSmallBuffersFillTheCard) {
  constexpr std::uint64_t kVram = 16 << 20;
  setenv("TERACL_VGPU_VRAM", "16", 1);
  const drm::FoundCards found = drm::find_cards();
  if (found.cards.at(0)->info().vram_bytes != kVram) GTEST_SKIP() << "the cards were made before this test";
  Arena arena(*found.cards[0]);
  constexpr std::uint64_t kBytes = 32 << 10;
  std::vector<std::unique_ptr<HeapMemory>> buffers;
  std::set<std::pair<unsigned, std::uint32_t>> sizes;
  while (buffers.size() < kVram / kBytes) {
    const unsigned heap = buffers.emplace_back(arena.allocate(kBytes))->heap();
    sizes.emplace(heap, arena.heap(heap).size);
  }
  EXPECT_LE(sizes.size(), 16);
}

}  // namespace
}  // namespace teracl::runtime::radeon
