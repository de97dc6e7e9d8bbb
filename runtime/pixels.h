#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <vector>

namespace teracl::runtime {

// Zero unless the standard allows that order with that type, whether or not any device has it.
[[nodiscard]] std::size_t pixel_bytes(const cl_image_format& format);

// What an image of a supported format stores for `color`: four floats or integers, or for a depth one float.
[[nodiscard]] std::vector<std::byte> encode_pixel(const cl_image_format& format, const void* color);

}  // namespace teracl::runtime
