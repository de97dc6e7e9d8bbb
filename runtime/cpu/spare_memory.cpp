#include "runtime/cpu/spare_memory.h"

#include <algorithm>
#include <cstring>

namespace teracl::runtime::cpu {
namespace {

// The heap reuses smaller blocks by itself.
constexpr std::uint64_t kLeastBytes = std::uint64_t{1} << 20;

}  // namespace

ZeroedBytes SpareMemory::take(std::uint64_t size) {
  ZeroedBytes bytes = size < kLeastBytes ? ZeroedBytes() : take_kept(size);
  if (bytes.data() == nullptr) return ZeroedBytes(size);
  std::memset(bytes.data(), 0, size);
  return bytes;
}

ZeroedBytes SpareMemory::take_kept(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  // The newest is likeliest to be in a cache.
  const auto fit = std::find_if(kept_.rbegin(), kept_.rend(), [&](const ZeroedBytes& bytes) {
    return bytes.size() >= size && bytes.size() / 2 < size;
  });
  if (fit == kept_.rend()) return {};
  ZeroedBytes bytes = std::move(*fit);
  kept_.erase(std::next(fit).base());
  bytes_kept_ -= bytes.size();
  return bytes;
}

void SpareMemory::give_back(ZeroedBytes bytes) noexcept {
  const std::uint64_t size = bytes.size();
  // Clearing a block that nothing touched would cost what mapping a new one does not.
  if (size < kLeastBytes || size > kMostBytesKept || !bytes.was_touched()) return;
  const std::lock_guard lock(mutex_);
  for (; bytes_kept_ + size > kMostBytesKept; kept_.pop_front()) bytes_kept_ -= kept_.front().size();
  try {
    kept_.push_back(std::move(bytes));
  } catch (const std::bad_alloc&) {
    return;
  }
  bytes_kept_ += size;
}

std::uint64_t SpareMemory::bytes_kept() const {
  const std::lock_guard lock(mutex_);
  return bytes_kept_;
}

}  // namespace teracl::runtime::cpu
