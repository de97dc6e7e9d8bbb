#include "runtime/cpu/zeroed_bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "compiler/cpu/abi.h"
#include "runtime/cpu/machine.h"
#include "runtime/device.h"

namespace teracl::runtime::cpu {
namespace {

constexpr std::uint64_t kPage = 4096;
constexpr std::uint64_t kHugePage = std::uint64_t{2} << 20;
constexpr std::uint64_t kLargestHeapBlock = std::uint64_t{32} << 20;  // The C library maps anything larger afresh.
constexpr std::uint64_t kStaggerStep = kPage + 5 * kMemoryAlignment;
constexpr unsigned kStaggers = 16;

// Arrays that start at the same offset in their pages compete for the same cache sets, and make a load from one wait
// for a store to another. Successive ones therefore start further and further in.
std::uint64_t next_stagger() {
  static std::atomic<unsigned> count = 0;
  return count.fetch_add(1, std::memory_order_relaxed) % kStaggers * kStaggerStep;
}

// A small buffer may well hold tables.
std::uint64_t alignment_for(std::uint64_t size) {
  if (size > kPage) return kMemoryAlignment;
  return std::clamp<std::uint64_t>(std::bit_ceil(size), kMemoryAlignment, compiler::cpu::kLargestTableBytes);
}

std::byte* align_up(void* address, std::uint64_t alignment) {
  return static_cast<std::byte*>(address) + (-reinterpret_cast<std::uintptr_t>(address) & (alignment - 1));
}

std::byte* page_of(std::byte* address) { return address - reinterpret_cast<std::uintptr_t>(address) % kPage; }

}  // namespace

ZeroedBytes::ZeroedBytes(std::uint64_t size) : size_(size) {
  if (size < kHugePage / 2) {
    // Kernels that run a little past a buffer do no harm on a GPU, so they exist. The slack keeps them off the heap.
    const std::uint64_t alignment = alignment_for(size);
    data_ = take_from_heap(size + alignment + kMemoryAlignment, alignment);
    return;
  }
  const std::uint64_t stagger = next_stagger();
  // A huge page that a hypervisor has taken back costs several times as much at its first touch as small ones do, and
  // the heap may have pages that need no first touch at all.
  const bool wants_huge_pages = !gives_up_free_huge_pages();
  if (!wants_huge_pages && size < kLargestHeapBlock) {
    data_ = take_from_heap(size + stagger + kStaggers * kStaggerStep, kPage) + stagger;
    return;
  }
  mapped_bytes_ = size + stagger + kHugePage;
  block_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block_ == MAP_FAILED) throw std::bad_alloc();
  madvise(block_, mapped_bytes_, wants_huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  data_ = align_up(block_, kHugePage) + stagger;
}

std::byte* ZeroedBytes::take_from_heap(std::uint64_t size, std::uint64_t alignment) {
  block_ = std::calloc(size, 1);
  if (block_ == nullptr) throw std::bad_alloc();
  return align_up(block_, alignment);
}

ZeroedBytes::~ZeroedBytes() {
  if (mapped_bytes_ != 0) {
    munmap(block_, mapped_bytes_);
  } else {
    std::free(block_);
  }
}

bool ZeroedBytes::was_touched() const {
  unsigned char is_resident = 0;
  return mincore(page_of(data_ + size_ / 2), 1, &is_resident) == 0 && (is_resident & 1) != 0;
}

// Where this fails, as it does before Linux 5.14, the faults do the same work.
void ZeroedBytes::populate(const std::stop_token& stop) const {
  // Other threads cannot map memory during a step.
  constexpr std::ptrdiff_t kStepBytes = 32 * kPage;
  for (std::byte* next = page_of(data_); next < data_ + size_ && !stop.stop_requested(); next += kStepBytes)
    madvise(next, std::min(kStepBytes, data_ + size_ - next), MADV_POPULATE_WRITE);
}

void ZeroedBytes::swap(ZeroedBytes& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(block_, other.block_);
  std::swap(mapped_bytes_, other.mapped_bytes_);
}

}  // namespace teracl::runtime::cpu
