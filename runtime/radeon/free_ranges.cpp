#include "runtime/radeon/free_ranges.h"

#include <iterator>
#include <new>

namespace teracl::runtime::radeon {

void FreeRanges::remove(ByOffset::iterator range) {
  by_size_.erase({range->second, range->first});
  sizes_.erase(range);
}

void FreeRanges::add(std::uint64_t offset, std::uint64_t size) noexcept {
  if (size == 0) return;
  std::uint64_t end = offset + size;
  if (const auto after = sizes_.find(end); after != sizes_.end()) {
    end += after->second;
    remove(after);
  }
  offset = take_tail(offset);
  try {
    sizes_.emplace(offset, end - offset);
    by_size_.emplace(end - offset, offset);
  } catch (const std::bad_alloc&) {
    sizes_.erase(offset);
  }
}

std::optional<std::uint64_t> FreeRanges::take(std::uint64_t size) {
  const auto best = by_size_.lower_bound({size, 0});
  if (best == by_size_.end()) return std::nullopt;
  const auto [available, offset] = *best;
  remove(sizes_.find(offset));
  add(offset + size, available - size);
  return offset;
}

std::uint64_t FreeRanges::start_of_tail(std::uint64_t end) const {
  const auto after = sizes_.lower_bound(end);
  if (after == sizes_.begin()) return end;
  const auto [offset, size] = *std::prev(after);
  return offset + size == end ? offset : end;
}

std::uint64_t FreeRanges::take_tail(std::uint64_t end) {
  const std::uint64_t start = start_of_tail(end);
  if (start != end) remove(sizes_.find(start));
  return start;
}

}  // namespace teracl::runtime::radeon
