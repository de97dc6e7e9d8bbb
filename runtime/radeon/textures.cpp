#include "runtime/radeon/textures.h"

#include <algorithm>

#include "compiler/r600/abi.h"
#include "compiler/r600/isa/formats.h"
#include "runtime/device.h"
#include "runtime/radeon/registers.h"

namespace teracl::runtime::radeon {
namespace {

namespace abi = r600::abi;
using compiler::ImageDescriptor;

constexpr std::uint32_t kMaxWidth = 16384;
constexpr std::uint32_t kMaxPitch = 32768;  // In texels.

enum class Dimension : std::uint8_t { Row = 0, Plane = 1, Volume = 2, Rows = 4, Planes = 5 };

Dimension dimension_of(std::string_view type) {
  const bool is_array = type.find("array") != std::string_view::npos;
  if (type.find("1d") != std::string_view::npos) return is_array ? Dimension::Rows : Dimension::Row;
  if (type.find("2d") != std::string_view::npos) return is_array ? Dimension::Planes : Dimension::Plane;
  return Dimension::Volume;
}

const r600::FormatInfo* format_of(const ImageDescriptor& image) {
  const bool is_float = image.channel_type == CL_HALF_FLOAT || image.channel_type == CL_FLOAT;
  const auto* format = std::ranges::find_if(r600::kFormats, [&](const r600::FormatInfo& row) {
    // Mesa never samples this one.
    if (row.format == r600::DataFormat::F10_10_10_2) return false;
    if (row.bytes() != image.pixel_bytes || row.is_float != is_float) return false;
    if (image.field_bits == 0) return row.bits[0] == image.channel_bits;
    const unsigned widths = row.bits[0] | (row.bits[1] << 4) | (row.bits[2] << 8);
    return row.bits[0] < 16 && widths == (image.field_bits & 0xFFF);
  });
  return format != r600::kFormats.end() ? format : nullptr;
}

// How the channels are converted, and where they go.
std::uint32_t conversion_word(const ImageDescriptor& image, const r600::FormatInfo& format) {
  constexpr std::uint32_t kInteger = 1 << 8;
  constexpr std::uint32_t kSrgb = 1 << 11;
  std::uint32_t word = 0;
  if (!format.is_float && image.unit == 0 && image.field_bits == 0) word |= kInteger;
  if (image.channel_order == CL_sRGBA || image.channel_order == CL_sBGRA) word |= kSrgb;
  for (unsigned channel = 0; channel < r600::kChannels; ++channel) {
    if (channel < format.components() && image.sign_bit != 0) word |= 1 << (2 * channel);
    word |= ((image.read_swizzle >> (4 * channel)) & 7) << (16 + (3 * channel));
  }
  return word;
}

void bind_sampler(PacketWriter& out, abi::Addressing addressing, bool linear) {
  constexpr std::uint32_t kFirstComputeSampler = 90;
  constexpr std::uint32_t kSamplerBytes = 12;
  constexpr std::array<std::uint32_t, abi::kAddressingCount> kClamps{2, 6, 0};
  constexpr std::uint32_t kOnEachAxis = 0b001'001'001;
  constexpr std::uint32_t kBilinear = (1 << 9) | (1 << 11);
  constexpr std::uint32_t kValidWithoutCubeWrap = (1U << 31) | (1 << 29);
  constexpr std::uint32_t kTruncateCoordinates = 1 << 28;
  // The border is left transparent black.
  out.set(reg::kSqTexSampler0 + ((kFirstComputeSampler + abi::sampler(addressing, linear)) * kSamplerBytes),
          {(kClamps.at(static_cast<unsigned>(addressing)) * kOnEachAxis) | (linear ? kBilinear : 0), 0,
           kValidWithoutCubeWrap | (linear ? 0 : kTruncateCoordinates)},
          Pipe::Compute);
}

}  // namespace

std::optional<Texture> describe_texture(const compiler::ArgumentInfo& argument, const ImageDescriptor& image,
                                        Location pixels, r600::Family family) {
  const r600::FormatInfo* format = format_of(image);
  const bool is_one_row = image.height == 1 && image.depth == 1;
  const std::uint64_t row_pitch =
      texture_row_pitch(is_one_row ? image.width * image.pixel_bytes : image.row_pitch, image.pixel_bytes);
  const auto pitch = static_cast<std::uint32_t>(row_pitch / image.pixel_bytes);
  if (format == nullptr || pixels.offset % kTextureAlignment != 0 || image.width > kMaxWidth || pitch > kMaxPitch ||
      (!is_one_row && row_pitch != image.row_pitch) ||
      (image.depth > 1 && image.slice_pitch != row_pitch * image.height)) {
    return std::nullopt;
  }

  constexpr std::uint32_t kCaymanWideTexels = 1 << 4;
  constexpr std::uint32_t kLinearAligned = 1 << 28;
  constexpr std::uint32_t kValidTexture = 2U << 30;
  const Dimension dimension = dimension_of(argument.type_name);
  const std::uint32_t order = family == r600::Family::Cayman && image.pixel_bytes == 16 ? kCaymanWideTexels : 0;
  const std::uint32_t last_layer = dimension > Dimension::Volume ? image.depth - 1 : 0;
  const auto base = static_cast<std::uint32_t>(pixels.offset >> 8);
  return Texture{
      pixels.buffer,
      {static_cast<std::uint32_t>(dimension) | order | (((pitch / 8) - 1) << 6) | ((image.width - 1) << 18),
       (image.height - 1) | ((image.depth - 1) << 14) | kLinearAligned, base, base, conversion_word(image, *format),
       last_layer << 17, 0, static_cast<std::uint32_t>(format->format) | kValidTexture}};
}

void bind_textures(PacketWriter& out, std::span<const Texture> textures) {
  if (textures.empty()) return;
  for (unsigned index = 0; index < textures.size(); ++index) {
    out.set_resource(abi::kFirstTexture + index, textures[index].words);
    // The first level and the mipmaps each take one.
    out.relocate(*textures[index].buffer, false, Pipe::Compute);
    out.relocate(*textures[index].buffer, false, Pipe::Compute);
  }
  for (unsigned addressing = 0; addressing < abi::kAddressingCount; ++addressing) {
    for (const bool linear : {false, true}) bind_sampler(out, static_cast<abi::Addressing>(addressing), linear);
  }
}

}  // namespace teracl::runtime::radeon
