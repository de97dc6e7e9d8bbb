#pragma once

#include <cstddef>
#include <cstdint>
#include <stop_token>

namespace teracl::runtime::cpu {

// Zeroed memory that starts at a multiple of kMemoryAlignment. From 32 MiB on, it has no pages until they are touched.
class ZeroedBytes {
 public:
  ZeroedBytes() = default;
  // Throws std::bad_alloc.
  explicit ZeroedBytes(std::uint64_t size);
  ZeroedBytes(ZeroedBytes&& other) noexcept { swap(other); }
  ZeroedBytes& operator=(ZeroedBytes&& other) noexcept {
    swap(other);
    return *this;
  }
  ~ZeroedBytes();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // Judges by the page in the middle.
  [[nodiscard]] bool was_touched() const;
  // Gets its pages from the system ahead of their first touch, until told to stop. No byte changes.
  void populate(const std::stop_token& stop) const;

 private:
  // `size` includes what the alignment may skip.
  std::byte* take_from_heap(std::uint64_t size, std::uint64_t alignment);
  void swap(ZeroedBytes& other) noexcept;

  std::byte* data_ = nullptr;
  std::uint64_t size_ = 0;
  void* block_ = nullptr;
  std::uint64_t mapped_bytes_ = 0;  // Zero where the block is from the heap.
};

}  // namespace teracl::runtime::cpu
