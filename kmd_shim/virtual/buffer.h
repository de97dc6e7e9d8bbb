#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace teracl::vgpu {

constexpr std::uint64_t kPageBytes = 4096;

// A buffer object. It has an address on the card only within a submission, and a new one in each.
class Buffer {
 public:
  // Full of poison, which costs nothing until a page is written. `size` is a multiple of the page size.
  Buffer(std::uint32_t handle, std::uint64_t size, std::uint32_t domain);
  // Over the client's own pages.
  Buffer(std::uint32_t handle, std::span<std::byte> pages, bool read_only);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] std::uint32_t handle() const { return handle_; }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t size() const { return bytes_.size(); }
  [[nodiscard]] std::uint32_t domain() const { return domain_; }
  [[nodiscard]] bool is_client_memory() const { return backing_ == Backing::Client; }
  [[nodiscard]] bool is_read_only() const { return read_only_; }
  [[nodiscard]] bool is_shared() const { return backing_ == Backing::Shared; }

  // Moves the contents to `offset` in `file`, where the client can map them. Nothing may be executing on the buffer.
  void share(int file, std::uint64_t offset);

  void poison();

 private:
  enum class Backing { Private, Shared, Client };

  std::uint32_t handle_;
  std::span<std::byte> bytes_;
  std::uint32_t domain_;
  Backing backing_;
  bool read_only_ = false;
};

// Bytes of a buffer, all inside it.
struct Region {
  Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::span<std::byte> bytes() const {
    return buffer ? buffer->bytes().subspan(offset, size) : std::span<std::byte>();
  }
  [[nodiscard]] bool overlaps(const Region& other) const {
    return buffer == other.buffer && offset < other.offset + other.size && other.offset < offset + size;
  }
  bool operator==(const Region&) const = default;
};

}  // namespace teracl::vgpu
