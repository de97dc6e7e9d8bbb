#pragma once

#include "icd/api.h"

namespace teracl::icd {

// Throws if `types` is invalid, or if there is no such device.
[[nodiscard]] std::vector<PlatformDevice*> devices_of_type(cl_device_type types);

}  // namespace teracl::icd
