#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <span>

#include "compiler/builtins/library/image_descriptor.h"
#include "compiler/kernel_info.h"

// How images and samplers reach a kernel. An image is a Buffer parameter that points at its first pixel, which must be
// aligned to 4 bytes or to the pixel's size if that is less, and a hidden ImageDescriptor.
namespace teracl::compiler {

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

struct SamplerState {
  bool normalized;
  cl_addressing_mode addressing;
  bool linear;
};

[[nodiscard]] constexpr SamplerState sampler_state(std::uint32_t bits) {
  return {(bits & 1) != 0, CL_ADDRESS_NONE + (bits >> 1 & 7), (bits & 0x20) != 0};
}

}  // namespace teracl::compiler
