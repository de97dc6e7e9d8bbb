#include "runtime/inspect/history.h"

#include <algorithm>
#include <bit>

namespace teracl::runtime::inspect {

// What one access does with each cell that it covers.
class History::Visit {
 public:
  Visit(const History& history, Witness now, const Clock& clock, RaceListener& listener)
      : history_(history), now_(now), clock_(clock), listener_(listener) {}

  // Which of a cell's witnesses conflict with this access, and yet are ordered with it.
  struct Ordered {
    bool current = false;
    bool kept = false;
  };

  // `atomic` is kAtomic for a cell of atomic accesses.
  [[nodiscard]] Ordered find_races(const Cell& cell, std::uint32_t atomic) const {
    Ordered ordered;
    if (!cell.kept.exists()) return ordered;
    if (cell.kept_group != clock_.group) {
      ordered.kept = conflicts(cell.kept) && ask(cell.kept, atomic, cell.kept_group, cell.kept_follows_release);
    } else if (cell.hides_earlier_group && now_.writes) {
      listener_.is_ordered_with({.touch = atomic, .is_anonymous = true});
    }
    if (!cell.current.exists()) return ordered;
    if (!is_own(cell.current)) {
      ordered.current = conflicts(cell.current) && ask(cell.current, atomic, clock_.group, false);
    } else if (cell.others == Others::Wrote || (cell.others == Others::Read && now_.writes)) {
      const bool wrote = cell.others == Others::Wrote;
      if (cell.kept_group == clock_.group && !is_own(cell.kept) && cell.kept.writes == wrote) {
        std::ignore = ask(cell.kept, atomic, clock_.group, false);
      } else {
        listener_.is_ordered_with({.touch = atomic | (wrote ? kWrites : kReads), .is_anonymous = true});
      }
    }
    return ordered;
  }

  // False if the cell already stands for this access.
  [[nodiscard]] bool add_to(Cell& cell, bool is_atomic, Ordered ordered) const {
    if (!cell.current.exists() || is_stronger_than(cell.current) || (ordered.current && now_.writes)) {
      // A plain write has been set against all that it replaces. An atomic one conflicts with none of that.
      if (!is_atomic) {
        cell.others = Others::None;
      } else if (cell.current.exists() && !is_own(cell.current)) {
        cell.others = Others::Read;
      }
      cell.current = now_;
    } else if (const Others mine = now_.writes ? Others::Wrote : Others::Read;
               mine > cell.others && !is_own(cell.current)) {
      cell.others = mine;
    } else {
      return false;
    }
    const bool is_foreign = cell.kept.exists() && cell.kept_group != clock_.group;
    if (is_foreign ? is_stronger_than(cell.kept) || (ordered.kept && now_.writes) : now_.writes || !cell.kept.writes) {
      cell.hides_earlier_group |= is_foreign && is_atomic;
      cell.kept = now_;
      cell.kept_group = clock_.group;
      cell.kept_follows_release = clock_.follows_release;
    }
    return true;
  }

 private:
  [[nodiscard]] bool conflicts(const Witness& earlier) const { return earlier.writes || now_.writes; }
  [[nodiscard]] bool is_stronger_than(const Witness& earlier) const { return now_.writes && !earlier.writes; }
  [[nodiscard]] bool is_own(const Witness& earlier) const {
    return (earlier.item ^ now_.item) >> clock_.item_shift == 0;
  }
  [[nodiscard]] bool ask(Witness earlier, std::uint32_t atomic, std::uint64_t group, bool follows_release) const {
    return listener_.is_ordered_with({.touch = atomic | (earlier.writes ? kWrites : kReads),
                                      .site = history_.sites_[earlier.site],
                                      .item = earlier.item,
                                      .group = group,
                                      .follows_release = follows_release});
  }

