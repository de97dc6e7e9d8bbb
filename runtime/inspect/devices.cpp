#include "runtime/inspect/devices.h"

#include <fstream>
#include <map>
#include <mutex>

#include "runtime/cpu/device.h"
#include "runtime/inspect/forwarding.h"
#include "runtime/inspect/mode.h"

namespace teracl::runtime::inspect {
namespace {

bool has_debugger() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("TracerPid:")) return !line.ends_with("\t0");
  }
  return false;
}

class WatchedDevice final : public Device {
 public:
  explicit WatchedDevice(Device& inner, std::unique_ptr<Device> owned = nullptr)
      : inner_(inner),
        owned_(std::move(owned)),
        cpu_(inner.info().type == CL_DEVICE_TYPE_CPU ? nullptr : cpu::create_device()) {}

  [[nodiscard]] const DeviceInfo& info() const override { return inner_.info(); }

  std::unique_ptr<DeviceContext> open() override {
    Device& cpu = cpu_ ? *cpu_ : inner_;
    switch (mode()) {
      case Mode::Check: return open_checked(inner_, cpu);
      case Mode::Compare: return open_compared(inner_, cpu);
      case Mode::Trace: return open_traced(inner_);
      default: return open_debugged(inner_);
    }
  }

  Device* part(std::uint32_t compute_units) override {
    Device* inner = inner_.part(compute_units);
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<WatchedDevice>& known = parts_[inner];
    if (!known && inner != nullptr) known = std::make_unique<WatchedDevice>(*inner);
    return known.get();
  }

 private:
  Device& inner_;
  std::unique_ptr<Device> owned_;
  std::unique_ptr<Device> cpu_;
  std::mutex mutex_;
  std::map<Device*, std::unique_ptr<WatchedDevice>> parts_;
};

}  // namespace

std::unique_ptr<Device> watched(std::unique_ptr<Device> device) {
  if (mode() == Mode::None && (device->info().type != CL_DEVICE_TYPE_CPU || !has_debugger())) return device;
  Device& inner = *device;
  return std::make_unique<WatchedDevice>(inner, std::move(device));
}

}  // namespace teracl::runtime::inspect
