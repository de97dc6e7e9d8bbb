#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <span>

#include "compiler/kernel_info.h"

// How images and samplers reach a kernel. An image is a Buffer parameter that points at its first pixel, which must be
// aligned to 4 bytes or to the pixel's size if that is less, and a hidden ImageDescriptor.
namespace teracl::compiler {

// The same on both devices and at both address widths. Only describe_image fills one.
struct ImageDescriptor {
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;  // Or the layers of an array.
  std::uint32_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;
  std::uint32_t channel_order = 0;
  std::uint32_t channel_type = 0;
  std::uint32_t channel_bytes = 0;
  std::uint32_t channel_count = 0;
  std::uint32_t read_swizzle = 0;   // A nibble for each of r, g, b and a: a stored channel, or 4 for 0, or 5 for 1.
  std::uint32_t write_swizzle = 0;  // A nibble for each stored channel: the component of the colour that it takes.
};

// The formats that kernels can read and write, for every image type. Depth is for 2D images and 2D arrays only.
[[nodiscard]] std::span<const cl_image_format> image_formats();

// `format` is one of image_formats(). `size` is {width, height, depth}, with 1 for what the image lacks. The layers of
// an array, 1D or 2D, go in the third place and are `slice_pitch` apart.
[[nodiscard]] ImageDescriptor describe_image(const cl_image_format& format, const Extent& size, std::uint64_t row_pitch,
                                             std::uint64_t slice_pitch);

// A sampler's 32 bits are OpenCL C's CLK_ flags.
[[nodiscard]] constexpr std::uint32_t sampler_bits(bool normalized, cl_addressing_mode addressing,
                                                   cl_filter_mode filter) {
  return (normalized ? 1U : 0U) | (addressing - CL_ADDRESS_NONE) << 1 | (filter == CL_FILTER_LINEAR ? 0x20U : 0x10U);
}

}  // namespace teracl::compiler
