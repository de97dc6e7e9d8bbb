#pragma once

// Conversion between an element in memory and the four components that a shader sees.

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/r600/isa/formats.h"

namespace teracl::vgpu {

using Components = std::array<std::uint32_t, r600::kChannels>;

// The values are those of a colour target's NUMBER_TYPE.
enum class Number : std::uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb, Float };

struct TexelFormat {
  const r600::FormatInfo* layout = nullptr;  // null if the format is unknown
  Number number = Number::Uint;

  // As fetch instructions and resources give it.
  static TexelFormat of_fetch(r600::DataFormat format, r600::NumberFormat number, bool is_signed);

  [[nodiscard]] bool is_integer() const { return number == Number::Uint || number == Number::Sint; }
  [[nodiscard]] std::uint32_t one() const;
  // Whether components are whole words that need no conversion.
  [[nodiscard]] bool is_raw() const { return layout->bits[0] == 32 && (is_integer() || number == Number::Float); }
};

// Components that the format lacks are 0, 0, 0 and 1.
[[nodiscard]] Components unpack(TexelFormat format, const std::byte* element);
void pack(TexelFormat format, const Components& components, std::byte* element);

[[nodiscard]] std::uint32_t pick(const Components& components, r600::Select select, std::uint32_t one);

// Floats with a 5-bit exponent: half has 10 mantissa bits and a sign above them. Narrowing rounds toward zero.
[[nodiscard]] std::uint32_t widen_small_float(std::uint32_t bits, unsigned mantissa_bits);
[[nodiscard]] std::uint32_t narrow_to_small_float(std::uint32_t bits, unsigned mantissa_bits);

}  // namespace teracl::vgpu