  const History& history_;
  Witness now_;
  const Clock& clock_;
  RaceListener& listener_;
};

History::History(std::uint64_t size, std::optional<std::uint64_t> groups, std::uint32_t items)
    : size_(size),
      is_local_(!groups),
      formats_{CellFormat(6, groups.value_or(1), items), CellFormat(7, groups.value_or(1), items),
               CellFormat(8, groups.value_or(1), items)},
      pages_(size / kPageBytes + 1),
      sites_(Witness::kUnnamedSite + 1, Record::kUnknownSite) {}

void History::note(std::uint64_t offset, std::uint64_t size, std::uint32_t touch, std::uint32_t site,
                   std::uint32_t item, const Clock& clock, RaceListener& listener) {
  const std::uint32_t number = site < numbers_.size() && numbers_[site] != 0 ? numbers_[site] : number_site(site);
  const Visit visit(*this, {number, item, (touch & kWrites) != 0}, clock, listener);
  const bool is_atomic = (touch & kAtomic) != 0;
  const unsigned shift = std::countr_zero(offset | size | 4);
  for (const std::uint64_t end = offset + size; offset < end;) {
    Page& page = pages_[offset / kPageBytes];
    const Cells& own = is_atomic ? page.atomic : page.plain;
    const Cells& other = is_atomic ? page.plain : page.atomic;
    if (own.shift > shift) [[unlikely]]
      refine(page, is_atomic, shift);
    const std::uint64_t first = offset % kPageBytes;
    const std::uint64_t last = first + std::min(end - offset, kLineBytes - offset % kLineBytes);
    offset += last - first;
    if (std::uint64_t& epoch = page.epochs[first / kLineBytes]; epoch != clock.epoch) [[unlikely]] {
      if (epoch != 0) end_epoch(page, first / kLineBytes);
      epoch = clock.epoch;
    }
    for (std::uint64_t at = first >> other.shift << other.shift; other.bytes && at < last; at += 1U << other.shift) {
      std::ignore = visit.find_races(other.format->load(other.at(at)), is_atomic ? kReads : kAtomic);
    }
    for (std::uint64_t at = first; at < last; at += 1U << own.shift) {
      Cell cell = own.format->load(own.at(at));
      const Visit::Ordered ordered = is_atomic ? Visit::Ordered{} : visit.find_races(cell, kReads);
      if (visit.add_to(cell, is_atomic, ordered)) own.format->store(own.at(at), cell);
    }
  }
}

[[gnu::noinline]] std::uint32_t History::number_site(std::uint32_t site) {
  if (sites_.size() >> CellFormat::kMostSiteBits != 0) return Witness::kUnnamedSite;
  if (site >= numbers_.size()) numbers_.resize(site + 1);
  sites_.push_back(site);
  return numbers_[site] = sites_.size() - 1;
}

// In whole lines.
std::uint64_t History::size_of(const Page& page) const {
  const std::uint64_t rest = size_ - (&page - pages_.data()) * kPageBytes;
  return std::min((rest + kLineBytes - 1) / kLineBytes * kLineBytes, kPageBytes);
}

[[gnu::noinline]] void History::refine(Page& page, bool is_atomic, unsigned shift) {
  const std::uint64_t size = size_of(page);
  if (!page.epochs) page.epochs = std::make_unique<std::uint64_t[]>(size / kLineBytes);
  const unsigned plain_shift = is_atomic ? page.plain.shift : shift;
  const unsigned atomic_shift = is_atomic ? shift : page.atomic.shift;
  const CellFormat& format = formats_[plain_shift != 0 ? 2 : atomic_shift == Cells::kAbsent ? 1 : 0];
  if (plain_shift != Cells::kAbsent) page.plain.repack(size, plain_shift, format);
  if (atomic_shift != Cells::kAbsent) page.atomic.repack(size, atomic_shift, format);
}

void History::end_epoch(Page& page, std::uint64_t line) const {
  for (const Cells* cells : {&page.plain, &page.atomic}) {
    if (!cells->bytes) continue;
    std::byte* first = cells->at(line * kLineBytes);
    const CellFormat format = *cells->format;
    const std::uint64_t bytes = (kLineBytes >> cells->shift) * format.bytes();
    if (is_local_) {
      std::memset(first, 0, bytes);
    } else {
      for (std::uint64_t done = 0; done < bytes; done += format.bytes()) format.end_epoch(first + done);
    }
  }
}

}  // namespace teracl::runtime::inspect
