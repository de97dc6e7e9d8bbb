#include <filesystem>
#include <fstream>
#include <thread>

#include "runtime/cpu/group_sizes.h"
#include "runtime/cpu/machine.h"
#include "runtime/cpu/memory.h"
#include "runtime/cpu/trial.h"
#include "runtime/cpu/worker_pool.h"
#include "runtime/error.h"

namespace teracl::runtime::cpu {
namespace {

WorkerPool& five_cores() {
  static WorkerPool& pool = *new WorkerPool(5);
  return pool;
}

TEST(WorkerPool, DoesEachNumberOnceForSeveralCallersAtATime) {
  const auto call = [&pool = five_cores()](unsigned seed) {
    std::mt19937 random(seed);
    WorkerPool::Cost cost{.may_contend = seed == 1};
    for (int run = 0; run < 100; ++run) {
      std::vector<std::atomic<int>> visits(1 + random() % 700);
      pool.run(visits.size(), cost, [&](std::uint64_t begin, std::uint64_t end, unsigned) {
        for (; begin < end; ++begin) ++visits.at(begin);
      });
      ASSERT_EQ(std::ranges::count(visits, 1, [](const auto& count) { return count.load(); }), visits.size());
    }
  };
  const std::jthread other(call, 1);
  call(2);
}

TEST(WorkerPool, RethrowsAFailureAndStaysUsable) {
  WorkerPool::Cost cost;
  const auto fail = [](std::uint64_t, std::uint64_t end, unsigned) {
    if (end == 1000) throw std::bad_alloc();
  };
  EXPECT_THROW(five_cores().run(1000, cost, fail), std::bad_alloc);
  std::atomic<std::uint64_t> done = 0;
  five_cores().run(1000, cost, [&](std::uint64_t begin, std::uint64_t end, unsigned) { done += end - begin; });
  EXPECT_EQ(done, 1000);
}

// Plays a trial in which the first takes 10 microseconds for each group. Gives the turns that the rival had.
int rival_turns_until_decided(int rival_microseconds, Trial::Stage expected) {
  using std::chrono::microseconds;
  Trial trial(true, microseconds(500));
  std::vector<Trial::Duty> duties;
  int rival_turns = 0;
  for (int turns = 0; turns < 1000 && !trial.is_over(); ++turns) {
    const Trial::Turn turn = trial.next_turn(100);
    EXPECT_TRUE(!duties.empty() || !turn.is_rivals);
    rival_turns += turn.is_rivals ? 1 : 0;
    const Trial::Duty duty =
        trial.record(turn, microseconds(turn.is_rivals ? rival_microseconds : 10) * turn.groups, 1);
    if (duty != Trial::Duty::None) duties.push_back(duty);
    if (duty == Trial::Duty::CompileRival) trial.compiled(true);
  }
  EXPECT_THAT(duties, testing::ElementsAre(Trial::Duty::CompileRival, Trial::Duty::RememberWinner));
  EXPECT_EQ(trial.stage(), expected);
  return rival_turns;
}

TEST(Trial, KeepsTheQuickerAndEndsSoonerOnAClearLead) {
  EXPECT_LT(rival_turns_until_decided(5, Trial::Stage::RivalWon), rival_turns_until_decided(9, Trial::Stage::RivalWon));
  EXPECT_LT(rival_turns_until_decided(20, Trial::Stage::FirstWon),
            rival_turns_until_decided(11, Trial::Stage::FirstWon));
}

TEST(Trial, AsksForTheRivalEarlyInALongLaunch) {
  using std::chrono::milliseconds;
  const auto duty_after_one_group = [](std::uint64_t launch_groups) {
    Trial trial(true, milliseconds(10));
    return trial.record(trial.next_turn(1), milliseconds(1), launch_groups);
  };
  EXPECT_EQ(duty_after_one_group(9), Trial::Duty::None);
  EXPECT_EQ(duty_after_one_group(11), Trial::Duty::CompileRival);
}

TEST(GroupSizes, DivideAnyLaunch) {
  std::mt19937 random(3);
  for (int run = 0; run < 500; ++run) {
    const Extent global{1 + random() % 5000, 1 + random() % 40, 1 + random() % 3};
    const Extent local = dividing_group_size(global, 16, 2);
    EXPECT_THAT((Extent{global[0] % local[0], global[1] % local[1], global[2] % local[2]}), testing::Each(0));
    EXPECT_LE(local[0] * local[1] * local[2], kMaxGroupSize);
    EXPECT_TRUE(global[0] % 16 != 0 || local[0] % 16 == 0);
  }
}

TEST(GroupSizes, SmallLaunchesShareOne) {
  for (std::uint64_t count = 2; count <= 20; ++count) {
    EXPECT_EQ(free_group_size({count, 2, 1}, {}, 0, 16, 2), (Extent{16, 1, 1})) << count;
  }
  EXPECT_EQ(free_group_size({1, 1, 1}, {}, 0, 16, 2), (Extent{1, 1, 1}));
}

TEST(AddressSpace32, KeepsAlignmentAndReusesWhatIsReleased) {
  const ZeroedBytes large(std::uint64_t{1500} << 20);
  const std::span<const std::byte> bytes(large.data() + 24, large.size() - 24);
  AddressSpace32 space;
  const std::uint64_t first = space.reserve(bytes);
  EXPECT_EQ(first % kMemoryAlignment, 24);
  EXPECT_GT(space.reserve(bytes), first + bytes.size());
  EXPECT_THROW(static_cast<void>(space.reserve(bytes)), Error);
  space.release(first);
  EXPECT_EQ(space.reserve(bytes), first);
}

TEST(CoreQuota, IsTheLeastOnThePathRoundedUp) {
  const std::filesystem::path root = testing::TempDir() + "teracl-cgroup-" + std::to_string(getpid());
  std::filesystem::create_directories(root / "outer/inner");
  std::ofstream(root / "outer/inner/cpu.max") << "max 100000\n";
  EXPECT_EQ(core_quota(root, "/outer/inner"), std::nullopt);
  std::ofstream(root / "outer/cpu.max") << "250000 100000\n";
  std::ofstream(root / "cpu.max") << "800000 100000\n";
  EXPECT_EQ(core_quota(root, "/outer/inner"), 3);
  // The files of version 1, in which -1 is no limit.
  std::ofstream(root / "outer/inner/cpu.cfs_period_us") << "50000\n";
  std::ofstream(root / "outer/inner/cpu.cfs_quota_us") << "-1\n";
  EXPECT_EQ(core_quota(root, "/outer/inner"), 3);
  std::ofstream(root / "outer/inner/cpu.cfs_quota_us") << "100000\n";
  EXPECT_EQ(core_quota(root, "/outer/inner"), 2);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace teracl::runtime::cpu
