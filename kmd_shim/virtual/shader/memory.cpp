#include "kmd_shim/virtual/shader/memory.h"

#include <algorithm>

namespace teracl::vgpu {
namespace {

// Calls visit(offset, position in the range, bytes) for each page's share of a range.
template <typename Visit>
void for_each_piece(std::size_t offset, std::size_t size, Visit visit) {
  for (std::size_t done = 0; done < size;) {
    const std::size_t at = offset + done;
    const std::size_t bytes = std::min(size - done, TrackedBuffer::kPageBytes - at % TrackedBuffer::kPageBytes);
    visit(at, done, bytes);
    done += bytes;
  }
}

}  // namespace

void TrackedBuffer::read(std::size_t offset, std::span<std::byte> into, Horizon horizon) const {
  for_each_piece(offset, into.size(), [&](std::size_t at, std::size_t done, std::size_t bytes) {
    std::memmove(&into[done], view(at, horizon), bytes);
  });
}

void TrackedBuffer::write_through(std::size_t offset, std::span<const std::byte> from, Epoch horizon) {
  for_each_piece(offset, from.size(), [&](std::size_t at, std::size_t done, std::size_t bytes) {
    for (Version* version = newest_[at / kPageBytes]; version != nullptr && version->epoch > horizon;
         version = version->older) {
      std::memcpy(&version->bytes[at % kPageBytes], &from[done], bytes);
    }
    std::memmove(&mapping_.bytes[at], &from[done], bytes);
  });
}

void TrackedBuffer::add_version(std::size_t page, Epoch epoch) {
  const std::scoped_lock lock(mutex_);
  Version* older = newest_[page];
  if (older != nullptr && older->epoch == epoch) return;  // another thread came first
  Version& version = *versions_.emplace_back(std::make_unique_for_overwrite<Version>());
  version.epoch = epoch;
  version.page = page;
  version.older = older;
  const std::size_t start = page * kPageBytes;
  std::memcpy(version.bytes.data(), &mapping_.bytes[start], std::min(kPageBytes, mapping_.bytes.size() - start));
  newest_[page].store(&version, std::memory_order_release);
}

void TrackedBuffer::keep_only(std::span<const Epoch> horizons) {
  for (const auto& version : versions_) newest_[version->page] = nullptr;
  for (auto& version : versions_) {
    Version* older = newest_[version->page];
    const bool shown = std::ranges::any_of(horizons, [&](Epoch horizon) {
      return version->epoch > horizon && (older == nullptr || older->epoch <= horizon);
    });
    if (shown) {
      version->older = older;
      newest_[version->page] = version.get();
    } else {
      version.reset();
    }
  }
  std::erase(versions_, nullptr);
}

TrackedBuffer& Memory::track(const MappedBuffer& mapping) {
  return buffers_.try_emplace(mapping.address, mapping).first->second;
}

void Memory::begin_dispatch() {
  const std::array horizons{idle_, flushed_, invalidated_[0], invalidated_[1], invalidated_[2]};
  for (auto& [address, buffer] : buffers_) buffer.keep_only(horizons);
  ++epoch_;
}

void Memory::end_submission() {
  idle_ = flushed_ = epoch_;
  invalidated_.fill(epoch_);
  buffers_.clear();
  may_dispatch_ = true;
}

void Memory::read(const MappedBuffer& mapping, std::size_t offset, std::span<std::byte> into) {
  track(mapping).read(offset, into, {uncached().epoch});
}

void Memory::write(const MappedBuffer& mapping, std::size_t offset, std::span<const std::byte> from) {
  TrackedBuffer& buffer = track(mapping);
  // Horizons are totally ordered, so the write can be an epoch of its own only if no store is still in flight.
  if (stale_reads_ && may_dispatch_ && flushed_ == epoch_) {
    idle_ = flushed_ = ++epoch_;
    for_each_piece(offset, from.size(), [&](std::size_t at, std::size_t, std::size_t) { buffer.preserve(at, epoch_); });
  }
  buffer.write_through(offset, from, flushed_);
}

}  // namespace teracl::vgpu
