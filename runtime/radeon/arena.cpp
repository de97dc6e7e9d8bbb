#include "runtime/radeon/arena.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "compiler/sizes.h"
#include "runtime/error.h"

namespace teracl::runtime::radeon {
namespace {

namespace abi = r600::abi;

constexpr std::uint64_t kWindowUnit = 64 * 1024;  // A RAT's largest pitch.
constexpr std::uint64_t kSmallestHeap = 1 << 20;
constexpr std::uint64_t kWorthShrinking = 16 << 20;
constexpr std::uint64_t kAllocationUnit = kTextureAlignment;
constexpr std::uint64_t kTailBytes = kTextureOverhang;
static_assert(kTailBytes >= abi::kMaxAccessBytes && kAllocationUnit % kMemoryAlignment == 0);
static_assert(kAllocationUnit % kConstantBufferUnit == 0);
static_assert(abi::kGuardBytes % kAllocationUnit == 0 && kTailBytes % kAllocationUnit == 0);

std::uint64_t largest_heap(const drm::CardInfo& card) {
  return std::min<std::uint64_t>(card.gtt_bytes, std::uint64_t{1} << abi::kTagShift) / kWindowUnit * kWindowUnit;
}

// Where allocations end in a heap of this size.
std::uint64_t usable_end(std::uint64_t heap_size) { return heap_size == 0 ? abi::kGuardBytes : heap_size - kTailBytes; }

Binding whole(const drm::BufferObject& buffer) { return {&buffer, static_cast<std::uint32_t>(buffer.size())}; }

}  // namespace

HeapMemory::~HeapMemory() { arena_.release(heap_, start_.offset, size_); }

Arena::Arena(const drm::Card& card, std::uint64_t heap_limit)
    : card_(card), heap_limit_(std::min(heap_limit, largest_heap(card.info()))), resets_at_start_(card.reset_count()) {}

std::uint64_t Arena::largest_allocation(const drm::CardInfo& card) { return largest_heap(card) - kWindowUnit; }

template <typename Write>
void Arena::transfer_now(std::span<const Range> ranges, Write write) {
  PacketWriter packets(*card_.info().chip);
  const auto send = [&] {
    packets.finish().submit(card_);
    packets.reset();
  };
  for (const Range& range : ranges) {
    for (std::uint64_t done = 0; done < range.size; done += PacketWriter::kMaxTransferBytes) {
      if (!packets.has_room()) send();
      write(packets, range.start + done, std::min(range.size - done, PacketWriter::kMaxTransferBytes));
    }
    packets.end_transfer();
  }
  if (!packets.empty()) send();
}

void Arena::clear_now(std::span<const Range> ranges) {
  transfer_now(ranges, [](PacketWriter& packets, Location to, std::uint64_t bytes) { packets.clear(to, bytes, 0); });
}

void Arena::copy_now(Location from, Location to, std::uint64_t size) {
  transfer_now({{{to, size}}}, [&](PacketWriter& packets, Location piece, std::uint64_t bytes) {
    packets.copy(from + (piece.offset - to.offset), piece, bytes);
  });
}

void Arena::clear_new_memory() {
  clear_now(uncleared_);
  uncleared_.clear();
}

// What the heap gains is zeroed at once: a wild pointer must not find what another process left in VRAM.
void Arena::resize(Heap& heap, std::uint64_t size) {
  const std::uint64_t old_end = usable_end(heap.buffer.size());
  const std::uint64_t kept = std::min(heap.free.start_of_tail(old_end), heap.buffer.size());
  heap.free.reserve();
  drm::BufferObject resized(card_, size, drm::Placement::Vram);
  copy_now({&heap.buffer}, {&resized}, kept);
  clear_now({{{{&resized, kept}, size - kept}}});
  heap.buffer = std::move(resized);
  heap.untouched = heap.free.take_tail(old_end);
  heap.free.add(heap.untouched, usable_end(size) - heap.untouched);
  for (Range& range : uncleared_) {
    if (range.start.buffer == &heap.buffer)
      range.size = std::min(range.size, kept - std::min(kept, range.start.offset));
  }
}

// Pointers stay valid, so only a heap's free end can go. Shrinking copies at most a quarter of what growing cleared.
void Arena::shrink_heaps() noexcept {
  if (holds_ != 0) return;
  for (Heap& heap : heaps_) {
    const std::uint64_t size = heap.buffer.size();
    const std::uint64_t used = heap.free.start_of_tail(usable_end(size));
    if (size < kWorthShrinking || used > size / 4) continue;
    if (scratch_.size() >= kWorthShrinking) scratch_ = {};
    try {
      resize(heap, round_up(std::max(2 * used, kSmallestHeap), kWindowUnit));
    } catch (const std::exception&) {
      return;  // It stays as it was, and the next release tries again.
    }
  }
}

Arena::Hold::Hold(Arena& arena) : arena_(arena) {
  const std::scoped_lock lock(arena_.mutex_);
  ++arena_.holds_;
}

Arena::Hold::~Hold() {
  const std::scoped_lock lock(arena_.mutex_);
  --arena_.holds_;
  arena_.shrink_heaps();
}

std::pair<unsigned, std::uint64_t> Arena::find_room(std::uint64_t size) {
  const std::uint64_t vram = card_.info().vram_bytes;
  // Kernels are fastest when everything lies in heap 0, so it grows first. Growing needs the old and the new buffer
  // at once, so it is put off while that exceeds VRAM and another heap has room.
  for (const bool may_exceed_vram : {false, true}) {
    for (unsigned index = 0; index < heaps_.size(); ++index) {
      Heap& heap = heaps_.at(index);
      if (const auto offset = heap.free.take(size)) return {index, *offset};
      const std::uint64_t old_size = heap.buffer.size();
      const std::uint64_t needed =
          round_up(heap.free.start_of_tail(usable_end(old_size)) + size + kTailBytes, kWindowUnit);
      const std::uint64_t roomy = std::min(std::max({needed, old_size + (old_size / 2), kSmallestHeap}), heap_limit_);
      const std::uint64_t beside_old = (vram - std::min(old_size, vram)) / kWindowUnit * kWindowUnit;
      if (needed > roomy || (!may_exceed_vram && needed > beside_old)) continue;
      // Growing by only what is needed would copy the whole heap for each new buffer.
      const std::uint64_t wanted = may_exceed_vram ? old_size + (old_size / 16) : beside_old;
      resize(heap, round_up(std::clamp(wanted, needed, roomy), kWindowUnit));
      return {index, heap.free.take(size).value()};
    }
  }
  throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, fmt::format("the GPU's heaps have no room for {} more bytes", size));
}

