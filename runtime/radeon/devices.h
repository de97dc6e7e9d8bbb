#pragma once

#include <memory>
#include <vector>

#include "runtime/device.h"

namespace teracl::runtime::radeon {

// One for each supported card whose render node opens. Prints nothing.
[[nodiscard]] std::vector<std::unique_ptr<Device>> find_devices();

}  // namespace teracl::runtime::radeon
