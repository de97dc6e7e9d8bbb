#include "compiler/builtins/image_abi.h"

#include <algorithm>
#include <array>
#include <vector>

namespace teracl::compiler {
namespace {

struct ChannelOrder {
  cl_channel_order order;
  std::uint32_t count;
  std::uint32_t read_swizzle;
  std::uint32_t write_swizzle;
};

constexpr auto kOrders = std::to_array<ChannelOrder>({
    {CL_R, 1, 0x5440, 0x0},
    {CL_A, 1, 0x0444, 0x3},
    {CL_RG, 2, 0x5410, 0x10},
    {CL_RA, 2, 0x1440, 0x30},
    {CL_RGBA, 4, 0x3210, 0x3210},
    {CL_BGRA, 4, 0x3012, 0x3012},
    {CL_ARGB, 4, 0x0321, 0x2103},
    {CL_ABGR, 4, 0x0123, 0x0123},
    {CL_INTENSITY, 1, 0x0000, 0x0},
    {CL_LUMINANCE, 1, 0x5000, 0x0},
    {CL_DEPTH, 1, 0x5440, 0x0},
    {CL_sRGBA, 4, 0x3210, 0x3210},
    {CL_sBGRA, 4, 0x3012, 0x3012},
});

enum class Meaning : std::uint8_t { Normalized, Integer, Real };

struct ChannelType {
  cl_channel_type type;
  std::uint32_t bytes;
  Meaning meaning;
  bool has_sign_bit;
};

constexpr auto kTypes = std::to_array<ChannelType>({
    {CL_UNORM_INT8, 1, Meaning::Normalized, false},
    {CL_UNORM_INT16, 2, Meaning::Normalized, false},
    {CL_SNORM_INT8, 1, Meaning::Normalized, true},
    {CL_SNORM_INT16, 2, Meaning::Normalized, true},
    {CL_SIGNED_INT8, 1, Meaning::Integer, true},
    {CL_SIGNED_INT16, 2, Meaning::Integer, true},
    {CL_SIGNED_INT32, 4, Meaning::Integer, true},
    {CL_UNSIGNED_INT8, 1, Meaning::Integer, false},
    {CL_UNSIGNED_INT16, 2, Meaning::Integer, false},
    {CL_UNSIGNED_INT32, 4, Meaning::Integer, false},
    {CL_HALF_FLOAT, 2, Meaning::Real, false},
    {CL_FLOAT, 4, Meaning::Real, false},
});

struct PackedFormat {
  cl_channel_type type;
  ChannelOrder fields;
  std::uint32_t pixel_bytes;
  std::uint32_t field_bits;
};

constexpr auto kPackedFormats = std::to_array<PackedFormat>({
    {CL_UNORM_SHORT_565, {CL_RGB, 3, 0x5012, 0x012}, 2, 0x565},
    {CL_UNORM_SHORT_555, {CL_RGB, 3, 0x5012, 0x012}, 2, 0x555},
    {CL_UNORM_INT_101010, {CL_RGB, 3, 0x5012, 0x012}, 4, 0xaaa},
    {CL_UNORM_INT_101010_2, {CL_RGBA, 4, 0x0123, 0x0123}, 4, 0xaaa2},
});

// The combinations that the standard defines.
constexpr bool is_valid(cl_channel_order order, const ChannelType& type) {
  switch (order) {
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR: return type.bytes == 1;
    case CL_INTENSITY:
    case CL_LUMINANCE: return type.meaning != Meaning::Integer;
    case CL_DEPTH: return type.type == CL_UNORM_INT16 || type.type == CL_FLOAT;
    case CL_sRGBA:
    case CL_sBGRA: return type.type == CL_UNORM_INT8;
    default: return true;
  }
}

std::vector<cl_image_format> list_formats() {
  std::vector<cl_image_format> formats;
  for (const ChannelOrder& order : kOrders) {
    for (const ChannelType& type : kTypes) {
      if (is_valid(order.order, type)) formats.push_back({order.order, type.type});
    }
  }
  for (const PackedFormat& packed : kPackedFormats) formats.push_back({packed.fields.order, packed.type});
  return formats;
}

void set_order(ImageDescriptor& image, const ChannelOrder& order) {
  image.channel_order = order.order;
  image.read_swizzle = order.read_swizzle;
  image.write_swizzle = order.write_swizzle;
}

ImageDescriptor describe_format(const cl_image_format& format) {
  ImageDescriptor image{};
  image.channel_type = format.image_channel_data_type;
  const auto* packed = std::ranges::find(kPackedFormats, image.channel_type, &PackedFormat::type);
  if (packed != kPackedFormats.end()) {
    set_order(image, packed->fields);
    image.pixel_bytes = packed->pixel_bytes;
    image.channel_bits = 32;
    image.largest = ~0U;
    image.field_bits = packed->field_bits;
    return image;
  }
  const ChannelOrder& order = *std::ranges::find(kOrders, format.image_channel_order, &ChannelOrder::order);
  const ChannelType& type = *std::ranges::find(kTypes, image.channel_type, &ChannelType::type);
  set_order(image, order);
  image.pixel_bytes = type.bytes * order.count;
  image.channel_bits = 8 * type.bytes;
  image.largest = ~0U >> (32 - image.channel_bits + (type.has_sign_bit ? 1 : 0));
  image.sign_bit = type.has_sign_bit ? image.largest + 1 : 0;
  image.unit = type.meaning == Meaning::Normalized ? 1.0F / static_cast<float>(image.largest) : 0.0F;
  return image;
}

}  // namespace

std::span<const cl_image_format> image_formats() {
  static const std::vector<cl_image_format>& formats = *new std::vector(list_formats());
  return formats;
}

ImageDescriptor describe_image(const cl_image_format& format, const Extent& size, std::uint64_t row_pitch,
                               std::uint64_t slice_pitch) {
  ImageDescriptor image = describe_format(format);
  image.width = static_cast<std::uint32_t>(size[0]);
  image.height = static_cast<std::uint32_t>(size[1]);
  image.depth = static_cast<std::uint32_t>(size[2]);
  image.row_pitch = static_cast<std::uint32_t>(row_pitch);
  image.slice_pitch = slice_pitch;
  return image;
}

}  // namespace teracl::compiler
