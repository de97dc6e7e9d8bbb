#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/device.h"
#include "runtime/object.h"

namespace teracl::runtime {

// What a cl_device_id names.
class PlatformDevice : public Object<PlatformDevice, _cl_device_id, HandleKind::Device> {
 public:
  PlatformDevice(Device& backend, unsigned index) : backend_(backend), info_(backend.info()), index_(index) {}
  // A sub-device, and the properties that asked for it.
  PlatformDevice(PlatformDevice& parent, std::uint32_t compute_units,
                 std::vector<cl_device_partition_property> partition)
      : backend_(*parent.backend().part(compute_units)),
        info_(backend_.info()),
        index_(parent.index()),
        parent_(&parent),
        partition_(std::move(partition)) {}

  [[nodiscard]] Device& backend() const { return backend_; }
  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  // Its place among the devices of its type.
  [[nodiscard]] unsigned index() const { return index_; }
  [[nodiscard]] PlatformDevice* parent() const { return parent_.get(); }
  [[nodiscard]] const std::vector<cl_device_partition_property>& partition() const { return partition_; }
  [[nodiscard]] bool is_within(const PlatformDevice& other) const {
    return this == &other || (parent_ && parent_->is_within(other));
  }
  [[nodiscard]] bool can_be_partitioned() const { return info_.type == CL_DEVICE_TYPE_CPU && info_.compute_units > 1; }

 private:
  Device& backend_;
  const DeviceInfo& info_;
  unsigned index_;
  Ref<PlatformDevice> parent_;
  std::vector<cl_device_partition_property> partition_;
};

class Platform : public _cl_platform_id {
 public:
  // Never destroyed, since the driver's threads may outlive the host's static objects.
  [[nodiscard]] static Platform& instance();

  // Each supported Radeon and then the CPU, as far as TERACL_DEVICES admits them.
  [[nodiscard]] std::vector<PlatformDevice*> devices(cl_device_type types);

 private:
  Platform();
  void find_devices();
  void add(std::unique_ptr<Device> backend, unsigned index);

  std::once_flag found_;
  std::vector<std::unique_ptr<Device>> backends_;
  std::vector<Ref<PlatformDevice>> devices_;
};

// The clock of profiling and of both timers.
[[nodiscard]] std::uint64_t now_nanoseconds();

}  // namespace teracl::runtime
