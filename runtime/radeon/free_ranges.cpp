#include "runtime/radeon/free_ranges.h"

#include <iterator>
#include <new>

namespace teracl::runtime::radeon {

void FreeRanges::insert(std::uint64_t offset, std::uint64_t size) {
  auto [by_offset, by_size] = std::move(spare_nodes_);
  if (by_offset.empty()) {
    sizes_.emplace(offset, size);
    by_size_.emplace(size, offset);
    return;
  }
  by_offset.key() = offset;
  by_offset.mapped() = size;
  by_size.value() = {size, offset};
  sizes_.insert(std::move(by_offset));
  by_size_.insert(std::move(by_size));
}

void FreeRanges::remove(ByOffset::iterator range) {
  spare_nodes_.second = by_size_.extract({range->second, range->first});
  spare_nodes_.first = sizes_.extract(range);
}

void FreeRanges::reserve() {
  ByOffset by_offset{{0, 0}};
  BySize by_size{{0, 0}};
  spare_nodes_ = {by_offset.extract(by_offset.begin()), by_size.extract(by_size.begin())};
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
    insert(offset, end - offset);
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
