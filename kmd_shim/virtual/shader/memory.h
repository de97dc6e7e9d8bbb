#pragma once

// What each reader sees of the buffers. Every dispatch is an epoch, the first write to a page in an epoch keeps the
// page's old contents, and a reader sees the writes up to its horizon and no later ones.

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "kmd_shim/virtual/shader/shader_core.h"

namespace teracl::vgpu {

using Epoch = std::uint64_t;
inline constexpr Epoch kEveryEpoch = UINT64_MAX;

struct Horizon {
  Epoch epoch = kEveryEpoch;
  Epoch own = 0;  // a page that was written in this epoch is seen as it is now
};

// An array of zeros that costs nothing until it is touched: the tables of a 1 GiB buffer are large and mostly unused.
template <typename T>
class SparseArray {
 public:
  explicit SparseArray(std::size_t size) : items_(static_cast<T*>(std::calloc(size + 1, sizeof(T)))) {
    if (!items_) throw std::bad_alloc();
  }
  std::atomic_ref<T> operator[](std::size_t index) const { return std::atomic_ref<T>(items_.get()[index]); }

 private:
  std::unique_ptr<T, decltype([](T* items) { std::free(static_cast<void*>(items)); })> items_;
};

// Safe for many threads during a dispatch.
class TrackedBuffer {
 public:
  static constexpr std::size_t kPageBytes = 4096;

  explicit TrackedBuffer(const MappedBuffer& mapping) : mapping_(mapping), newest_(mapping.bytes.size() / kPageBytes) {}

  [[nodiscard]] const MappedBuffer& mapping() const { return mapping_; }
  [[nodiscard]] bool has_history() const { return !versions_.empty(); }

  // Valid up to the end of the page.
  [[nodiscard]] const std::byte* view(std::size_t offset, Horizon horizon) const {
    const std::byte* seen = &mapping_.bytes[offset];
    const Version* version = newest_[offset / kPageBytes].load(std::memory_order_acquire);
    if (version != nullptr && version->epoch == horizon.own) return seen;
    for (; version != nullptr && version->epoch > horizon.epoch; version = version->older) {
      seen = &version->bytes[offset % kPageBytes];
    }
    return seen;
  }

  void read(std::size_t offset, std::span<std::byte> into, Horizon horizon) const;

  // Must come before a write to the page.
  void preserve(std::size_t offset, Epoch epoch) {
    const Version* version = newest_[offset / kPageBytes].load(std::memory_order_acquire);
    if (version == nullptr || version->epoch != epoch) add_version(offset / kPageBytes, epoch);
  }

  // Writes so that readers see it from this horizon on. Not during a dispatch.
  void write_through(std::size_t offset, std::span<const std::byte> from, Epoch horizon);

  // Drops the old contents that none of these horizons shows. Not during a dispatch.
  void keep_only(std::span<const Epoch> horizons);

 private:
  // A page as it was before the writes of `epoch`.
  struct Version {
    Epoch epoch;
    std::size_t page;
    Version* older;
    std::array<std::byte, kPageBytes> bytes;
  };

  void add_version(std::size_t page, Epoch epoch);

  MappedBuffer mapping_;
  SparseArray<Version*> newest_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Version>> versions_;  // oldest first
};

// The buffers of the current submission, and how far waits, flushes and invalidations have got.
class Memory {
 public:
  explicit Memory(const CoreOptions& options)
      : stale_reads_(options.holds(Caution::StaleReads)), late_stores_(options.holds(Caution::LateStores)) {}

  TrackedBuffer& track(const MappedBuffer& mapping);

  void begin_dispatch();
  void wait_until_idle() { idle_ = epoch_; }
  void flush_stores() { flushed_ = idle_; }
  void invalidate(ReadCache cache) { invalidated_[static_cast<unsigned>(cache)] = flushed_; }
  void end_dispatches() { may_dispatch_ = false; }
  void end_submission();

  void read(const MappedBuffer& mapping, std::size_t offset, std::span<std::byte> into);
  void write(const MappedBuffer& mapping, std::size_t offset, std::span<const std::byte> from);

  [[nodiscard]] Epoch epoch() const { return epoch_; }
  [[nodiscard]] bool keeps_history() const { return stale_reads_ || late_stores_; }
  [[nodiscard]] Horizon uncached() const { return {late_stores_ ? flushed_ : kEveryEpoch, epoch_}; }
  [[nodiscard]] Horizon cached(ReadCache cache) const {
    return stale_reads_ ? Horizon{invalidated_[static_cast<unsigned>(cache)]} : uncached();
  }

 private:
  bool stale_reads_;
  bool late_stores_;
  bool may_dispatch_ = true;
  Epoch epoch_ = 0;
  Epoch idle_ = 0;
  Epoch flushed_ = 0;
  std::array<Epoch, 3> invalidated_{};
  std::map<std::uint64_t, TrackedBuffer> buffers_;  // by address
};

}  // namespace teracl::vgpu
