#include "kmd_shim/virtual/shader/texel.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kmd_shim/virtual/shader/row.h"

namespace teracl::vgpu {
namespace {

constexpr unsigned kHalfMantissa = 10;

unsigned mantissa_bits(unsigned width) { return width == 16 ? kHalfMantissa : width - 5; }

double largest(unsigned width) { return static_cast<double>((std::uint64_t{1} << width) - 1); }

std::uint32_t decode(std::uint32_t field, unsigned width, Number number) {
  const std::int32_t extended = static_cast<std::int32_t>(field << (32 - width)) >> (32 - width);
  switch (number) {
    case Number::Uint: return field;
    case Number::Sint: return extended;
    case Number::Uscaled: return as_bits(field);
    case Number::Sscaled: return as_bits(extended);
    case Number::Unorm: return as_bits(field / largest(width));
    case Number::Snorm: return as_bits(std::max(extended / largest(width - 1), -1.0));
    case Number::Float: return width == 32 ? field : widen_small_float(field, mantissa_bits(width));
    case Number::Srgb: break;
  }
  const double value = field / largest(width);
  return as_bits(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
}

std::uint32_t encode(std::uint32_t bits, unsigned width, Number number) {
  const double value = std::isnan(as_float(bits)) ? 0 : as_float(bits);
  const double most = largest(width);
  const double most_signed = largest(width - 1);
  const auto rounded = [](double exact, double low, double high) {
    return static_cast<std::uint32_t>(std::llrint(std::clamp(exact, low, high)));
  };
  switch (number) {
    case Number::Uint: return rounded(bits, 0, most);
    case Number::Sint: return rounded(static_cast<std::int32_t>(bits), -most_signed - 1, most_signed);
    case Number::Uscaled: return rounded(value, 0, most);
    case Number::Sscaled: return rounded(value, -most_signed - 1, most_signed);
    case Number::Unorm: return rounded(value * most, 0, most);
    case Number::Snorm: return rounded(value * most_signed, -most_signed, most_signed);
    case Number::Srgb:
      return rounded((value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055) * most, 0, most);
    case Number::Float: break;
  }
  if (width == 32) return bits;
  return width < 16 && value < 0 ? 0 : narrow_to_small_float(bits, mantissa_bits(width));
}

Number number_of(TexelFormat format, unsigned component) {
  return format.number == Number::Srgb && component == 3 ? Number::Unorm : format.number;
}

}  // namespace

TexelFormat TexelFormat::of_fetch(r600::DataFormat format, r600::NumberFormat number, bool is_signed) {
  const r600::FormatInfo* layout = r600::find_format(format);
  if (layout != nullptr && layout->is_float) return {layout, Number::Float};
  switch (number) {
    case r600::NumberFormat::Normalized: return {layout, is_signed ? Number::Snorm : Number::Unorm};
    case r600::NumberFormat::Integer: return {layout, is_signed ? Number::Sint : Number::Uint};
    case r600::NumberFormat::Scaled: return {layout, is_signed ? Number::Sscaled : Number::Uscaled};
  }
  return {};
}

std::uint32_t TexelFormat::one() const { return is_integer() ? 1 : kFloatOneBits; }

Components unpack(TexelFormat format, const std::byte* element) {
  Components words{};
  std::memcpy(words.data(), element, format.layout->bytes());
  Components components{0, 0, 0, format.one()};
  for (unsigned i = 0, shift = 0; i < format.layout->components(); shift += format.layout->bits[i++]) {
    const unsigned width = format.layout->bits[i];
    components[i] = decode(bit_field(words[shift / 32], shift % 32, width), width, number_of(format, i));
  }
  return components;
}

void pack(TexelFormat format, const Components& components, std::byte* element) {
  Components words{};
  for (unsigned i = 0, shift = 0; i < format.layout->components(); shift += format.layout->bits[i++]) {
    const unsigned width = format.layout->bits[i];
    words[shift / 32] |= bit_field(encode(components[i], width, number_of(format, i)), 0, width) << shift % 32;
  }
  std::memcpy(element, words.data(), format.layout->bytes());
}

std::uint32_t pick(const Components& components, r600::Select select, std::uint32_t one) {
  if (select <= r600::Select::W) return components[static_cast<unsigned>(select)];
  return select == r600::Select::One ? one : 0;
}

std::uint32_t widen_small_float(std::uint32_t bits, unsigned mantissa_bits) {
  const std::uint32_t sign = bit_field(bits, mantissa_bits + 5, 1) << 31;
  const std::uint32_t exponent = bit_field(bits, mantissa_bits, 5);
  const std::uint32_t mantissa = bit_field(bits, 0, mantissa_bits) << (23 - mantissa_bits);
  if (exponent == 0) return sign | as_bits(static_cast<float>(mantissa) * 0x1p-37F);
  return sign | (exponent == 31 ? 255 : exponent + 112) << 23 | mantissa;
}

std::uint32_t narrow_to_small_float(std::uint32_t bits, unsigned mantissa_bits) {
  const std::uint32_t sign = bits >> 31 << (mantissa_bits + 5);
  const std::uint32_t infinity = 31U << mantissa_bits;
  const float magnitude = std::fabs(as_float(bits));
  if (std::isnan(magnitude)) return sign | infinity | 1U << (mantissa_bits - 1);
  if (std::isinf(magnitude)) return sign | infinity;
  if (magnitude < 0x1p-14F) return sign | static_cast<std::uint32_t>(magnitude * 0x1p37F) >> (23 - mantissa_bits);
  return sign | std::min((as_bits(magnitude) - (112U << 23)) >> (23 - mantissa_bits), infinity - 1);
}

}  // namespace teracl::vgpu
