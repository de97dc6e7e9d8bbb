#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kmd_shim/drm/card.h"

namespace teracl::drm {

enum class Placement : std::uint8_t {
  Vram,        // Never mapped, since a mapping can move it out of VRAM.
  MappedVram,  // For what is small and written once.
  Gtt,         // Mapped system memory.
};

// Memory of the kernel driver's. Its first contents are unknown. The kernel keeps it until submitted work is done.
class BufferObject {
 public:
  BufferObject() = default;
  BufferObject(const Card& card, std::uint64_t size, Placement placement);
  BufferObject(BufferObject&& other) noexcept { swap(other); }
  BufferObject& operator=(BufferObject&& other) noexcept;
  ~BufferObject();

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint32_t handle() const { return handle_; }
  [[nodiscard]] std::uint32_t domain() const;
  // Empty for Placement::Vram.
  [[nodiscard]] std::span<std::byte> bytes() const { return mapping_; }

  // Returns once no submission uses it.
  void wait_until_idle() const;

 private:
  void swap(BufferObject& other) noexcept;

  const Card* card_ = nullptr;
  std::uint64_t size_ = 0;
  std::uint32_t handle_ = 0;
  Placement placement_ = Placement::Vram;
  std::span<std::byte> mapping_;
};

}  // namespace teracl::drm
