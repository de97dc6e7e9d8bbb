#pragma once

#include <deque>
#include <mutex>

#include "runtime/cpu/zeroed_bytes.h"

namespace teracl::runtime::cpu {

// The memory of a context's large buffers, kept after their release for the next ones. Programs make and release a
// temporary for each step of their work, and fresh pages cost several times as much as clearing used ones. Thread-safe.
class SpareMemory {
 public:
  static constexpr std::uint64_t kMostBytesKept = std::uint64_t{256} << 20;

  // At least `size` bytes, of which so many are zero. Throws std::bad_alloc.
  [[nodiscard]] ZeroedBytes take(std::uint64_t size);
  void give_back(ZeroedBytes bytes) noexcept;

  [[nodiscard]] std::uint64_t bytes_kept() const;

 private:
  [[nodiscard]] ZeroedBytes take_kept(std::uint64_t size);

  mutable std::mutex mutex_;
  std::deque<ZeroedBytes> kept_;  // The oldest first.
  std::uint64_t bytes_kept_ = 0;
};

}  // namespace teracl::runtime::cpu
