#pragma once

#include "icd/api.h"

namespace teracl::icd {

// The device queries of cl_khr_spirv_queries. Returns false for any other.
[[nodiscard]] bool answer_spirv(const DeviceInfo& device, cl_device_info query, const Answer& answer);

}  // namespace teracl::icd
