#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/device.h"
#include "runtime/radeon/free_ranges.h"
#include "runtime/radeon/local_memory.h"

namespace teracl::runtime::radeon {

class Arena;

// A range of one of an arena's heaps.
class HeapMemory final : public Memory {
 public:
  HeapMemory(Arena& arena, unsigned heap, Location start, std::uint64_t size)
      : arena_(arena), heap_(heap), start_(start), size_(size) {}
  HeapMemory(const HeapMemory&) = delete;
  HeapMemory& operator=(const HeapMemory&) = delete;
  ~HeapMemory() override;

  [[nodiscard]] std::byte* host_address() const override { return nullptr; }
  [[nodiscard]] std::uint64_t device_address(unsigned /*address_bits*/) override { return pointer(); }

  [[nodiscard]] unsigned heap() const { return heap_; }
  [[nodiscard]] Location start() const { return start_; }
  [[nodiscard]] std::uint32_t pointer() const { return (heap_ << r600::abi::kTagShift) + start_.offset; }

 private:
  Arena& arena_;
  unsigned heap_;
  Location start_;
  std::uint64_t size_;
};

// All of one context's memory that kernels can reach, and the way by which its submissions go to the card.
//
// A heap grows by moving into a larger buffer object, at the same offsets and the same C++ address. So packets that
// were recorded before stay valid, and reach whichever buffer is the heap when they are submitted. One whose
// end is mostly free shrinks the same way. Thread-safe.
class Arena {
 public:
  // Packets state the sizes of the heaps and of scratch, so none shrinks while one of these exists.
  class Hold {
   public:
    explicit Hold(Arena& arena);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    Arena& arena_;
  };

  // No heap grows past `heap_limit` bytes, nor past what the card allows.
  explicit Arena(const drm::Card& card, std::uint64_t heap_limit = std::uint64_t{1} << r600::abi::kTagShift);

  [[nodiscard]] static std::uint64_t largest_allocation(const drm::CardInfo& card);
  [[nodiscard]] const drm::Card& card() const { return card_; }

  // It holds `contents`, and then zeros.
  [[nodiscard]] std::unique_ptr<HeapMemory> allocate(std::uint64_t size, std::span<const std::byte> contents = {});

  [[nodiscard]] Binding heap(unsigned index);
  // With at least `size` bytes before the tail that takes wild stores. Dispatches run one at a time, and share it.
  [[nodiscard]] Binding scratch(std::uint64_t size);
  [[nodiscard]] Binding return_buffer();
  [[nodiscard]] const LocalMemoryWiper& wiper();

  void submit(PacketWriter& packets);

  // Throws if the card has been reset since the context began, when any of its memory may have been lost.
  void require_no_reset() const;

 private:
  friend class HeapMemory;

  struct Heap {
    drm::BufferObject buffer;
    FreeRanges free;
    std::uint64_t untouched = 0;  // From here on it has never been handed out, and holds zeros.
  };
  struct Range {
    Location start;
    std::uint64_t size = 0;
  };

  void release(unsigned heap, std::uint64_t offset, std::uint64_t size);

  // All of these are called with the mutex held.
  [[nodiscard]] std::pair<unsigned, std::uint64_t> find_room(std::uint64_t size);
  void resize(Heap& heap, std::uint64_t size);
  void shrink_heaps() noexcept;
  // Calls `write` with each piece's offset and size, and submits the packets.
  template <typename Write>
  void transfer_now(std::span<const Range> ranges, Write write);
  void clear_now(std::span<const Range> ranges);
  void copy_now(Location from, Location to, std::uint64_t size);
  void clear_new_memory();

  const drm::Card& card_;
  const std::uint64_t heap_limit_;
  const std::uint32_t resets_at_start_;
  std::mutex mutex_;
  std::array<Heap, r600::abi::kHeapCount> heaps_;
  drm::BufferObject scratch_;
  drm::BufferObject return_buffer_;
  std::optional<LocalMemoryWiper> wiper_;
  unsigned holds_ = 0;
  std::vector<Range> uncleared_;  // Zeroed together, before the next submission.
};

}  // namespace teracl::runtime::radeon
