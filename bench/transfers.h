#pragma once

#include <string_view>

#include "samples/opencl.h"

namespace teracl::bench {

// The seconds of one checked transfer: "read", "write", "map", "copy", "fill", "rect_read", "rect_copy", "image_read",
// "image_write" or "image_copy". It moves a square of `side` x `side` words, or half of each row of one.
[[nodiscard]] double measure_transfer(const samples::Device& device, std::string_view what, std::size_t side);

}  // namespace teracl::bench
