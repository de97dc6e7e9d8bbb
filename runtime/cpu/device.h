#pragma once

#include <memory>

#include "runtime/device.h"

namespace teracl::runtime::cpu {

[[nodiscard]] std::unique_ptr<Device> create_device();

}  // namespace teracl::runtime::cpu
