#pragma once

#include <functional>
#include <string_view>

#include "samples/opencl.h"

namespace teracl::bench {

// How long `work` takes once, and as the median of repeated calls over some milliseconds.
[[nodiscard]] double seconds_once(const std::function<void()>& work);
[[nodiscard]] double seconds_typically(const std::function<void()>& work);

// The seconds of one "launch" and wait, of one launch in a "batch", or of one blocking "read" of 4 KiB.
[[nodiscard]] double measure_latency(const samples::Device& device, std::string_view what);

}  // namespace teracl::bench
