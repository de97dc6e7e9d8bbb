#include "runtime/cpu/zeroed_bytes.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "runtime/device.h"

namespace teracl::runtime::cpu {
namespace {

constexpr std::uint64_t kHugePage = std::uint64_t{2} << 20;

// Arrays that start at the same offset in their pages compete for the same cache sets, and make a load from one wait
// for a store to another. Successive ones therefore start further and further in.
std::uint64_t next_stagger() {
  constexpr std::uint64_t kStep = 4096 + 5 * kMemoryAlignment;
  static std::atomic<unsigned> count = 0;
  return count.fetch_add(1, std::memory_order_relaxed) % 16 * kStep;
}

std::byte* align_up(void* address, std::uint64_t alignment) {
  return static_cast<std::byte*>(address) + (-reinterpret_cast<std::uintptr_t>(address) & (alignment - 1));
}

}  // namespace

ZeroedBytes::ZeroedBytes(std::uint64_t size) : size_(size) {
  if (size < kHugePage / 2) {
    // Kernels that run a little past a buffer do no harm on a GPU, so they exist. The slack keeps them off the heap.
    block_ = std::calloc(size + (2 * kMemoryAlignment), 1);
    if (block_ == nullptr) throw std::bad_alloc();
    data_ = align_up(block_, kMemoryAlignment);
    return;
  }
  const std::uint64_t stagger = next_stagger();
  mapped_bytes_ = size + stagger + kHugePage;
  block_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block_ == MAP_FAILED) throw std::bad_alloc();
  madvise(block_, mapped_bytes_, MADV_HUGEPAGE);
  data_ = align_up(block_, kHugePage) + stagger;
}

ZeroedBytes::~ZeroedBytes() {
  if (mapped_bytes_ != 0) {
    munmap(block_, mapped_bytes_);
  } else {
    std::free(block_);
  }
}

void ZeroedBytes::swap(ZeroedBytes& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(block_, other.block_);
  std::swap(mapped_bytes_, other.mapped_bytes_);
}

}  // namespace teracl::runtime::cpu
