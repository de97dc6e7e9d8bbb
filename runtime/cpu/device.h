#pragma once

#include <memory>

#include "runtime/device.h"

namespace teracl::runtime::cpu {

// Its worker threads never end, so the device must not be destroyed once it has run a kernel.
[[nodiscard]] std::unique_ptr<Device> create_device();

}  // namespace teracl::runtime::cpu
