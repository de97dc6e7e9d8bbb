#include "runtime/pixels.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "compiler/builtins/image_abi.h"
#include "compiler/default_floating_point.h"

namespace teracl::runtime {
namespace {

std::size_t channel_count(cl_channel_order order) {
  switch (order) {
    case CL_R:
    case CL_A:
    case CL_DEPTH:
    case CL_INTENSITY:
    case CL_LUMINANCE: return 1;
    case CL_RG:
    case CL_RA:
    case CL_Rx: return 2;
    case CL_RGB:
    case CL_RGx:
    case CL_sRGB: return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_RGBx:
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA: return 4;
    default: return 0;
  }
}

float to_srgb(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

std::uint32_t to_normalized(float real, float least, float largest) {
  return std::isnan(real) ? 0 : static_cast<std::int32_t>(roundevenf(std::clamp(real * largest, least, largest)));
}

std::uint32_t component_bits(const void* color, unsigned component) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, static_cast<const std::byte*>(color) + component * sizeof bits, sizeof bits);
  return bits;
}

std::uint32_t pack_fields(const compiler::ImageDescriptor& image, const void* color) {
  std::uint32_t pixel = 0;
  for (int nibble = 12; nibble >= 0; nibble -= 4) {
    const unsigned bits = image.field_bits >> nibble & 15;
    const auto real = std::bit_cast<float>(component_bits(color, image.write_swizzle >> nibble & 3));
    pixel = pixel << bits | to_normalized(real, 0, static_cast<float>((1U << bits) - 1));
  }
  return pixel;
}

std::uint32_t encode_channel(const compiler::ImageDescriptor& image, unsigned component, std::uint32_t bits) {
  const auto real = std::bit_cast<float>(bits);
  if (image.channel_type == CL_FLOAT) return bits;
  if (image.channel_type == CL_HALF_FLOAT) return cl_half_from_float(real, CL_HALF_RTE);
  const bool is_signed = image.sign_bit != 0;
  const auto largest = static_cast<std::int64_t>(image.largest);
  if (image.unit == 0) {
    const std::int64_t whole = is_signed ? std::int64_t{std::bit_cast<std::int32_t>(bits)} : std::int64_t{bits};
    return std::clamp(whole, -largest - 1, largest);
  }
  const bool is_srgb = image.channel_order == CL_sRGBA || image.channel_order == CL_sBGRA;
  return to_normalized(is_srgb && component != 3 ? to_srgb(real) : real,
                       is_signed ? static_cast<float>(-largest - 1) : 0, static_cast<float>(largest));
}

}  // namespace

std::size_t pixel_bytes(const cl_image_format& format) {
  const cl_channel_order order = format.image_channel_order;
  const bool is_rgb = order == CL_RGB || order == CL_RGBx;
  const std::size_t channels = is_rgb ? 0 : channel_count(order);
  switch (format.image_channel_data_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555: return is_rgb ? 2 : 0;
    case CL_UNORM_INT_101010: return is_rgb ? 4 : 0;
    case CL_UNORM_INT_101010_2: return order == CL_RGBA ? 4 : 0;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8: return channels;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT: return 2 * channels;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT: return 4 * channels;
    default: return 0;
  }
}

std::vector<std::byte> encode_pixel(const cl_image_format& format, const void* color) {
  const compiler::DefaultFloatingPoint mode;
  const compiler::ImageDescriptor image = compiler::describe_image(format, {1, 1, 1}, 0, 0);
  const std::size_t channel_bytes = std::min(image.channel_bits / 8, image.pixel_bytes);
  std::vector<std::byte> pixel(image.pixel_bytes);
  for (std::size_t channel = 0; channel * channel_bytes < pixel.size(); ++channel) {
    const unsigned component = image.write_swizzle >> (4 * channel) & 3;
    const std::uint32_t bits = image.field_bits != 0
                                   ? pack_fields(image, color)
                                   : encode_channel(image, component, component_bits(color, component));
    std::memcpy(&pixel[channel * channel_bytes], &bits, channel_bytes);
  }
  return pixel;
}

}  // namespace teracl::runtime
