#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/context.h"

namespace teracl::runtime {

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

enum class Access : std::uint8_t { Read, Update, Overwrite };

// The bytes of a buffer and its sub-buffers: one Memory on each device that has used them. It tracks which devices
// hold the newest value of each range, so that two devices can work on two sub-buffers at once.
class Storage {
 public:
  // Holds zeros, or else `initial`. With `uses_initial` those bytes are also where the host sees the contents.
  Storage(Context& context, std::uint64_t size, std::span<std::byte> initial, bool uses_initial);

  // Allocates on first use.
  [[nodiscard]] Memory& memory(ContextDevice& device);
  // Brings a range up to date on the device, just before a command uses it there.
  void acquire(ContextDevice& device, ByteRange range, Access access) {
    if (is_shared_) acquire_shared(holder_for(device), range, access);
  }

  // Takes the device's bytes in a box, and none between its rows, as the newest.
  void claim(ContextDevice& device, const BoxLayout& layout, const Extent& box);

  // Where maps show the first byte.
  [[nodiscard]] std::byte* host_view();
  // The device whose Memory is the host view itself. If null, a map must copy.
  [[nodiscard]] ContextDevice* view_device() const { return view_device_; }

 private:
  using DeviceSet = std::uint64_t;
  using Holders = std::map<std::uint64_t, DeviceSet>;

  // The CPU and its sub-devices share one Memory.
  [[nodiscard]] ContextDevice& holder_for(ContextDevice& device) const {
    return device.info().shares_host_memory ? *context_.host_device() : device;
  }
  Memory& allocated(ContextDevice& device);
  void acquire_shared(ContextDevice& device, ByteRange range, Access access);
  Holders::iterator split_at(std::uint64_t offset);
  void transfer(ContextDevice& from, ContextDevice& to, ByteRange range);

  Context& context_;
  std::uint64_t size_;
  bool is_shared_;
  ContextDevice* view_device_;

  std::mutex mutex_;
  std::byte* host_view_ = nullptr;
  std::unique_ptr<std::byte[]> staging_;
  std::vector<std::unique_ptr<Memory>> memories_;
  Holders holders_;  // Each entry reaches to the next, and the last marks the end.
};

}  // namespace teracl::runtime
