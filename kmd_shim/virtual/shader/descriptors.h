#pragma once

// The fields of resources, samplers and colour targets.

#include <array>
#include <cstdint>

#include "kmd_shim/virtual/shader/shader_core.h"
#include "kmd_shim/virtual/shader/texel.h"

namespace teracl::vgpu {

using ResourceWords = std::array<std::uint32_t, 8>;

enum class ResourceType : std::uint8_t { Texture = 2, Buffer = 3 };
[[nodiscard]] ResourceType type_of(const ResourceWords& words);

struct BufferResource {
  explicit BufferResource(const ResourceWords& words);

  // The instruction's, or the resource's if the instruction asks for that.
  [[nodiscard]] TexelFormat format_for(const r600::VertexFields& fields) const;

  std::uint64_t address;
  std::uint64_t bytes;
  std::uint32_t stride;
  std::uint32_t elements;
  TexelFormat format;
  r600::Swizzle select;
  bool uncached;
  bool swaps_bytes;
};

enum class Dimension : std::uint8_t { D1, D2, D3, Cube, D1Array, D2Array, D2Multisample, D2ArrayMultisample };
enum class ArrayMode : std::uint8_t { LinearGeneral, LinearAligned };  // the others are tiled

struct TextureResource {
  explicit TextureResource(const ResourceWords& words);

  [[nodiscard]] bool is_array() const { return dimension == Dimension::D1Array || dimension == Dimension::D2Array; }

  std::uint64_t address;
  Dimension dimension;
  ArrayMode array_mode;
  std::array<std::uint32_t, 3> size;
  std::uint32_t pitch;  // in texels
  std::uint32_t first_layer, last_layer;
  std::uint32_t first_level, last_level;
  TexelFormat format;
  r600::Swizzle select;
  bool swaps_bytes;
};

enum class AddressMode : std::uint8_t {
  Wrap,
  Mirror,
  ClampToEdge,
  MirrorOnceToEdge,
  ClampToHalfBorder,
  MirrorOnceToHalfBorder,
  ClampToBorder,
  MirrorOnceToBorder,
};
enum class BorderColor : std::uint8_t { TransparentBlack, OpaqueBlack, OpaqueWhite, Register };

struct Sampler {
  explicit Sampler(const std::array<std::uint32_t, 3>& words);

  bool valid;
  std::array<AddressMode, 3> address;
  std::array<bool, 3> linear;
  bool one_filter;  // magnification and minification agree
  bool truncates;   // point sampling takes the coordinate as it is, unrounded
  BorderColor border;
};

struct Rat {
  explicit Rat(const RatRegisters& registers);

  bool enabled;
  bool is_buffer;
  ArrayMode array_mode;
  std::uint64_t address;
  std::uint64_t return_address;
  std::array<std::uint64_t, 3> size;  // in elements; a buffer has only the first
  std::uint64_t pitch, slice;         // likewise
  std::uint32_t first_slice;
  TexelFormat format;
  std::array<std::uint8_t, 4> order;  // for each component in memory, the channel that it is stored from
  bool swaps_bytes;
};

}  // namespace teracl::vgpu
