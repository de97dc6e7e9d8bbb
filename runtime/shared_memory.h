#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "runtime/device.h"

namespace teracl::runtime {

// A context's shared virtual memory, all of which is fine-grained: the host's addresses are the device's. Thread-safe.
class SharedMemory {
 public:
  struct Allocation {
    std::shared_ptr<Memory> memory;
    std::uint64_t size = 0;
  };

  [[nodiscard]] void* allocate(DeviceContext& device, std::uint64_t size) {
    const Allocation allocation{device.allocate(size), size};
    const std::lock_guard lock(mutex_);
    allocations_.emplace(allocation.memory->host_address(), allocation);
    return allocation.memory->host_address();
  }

  void free(const void* start) {
    const std::lock_guard lock(mutex_);
    allocations_.erase(static_cast<const std::byte*>(start));
  }

  // The allocation that `address` is in or just past, or else an empty one.
  [[nodiscard]] Allocation find(const void* address) const {
    const auto* byte = static_cast<const std::byte*>(address);
    const std::lock_guard lock(mutex_);
    const auto after = allocations_.upper_bound(byte);
    if (after == allocations_.begin()) return {};
    const auto& [start, allocation] = *std::prev(after);
    return byte <= start + allocation.size ? allocation : Allocation{};
  }

  // How many bytes of its allocation lie from `address` on. Nothing if it is in none.
  [[nodiscard]] std::optional<std::uint64_t> bytes_from(const void* address) const {
    const auto [memory, size] = find(address);
    const std::uint64_t left = memory ? memory->host_address() + size - static_cast<const std::byte*>(address) : 0;
    return left != 0 ? std::optional(left) : std::nullopt;
  }

 private:
  mutable std::mutex mutex_;
  std::map<const std::byte*, Allocation> allocations_;
};

}  // namespace teracl::runtime
