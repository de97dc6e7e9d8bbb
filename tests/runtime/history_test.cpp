#include "runtime/inspect/history.h"

#include <gmock/gmock.h>
#include <malloc.h>

#include <random>

#include "runtime/error.h"

namespace teracl::runtime::inspect {
namespace {

struct Conflicts final : RaceListener {
  bool is_ordered_with(const Record& earlier) override {
    records.push_back(earlier);
    return false;
  }
  std::vector<Record> records;
};

struct Access {
  std::uint64_t offset;
  std::uint64_t size;
  std::uint32_t touch;
  std::uint32_t item;
  Clock clock;

  // The definition of a race, for a launch with no hand-overs.
  [[nodiscard]] bool races_with(const Access& other, bool is_local) const {
    const bool overlaps = offset < other.offset + other.size && other.offset < offset + size;
    const bool conflicts = ((touch | other.touch) & kWrites) != 0 && (touch & other.touch & kAtomic) == 0;
    const bool is_unordered =
        clock.epoch == other.clock.epoch ? item != other.item : !is_local && clock.group != other.clock.group;
    return overlaps && conflicts && is_unordered;
  }
};

// Up to and with the first race, the history must agree with a list of all accesses. An access's site is its index.
// Gives whether there was one.
bool compare_with_full_list(std::mt19937& random) {
  const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
  constexpr std::uint32_t kAccesses = 40;
  const bool is_local = below(3) == 0;
  const std::uint32_t write_odds = 2 + below(12);
  const std::uint32_t atomic_odds = 1 + below(6);
  // Around the end of a page, where a line ends too.
  History history(4104, is_local ? std::nullopt : std::optional(kAccesses + 1), 3);
  std::vector<Access> earlier;
  Clock clock;
  for (std::uint32_t site = 0; site < kAccesses; ++site) {
    if (below(5) == 0) {
      ++clock.epoch;
      if (!is_local && below(3) == 0) ++clock.group;
    }
    const bool is_atomic = below(atomic_odds) == 0 && below(8) != 0;
    const std::uint32_t size = is_atomic ? 4 : 1U << below(4);
    const Access now{4088 + (is_atomic || below(4) != 0 ? size * below(16 / size) : below(17 - size)), size,
                     (is_atomic ? kAtomic : kReads) | (below(write_odds) == 0 ? kWrites : kReads), below(3), clock};
    Conflicts found;
    history.note(now.offset, now.size, now.touch, site, now.item, clock, found);
    const bool races = std::ranges::any_of(earlier, [&](const Access& old) { return now.races_with(old, is_local); });
    EXPECT_EQ(!found.records.empty(), races) << "at access " << site;
    for (const Record& record : found.records) {
      if (record.is_anonymous) continue;
      const Access& named = earlier.at(record.site);
      EXPECT_TRUE(now.races_with(named, is_local));
      EXPECT_EQ(std::tuple(record.touch, record.item, record.group),
                std::tuple(named.touch, named.item, named.clock.group));
    }
    if (races) return true;
    earlier.push_back(now);
  }
  return false;
}

TEST(History, FindsTheFirstRaceThatAFullListFinds) {
  int races = 0;
  for (unsigned seed = 0; seed < 4000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    races += compare_with_full_list(random) ? 1 : 0;
  }
  EXPECT_THAT(races, testing::AllOf(testing::Gt(1000), testing::Lt(4000)));
}

TEST(History, StaysUnderEightTimesTheMemoryWhenItemsShareEveryByte) {
  constexpr std::uint64_t kBytes = 64 << 10;
  for (const bool has_atomics : {false, true}) {
    const std::size_t before = mallinfo2().uordblks;
    History history(kBytes, 1 << 14, 4096);
    Conflicts found;
    for (std::uint64_t offset = 0; offset < kBytes; ++offset) {
      history.note(offset, 1, kWrites, 0, offset % 4096, {.epoch = 1}, found);
    }
    for (std::uint64_t offset = 0; offset < kBytes; ++offset) {
      for (const std::uint32_t item : {1, 2}) history.note(offset, 1, kReads, item, item, {.epoch = 2}, found);
      if (has_atomics && offset % 4 == 0) history.note(offset, 4, kAtomic, 3, 3, {.epoch = 2}, found);
    }
    EXPECT_THAT(found.records, testing::IsEmpty());
    EXPECT_LT(mallinfo2().uordblks - before, 8 * kBytes);
  }
}

TEST(History, FindsRacesAtMoreSitesThanItCanName) {
  constexpr std::uint32_t kSites = 1000;
  constexpr std::uint64_t kGroups = 1 << 16;
  History history(kSites, kGroups, 256);
  Conflicts found;
  for (std::uint32_t site = 0; site < kSites; ++site) {
    history.note(site, 1, kWrites, site, 255, {.epoch = 1, .group = kGroups - 2}, found);
  }
  history.note(0, kSites, kReads, 0, 0, {.epoch = 2, .group = kGroups - 1}, found);
  ASSERT_EQ(found.records.size(), kSites);
  for (std::uint32_t site = 0; site < kSites; ++site) {
    EXPECT_EQ(found.records[site].site, site < 254 ? site : Record::kUnknownSite);
    EXPECT_EQ(found.records[site].item, 255U);
    EXPECT_EQ(found.records[site].group, kGroups - 2);
  }
}

TEST(History, RefusesALaunchThatItsCellsCannotCount) { EXPECT_THROW(History(4, 1ULL << 40, 4096), Error); }

}  // namespace
}  // namespace teracl::runtime::inspect
