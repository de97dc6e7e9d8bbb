#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "runtime/cpu/spare_memory.h"
#include "runtime/device.h"

namespace teracl::runtime::cpu {

// Hands out the addresses by which a context's 32-bit modules know its buffers. Thread-safe.
class AddressSpace32 {
 public:
  // The result has the same low bits as `bytes`, and so the same alignment. Throws Error when there is no room.
  [[nodiscard]] std::uint64_t reserve(std::span<const std::byte> bytes);
  void release(std::uint64_t address);

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> ends_;  // By start.
};

class HostMemory final : public Memory {
 public:
  HostMemory(AddressSpace32& space, SpareMemory& spare, std::uint64_t size);
  HostMemory(AddressSpace32& space, std::span<std::byte> borrowed) : space_(space), bytes_(borrowed) {}
  ~HostMemory() override;

  [[nodiscard]] std::byte* host_address() const override { return bytes_.data(); }
  [[nodiscard]] std::uint64_t device_address(unsigned address_bits) override;
  [[nodiscard]] std::uint64_t size() const { return bytes_.size(); }

  [[nodiscard]] bool is_large_and_untouched() const;
  void populate(const std::stop_token& stop) const { owned_.populate(stop); }

 private:
  AddressSpace32& space_;
  SpareMemory* spare_ = nullptr;  // Null where the bytes are borrowed.
  ZeroedBytes owned_;
  std::span<std::byte> bytes_;
  std::atomic<std::uint64_t> address32_ = 0;  // Reserved when first needed.
};

}  // namespace teracl::runtime::cpu