std::unique_ptr<HeapMemory> Arena::allocate(std::uint64_t size, std::span<const std::byte> contents) {
  if (size > largest_allocation(card_.info())) {
    throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                fmt::format("{} bytes are more than one of the GPU's heaps holds", size));
  }
  size = round_up(std::max<std::uint64_t>(size, 1), kAllocationUnit);
  std::unique_ptr<HeapMemory> memory;  // Its destructor takes the mutex, so it must outlive the lock.
  const std::scoped_lock lock(mutex_);
  const auto [index, offset] = find_room(size);
  Heap& heap = heaps_.at(index);
  try {
    memory = std::make_unique<HeapMemory>(*this, index, Location{&heap.buffer, offset}, size);
  } catch (const std::bad_alloc&) {
    heap.free.add(offset, size);
    throw;
  }
  const std::uint64_t used_before = std::clamp(heap.untouched, offset, offset + size) - offset;
  heap.untouched = std::max(heap.untouched, offset + size);
  if (!uncleared_.empty() && uncleared_.back().start.buffer == &heap.buffer &&
      uncleared_.back().start.offset + uncleared_.back().size == offset) {
    uncleared_.back().size += used_before;
  } else if (used_before != 0) {
    uncleared_.push_back({memory->start(), used_before});
  }
  if (!contents.empty()) {
    const drm::BufferObject staging(card_, contents.size(), drm::Placement::Gtt);
    std::ranges::copy(contents, staging.bytes().begin());
    clear_new_memory();
    copy_now({&staging}, memory->start(), contents.size());
  }
  return memory;
}

void Arena::release(unsigned heap, std::uint64_t offset, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  Heap& owner = heaps_.at(heap);
  owner.free.add(offset, size);
  if (!uncleared_.empty() && uncleared_.back().start.buffer == &owner.buffer) {
    Range& last = uncleared_.back();
    if (last.start.offset <= offset && last.start.offset + last.size == offset + size) last.size -= size;
    if (last.size == 0) uncleared_.pop_back();
  }
  shrink_heaps();
}

Binding Arena::heap(unsigned index) {
  const std::scoped_lock lock(mutex_);
  Heap& heap = heaps_.at(index);
  if (heap.buffer.size() == 0) resize(heap, kWindowUnit);
  return whole(heap.buffer);
}

Binding Arena::scratch(std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (scratch_.size() < size + kTailBytes) {
    drm::BufferObject larger(card_, round_up(size + kTailBytes, kWindowUnit), drm::Placement::Vram);
    clear_now({{{{&larger}, larger.size()}}});
    scratch_ = std::move(larger);
  }
  return whole(scratch_);
}

Binding Arena::return_buffer() {
  constexpr std::uint64_t kBytesPerEngine = 256 * 64 * 4;  // A dword for each lane of each wave.
  const std::scoped_lock lock(mutex_);
  if (return_buffer_.size() == 0)
    return_buffer_ = {card_, card_.info().engines * kBytesPerEngine, drm::Placement::Vram};
  return whole(return_buffer_);
}

const LocalMemoryWiper& Arena::wiper() {
  const std::scoped_lock lock(mutex_);
  return wiper_ ? *wiper_ : wiper_.emplace(card_);
}

void Arena::submit(PacketWriter& packets) {
  const std::scoped_lock lock(mutex_);
  clear_new_memory();
  packets.finish().submit(card_);
}

void Arena::require_no_reset() const {
  if (card_.reset_count() == resets_at_start_) return;
  throw Error(CL_OUT_OF_RESOURCES,
              "the GPU was reset, as happens when a work-group hangs or outlasts the kernel's watchdog; this context's "
              "memory may be lost, so create a new context");
}

}  // namespace teracl::runtime::radeon
