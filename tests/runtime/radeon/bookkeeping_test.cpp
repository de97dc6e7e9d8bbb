#include <gmock/gmock.h>

#include <random>

#include "compiler/sizes.h"
#include "runtime/radeon/free_ranges.h"
#include "runtime/radeon/slices.h"

namespace teracl::runtime::radeon {
namespace {

using namespace std::chrono_literals;

TEST(FreeRanges, TakesTheBestFitAndJoinsNeighbours) {
  FreeRanges ranges;
  ranges.add(0, 100);
  ranges.add(150, 20);
  EXPECT_EQ(ranges.take(101), std::nullopt);
  EXPECT_EQ(ranges.take(10), 150);
  EXPECT_EQ(ranges.start_of_tail(170), 160);
  EXPECT_EQ(ranges.start_of_tail(180), 180);
  ranges.add(100, 60);
  EXPECT_EQ(ranges.take(170), 0);
  EXPECT_EQ(ranges.take(1), std::nullopt);
}

TEST(Slicer, CoversEachGroupOnceWithinTheLimit) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const compiler::Extent groups{(random() % 9) + 1, (random() % 9) + 1, (random() % 9) + 1};
    std::vector<int> visits(volume(groups));
    for (Slicer slicer(groups); !slicer.done();) {
      const std::uint64_t most = (random() % 100) + 1;
      const auto [first, count] = slicer.peek(most);
      ASSERT_LE(volume(count), most);
      for (std::uint64_t i = 0; i < volume(count); ++i) {
        const std::uint64_t y = first[1] + (i / count[0] % count[1]);
        const std::uint64_t z = first[2] + (i / count[0] / count[1]);
        ++visits.at(first[0] + (i % count[0]) + (groups[0] * (y + (groups[1] * z))));
      }
      slicer.advance({first, count});
    }
    ASSERT_THAT(visits, testing::Each(1));
  }
}

TEST(Slicer, KeepsToTheHardwaresCounts) {
  EXPECT_THAT(Slicer({70000, 2, 1}).peek(1 << 20).count, testing::ElementsAre(65535, 1, 1));
  EXPECT_THAT(Slicer({2, 70000, 2}).peek(1 << 20).count, testing::ElementsAre(2, 65535, 1));
}

TEST(Slicer, StretchesOnlyToCompleteSomething) {
  EXPECT_THAT(Slicer({64, 64, 1}).peek(48, 72).count, testing::ElementsAre(64, 1, 1));
  EXPECT_THAT(Slicer({64, 4, 1}).peek(200, 300).count, testing::ElementsAre(64, 4, 1));
  EXPECT_THAT(Slicer({64, 64, 1}).peek(200, 300).count, testing::ElementsAre(64, 3, 1));
}

TEST(Pacer, GrowsByStepsAndShrinksAtOnce) {
  Pacer pacer({.round = 100});
  pacer.record(10, 1us);
  EXPECT_EQ(pacer.budget(), 640);
  pacer.record(800, Pacer::kTarget / 4);
  EXPECT_EQ(pacer.budget(), 3200);
  pacer.record(10, 1ms);
  EXPECT_EQ(pacer.budget(), 3200);
  pacer.record(3200, Pacer::kTarget * 8);
  EXPECT_EQ(pacer.budget(), 400);
  pacer.record(400, 9s);
  EXPECT_EQ(pacer.budget(), 100);
}

TEST(Pacer, DistrustsALargeBudgetWhenArgumentsChange) {
  Pacer pacer({.round = 100});
  pacer.begin_launch(1);
  pacer.record(125, 1us);
  pacer.begin_launch(1);
  EXPECT_EQ(pacer.budget(), 8000);
  pacer.begin_launch(2);
  EXPECT_EQ(pacer.budget(), 1600);
}

TEST(Pacer, StartsFromWhatCodeWithoutLoopsAssuresButBelievesTheClock) {
  Pacer pacer({.round = 100, .assured = 50000});
  pacer.begin_launch(1);
  EXPECT_EQ(pacer.budget(), 50000);
  pacer.record(50000, Pacer::kTarget * 4);
  pacer.begin_launch(2);
  EXPECT_EQ(pacer.budget(), 12500);
}

}  // namespace
}  // namespace teracl::runtime::radeon
