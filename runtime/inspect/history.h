#pragma once

#include <array>
#include <optional>
#include <vector>

#include "runtime/inspect/cells.h"

// Remembers enough of who has touched each byte to find a race whichever side runs first.
namespace teracl::runtime::inspect {

enum Touch : std::uint32_t { kReads = 0, kWrites = 1, kAtomic = 2 };

// One side of a race.
struct Record {
  static constexpr std::uint32_t kUnknownSite = UINT32_MAX;

  std::uint32_t touch = kReads;
  std::uint32_t site = kUnknownSite;
  std::uint32_t item = 0;
  std::uint64_t group = 0;
  bool follows_release = false;  // Its group had released in an earlier epoch.
  bool is_anonymous = false;     // Only `touch` is known.
};

// Time passes in epochs: a new one begins with each group, and with each barrier that orders the memory in question.
struct Clock {
  std::uint64_t epoch = 1;
  std::uint64_t group = 0;
  bool follows_release = false;
  unsigned item_shift = 0;  // Items that agree above this bit count as one.
};

class RaceListener {
 public:
  // An earlier access conflicts with this one, and no barrier orders them. True if something else does.
  virtual bool is_ordered_with(const Record& earlier) = 0;

 protected:
  ~RaceListener() = default;
};

// Of a range of memory. It takes under 8 times the size of the pages that are touched: a cell of 8 bytes for each word
// or pair of bytes, or of 7 for each byte, by the smallest piece of the page that is touched. Atomic accesses have
// cells of their own, for each word; beside cells for bytes, both kinds shrink to 6.
class History {
 public:
  // Without `groups`, it is of local memory, where each epoch voids all that came before.
  History(std::uint64_t size, std::optional<std::uint64_t> groups, std::uint32_t items);
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  void note(std::uint64_t offset, std::uint64_t size, std::uint32_t touch, std::uint32_t site, std::uint32_t item,
            const Clock& clock, RaceListener& listener);

 private:
  static constexpr std::uint64_t kPageBytes = 4096;
  static constexpr std::uint64_t kLineBytes = 64;

  struct Page {
    Cells plain;
    Cells atomic;
    std::unique_ptr<std::uint64_t[]> epochs;  // In which each line was last touched.
  };
  class Visit;

  [[nodiscard]] std::uint32_t number_site(std::uint32_t site);
  [[nodiscard]] std::uint64_t size_of(const Page& page) const;
  void refine(Page& page, bool is_atomic, unsigned shift);
  void end_epoch(Page& page, std::uint64_t line) const;

  std::uint64_t size_;
  bool is_local_;
  std::array<CellFormat, 3> formats_;  // Of 6, 7 and 8 bytes.
  std::vector<Page> pages_;
  std::vector<std::uint16_t> numbers_;  // By site. Zero for one that has none yet.
  std::vector<std::uint32_t> sites_;    // By number.
};

}  // namespace teracl::runtime::inspect
