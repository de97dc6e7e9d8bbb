#pragma once

#include <functional>

#include "samples/opencl.h"

namespace teracl::bench {

// How long `work` takes once, and as the median of repeated calls over some milliseconds.
[[nodiscard]] double seconds_once(const std::function<void()>& work);
[[nodiscard]] double seconds_typically(const std::function<void()>& work);

// The seconds for each launch of one work-item, when `batch` of them are waited for together.
[[nodiscard]] double measure_launch(const samples::Device& device, int batch);

// The processor seconds that all threads use while the caller sleeps for a tenth of a second.
[[nodiscard]] double measure_idling();

}  // namespace teracl::bench
