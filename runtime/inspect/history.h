#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

// Remembers enough of who has touched each byte to find a race whichever side runs first.
namespace teracl::runtime::inspect {

enum Touch : std::uint32_t { kReads = 0, kWrites = 1, kAtomic = 2 };

// Time passes in epochs: a new one begins with each group, and with each barrier that orders the memory in question.
struct Record {
  static constexpr std::uint32_t kWholeGroup = (1U << 13) - 1;  // The item of an asynchronous copy.
  static constexpr std::uint32_t kLastSite = (1U << 17) - 1;

  std::uint32_t epoch = 0;
  std::uint32_t touch : 2 = kReads;
  std::uint32_t item : 13 = 0;
  std::uint32_t site : 17 = 0;
};

struct Clock {
  std::uint32_t epoch = 1;
  std::uint32_t group_start = 1;
  std::uint32_t oldest = 1;  // Earlier records are void.
  unsigned item_shift = 0;   // Items that agree above this bit count as one.
};

// Of a range of memory. A page takes a record for each word, pair of bytes or byte, by the smallest piece of it that is
// touched. Pages that several items share take two.
class History {
 public:
  explicit History(std::uint64_t size) : pages_(size / kPageBytes + 1) {}

  // Calls `on_race` with each earlier record that `now` is not ordered with and conflicts with.
  template <typename OnRace>
  void note(std::uint64_t offset, std::uint64_t size, Record now, const Clock& clock, const OnRace& on_race) {
    const unsigned shift = std::countr_zero(offset | size | 4);
    for (const std::uint64_t end = offset + size; offset < end;) {
      Page& page = pages_[offset / kPageBytes];
      if (page.shift > shift) [[unlikely]]
        refine(page, shift);
      const std::uint64_t cell = offset % kPageBytes >> page.shift;
      offset += std::uint64_t{1} << page.shift;
      Record& first = page.first[cell];
      if (first.epoch < clock.oldest) {
        first = now;
        continue;
      }
      if (races(first, now, clock)) [[unlikely]]
        on_race(first);
      if (page.second && races(page.second[cell], now, clock)) [[unlikely]]
        on_race(page.second[cell]);

      const bool is_foreign = first.epoch < clock.group_start;
      const bool is_own = first.epoch == now.epoch && first.item == now.item;
      if ((is_own || (!is_foreign && first.epoch < now.epoch)) && covers(now, first)) {
        first = now;
      } else if (!(is_own || is_foreign) || !covers(first, now)) {
        note_second(page, cell, now, clock);
      }
    }
  }

 private:
  static constexpr std::uint64_t kPageBytes = 4096;

  // A cell is 2^shift bytes. Its second record is for what the first cannot stand for.
  struct Page {
    std::unique_ptr<Record[]> first;
    std::unique_ptr<Record[]> second;
    unsigned shift = 3;
  };

  static bool races(Record old, Record now, const Clock& clock) {
    if (((old.touch | now.touch) & kWrites) == 0 || (old.touch & now.touch & kAtomic) != 0) return false;
    if (old.epoch == now.epoch) return (old.item ^ now.item) >> clock.item_shift != 0;
    return old.epoch < clock.group_start && old.epoch >= clock.oldest;
  }

  // Whether all that conflicts with `weak` conflicts with `strong` too.
  static bool covers(Record strong, Record weak) {
    return strong.touch == weak.touch || strong.touch == kWrites || weak.touch == kAtomic;
  }

  static void refine(Page& page, unsigned shift);
  static void note_second(Page& page, std::uint64_t cell, Record now, const Clock& clock);

  std::vector<Page> pages_;
};

}  // namespace teracl::runtime::inspect
