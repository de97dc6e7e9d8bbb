#include "kmd_shim/virtual/shader/descriptors.h"

#include <algorithm>

#include "kmd_shim/virtual/shader/row.h"

namespace teracl::vgpu {
namespace {

template <typename T>
T field_as(std::uint32_t word, unsigned shift, unsigned width) {
  return static_cast<T>(bit_field(word, shift, width));
}

r600::Swizzle swizzle_at(std::uint32_t word, unsigned shift) {
  r600::Swizzle swizzle;
  for (unsigned i = 0; i < swizzle.size(); ++i) swizzle[i] = field_as<r600::Select>(word, shift + 3 * i, 3);
  return swizzle;
}

// COMP_SWAP, by the number of components and then standard, alternative, and both reversed.
using Order = std::array<std::uint8_t, 4>;
constexpr std::array<std::array<Order, 4>, 4> kComponentOrders{{
    {{{0}, {1}, {2}, {3}}},
    {{{0, 1}, {0, 3}, {1, 0}, {3, 0}}},
    {{{0, 1, 2}, {0, 1, 3}, {2, 1, 0}, {3, 1, 0}}},
    {{{0, 1, 2, 3}, {2, 1, 0, 3}, {3, 2, 1, 0}, {3, 0, 1, 2}}},
}};

}  // namespace

ResourceType type_of(const ResourceWords& words) { return field_as<ResourceType>(words[7], 30, 2); }

BufferResource::BufferResource(const ResourceWords& words)
    : address(field_as<std::uint64_t>(words[2], 0, 8) << 32 | words[0]),
      bytes(std::uint64_t{words[1]} + 1),
      stride(bit_field(words[2], 8, 11)),
      elements(words[4]),
      format(TexelFormat::of_fetch(field_as<r600::DataFormat>(words[2], 20, 6),
                                   field_as<r600::NumberFormat>(words[2], 26, 2), field_as<bool>(words[2], 28, 1))),
      select(swizzle_at(words[3], 3)),
      uncached(field_as<bool>(words[3], 2, 1)),
      swaps_bytes(field_as<bool>(words[2], 30, 2)) {}

TexelFormat BufferResource::format_for(const r600::VertexFields& fields) const {
  return fields.use_resource_format ? format : TexelFormat::of_fetch(fields.format, fields.number, fields.is_signed);
}

TextureResource::TextureResource(const ResourceWords& words)
    : address(std::uint64_t{words[2]} << 8),
      dimension(field_as<Dimension>(words[0], 0, 3)),
      array_mode(field_as<ArrayMode>(words[1], 28, 4)),
      size{bit_field(words[0], 18, 14) + 1, bit_field(words[1], 0, 14) + 1, bit_field(words[1], 14, 13) + 1},
      pitch((bit_field(words[0], 6, 12) + 1) * 8),
      first_layer(bit_field(words[5], 4, 13)),
      last_layer(bit_field(words[5], 17, 13)),
      first_level(bit_field(words[4], 28, 4)),
      last_level(bit_field(words[5], 0, 4)),
      format(TexelFormat::of_fetch(field_as<r600::DataFormat>(words[7], 0, 6),
                                   field_as<r600::NumberFormat>(words[4], 8, 2), bit_field(words[4], 0, 2) == 1)),
      select(swizzle_at(words[4], 16)),
      swaps_bytes(field_as<bool>(words[4], 12, 2)) {
  if (format.number == Number::Unorm && field_as<bool>(words[4], 11, 1)) format.number = Number::Srgb;
}

Sampler::Sampler(const std::array<std::uint32_t, 3>& words)
    : valid(field_as<bool>(words[2], 31, 1)),
      address{field_as<AddressMode>(words[0], 0, 3), field_as<AddressMode>(words[0], 3, 3),
              field_as<AddressMode>(words[0], 6, 3)},
      linear{},
      one_filter(bit_field(words[0], 9, 2) == bit_field(words[0], 11, 2)),
      truncates(field_as<bool>(words[2], 28, 1)),
      border(field_as<BorderColor>(words[0], 20, 2)) {
  const bool xy_linear = field_as<bool>(words[0], 9, 1);
  const unsigned z_filter = bit_field(words[0], 13, 2);  // Mesa leaves it at "none", and z then follows x and y
  linear = {xy_linear, xy_linear, z_filter == 0 ? xy_linear : z_filter == 2};
}

Rat::Rat(const RatRegisters& registers)
    : enabled(field_as<bool>(registers.info, 26, 1)),
      is_buffer(bit_field(registers.info, 27, 3) == 0),
      array_mode(field_as<ArrayMode>(registers.info, 8, 4)),
      address(std::uint64_t{registers.base} << 8),
      return_address(std::uint64_t{registers.immediate_base} << 8),
      size{std::uint64_t{registers.dim} + 1, 1, 1},
      pitch((bit_field(registers.pitch, 0, 11) + 1) * 8),
      slice((bit_field(registers.slice, 0, 22) + 1) * 64),
      first_slice(is_buffer ? 0 : bit_field(registers.view, 0, 11)),
      format{r600::find_format(field_as<r600::DataFormat>(registers.info, 2, 6)),
             field_as<Number>(registers.info, 12, 3)},
      order{},
      swaps_bytes(field_as<bool>(registers.info, 0, 2)) {
  if (!is_buffer) {
    size = {bit_field(registers.dim, 0, 16) + 1, bit_field(registers.dim, 16, 16) + 1,
            std::max(bit_field(registers.view, 13, 11) + 1, first_slice) - first_slice};
  }
  if (format.layout != nullptr && format.number == Number::Float && !format.layout->is_float) format.layout = nullptr;
  if (format.layout == nullptr) return;
  if (format.layout->is_float) format.number = Number::Float;
  order = kComponentOrders[format.layout->components() - 1][bit_field(registers.info, 15, 2)];
}

}  // namespace teracl::vgpu
