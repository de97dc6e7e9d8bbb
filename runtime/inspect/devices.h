#pragma once

#include <memory>

#include "runtime/device.h"

namespace teracl::runtime::inspect {

// `device` itself, unless one of the tools or a debugger is watching the process: then a device that stands in for it.
[[nodiscard]] std::unique_ptr<Device> watched(std::unique_ptr<Device> device);

}  // namespace teracl::runtime::inspect
