#include <algorithm>
#include <cmath>

#include "kmd_shim/virtual/shader/reader.h"

namespace teracl::vgpu {
namespace {

using r600::FetchOp;
using Position = std::array<std::int64_t, 3>;

constexpr double kSubtexelSteps = 256;

// The texel that an index addresses, or -1 for the border.
std::int64_t address_texel(std::int64_t index, std::int64_t size, AddressMode mode) {
  const auto modulo = [](std::int64_t value, std::int64_t by) { return (value % by + by) % by; };
  const std::int64_t mirrored = index < 0 ? -1 - index : index;
  switch (mode) {
    case AddressMode::Wrap: return modulo(index, size);
    case AddressMode::Mirror: return std::min(modulo(index, 2 * size), 2 * size - 1 - modulo(index, 2 * size));
    case AddressMode::ClampToEdge: return std::clamp<std::int64_t>(index, 0, size - 1);
    case AddressMode::MirrorOnceToEdge: return std::min(mirrored, size - 1);
    case AddressMode::ClampToBorder: return index >= 0 && index < size ? index : -1;
    case AddressMode::MirrorOnceToBorder: return mirrored < size ? mirrored : -1;
    default: fault("the virtual card has no half-border address modes [unsupported]");
  }
}

unsigned axes_of(Dimension dimension) {
  return dimension == Dimension::D3 ? 3 : dimension == Dimension::D1 || dimension == Dimension::D1Array ? 1 : 2;
}

class TextureUnit {
 public:
  TextureUnit(const r600::Fetch& fetch, const TextureResource& texture, Simd& simd)
      : fields_(fetch.texture),
        texture_(texture),
        axes_(axes_of(texture.dimension)),
        simd_(simd),
        reader_(simd, texture.address, ReadCache::Texture) {
    if (texture.format.layout == nullptr) fault("its texture has an unknown format [encoding]");
    if (texture.array_mode > ArrayMode::LinearAligned || texture.dimension == Dimension::Cube ||
        texture.dimension >= Dimension::D2Multisample || texture.last_level != 0 || texture.swaps_bytes) {
      fault("the virtual card has no tiled, cube, multisampled, mipmapped or byte-swapped textures [unsupported]");
    }
    const unsigned alignment = std::max(64U, 256 / texture.format.layout->bytes());
    if (texture.pitch < texture.size[0] ||
        (texture.array_mode == ArrayMode::LinearAligned && texture.pitch % alignment != 0)) {
      fault("a pitch of {} texels does not suit a linear texture {} wide [encoding]", texture.pitch, texture.size[0]);
    }
  }

  Components load(const Components& coordinates) {
    Position position{};
    bool inside = coordinates[3] == 0;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      position[axis] = static_cast<std::int32_t>(coordinates[axis]) + std::int64_t{fields_.offset[axis] >> 1};
      inside = inside && position[axis] >= 0 && position[axis] < texture_.size[axis];
    }
    if (texture_.is_array()) {
      position[2] = std::int64_t{texture_.first_layer} + coordinates[2];
      inside = inside && position[2] <= texture_.last_layer;
    }
    if (inside) return texel(position);
    const std::uint32_t rubbish = simd_.launch.out_of_range_value(coordinates[0]);
    return {rubbish, rubbish, rubbish, rubbish};
  }

  Components sample(const Components& coordinates, const Sampler& sampler, const Components& border) {
    std::array<std::array<std::int64_t, 2>, 3> taps{};
    std::array<double, 3> weights{};  // of each axis's second tap
    for (unsigned axis = 0; axis < axes_; ++axis) {
      const double place = locate(as_float(coordinates[axis]), axis, sampler);
      const double first = std::floor(place);
      weights[axis] = sampler.linear[axis] ? place - first : 0;
      for (unsigned tap = 0; tap < 2; ++tap) {
        taps[axis][tap] = address_texel(first + tap, texture_.size[axis], sampler.address[axis]);
      }
    }
    if (texture_.is_array()) {
      const double layer = texture_.first_layer + std::floor(as_float(coordinates[2]));
      taps[2][0] = std::fmin(std::fmax(layer, texture_.first_layer), texture_.last_layer);
    }
    const auto corner = [&](unsigned which) {
      const Position position{taps[0][which & 1], taps[1][which >> 1 & 1], taps[2][which >> 2]};
      return std::ranges::min(position) < 0 ? border : texel(position);
    };
    if (weights == std::array<double, 3>{}) return corner(0);
    if (texture_.format.is_integer()) fault("it filters integers [encoding]");
    std::array<double, r600::kChannels> sums{};
    for (unsigned which = 0; which < 8; ++which) {
      double weight = 1;
      for (unsigned axis = 0; axis < 3; ++axis) weight *= (which >> axis & 1) != 0 ? weights[axis] : 1 - weights[axis];
      if (weight == 0) continue;
      const Components value = corner(which);
      for (unsigned i = 0; i < sums.size(); ++i) sums[i] += weight * as_float(value[i]);
    }
    return {as_bits(sums[0]), as_bits(sums[1]), as_bits(sums[2]), as_bits(sums[3])};
  }

 private:
  // In texels, such that its floor is the first tap.
  [[nodiscard]] double locate(float coordinate, unsigned axis, const Sampler& sampler) const {
    const bool repeats = sampler.address[axis] == AddressMode::Wrap || sampler.address[axis] == AddressMode::Mirror;
    if (repeats && !fields_.normalized[axis]) fault("it repeats with an unnormalised coordinate [encoding]");
    double place = std::isnan(coordinate) ? 0 : std::clamp(coordinate, -0x1p30F, 0x1p30F);
    if (fields_.normalized[axis]) place *= texture_.size[axis];
    place += fields_.offset[axis] / 2.0 - (sampler.linear[axis] ? 0.5 : 0);
    const bool snaps = simd_.launch.float_mode.approximate && (sampler.linear[axis] || !sampler.truncates);
    return snaps ? std::rint(place * kSubtexelSteps) / kSubtexelSteps : place;
  }

  Components texel(const Position& position) {
    const unsigned bytes = texture_.format.layout->bytes();
    const std::uint64_t index = (position[2] * texture_.size[1] + position[1]) * texture_.pitch + position[0];
    simd_.tally.counts.fetched_bytes += bytes;
    return unpack(texture_.format, reader_.read(index * bytes, bytes));
  }

  const r600::TextureFields& fields_;
  const TextureResource& texture_;
  unsigned axes_;
  Simd& simd_;
  Reader reader_;
};

// The colour is given in floats; for an integer format they are fractions of the largest value.
Components border_color(BorderColor kind, const Components& registers, TexelFormat format) {
  Components color = registers;
  if (kind != BorderColor::Register) {
    color.fill(kind == BorderColor::OpaqueWhite ? kFloatOneBits : 0);
    color[3] = kind == BorderColor::TransparentBlack ? 0 : kFloatOneBits;
  }
  if (!format.is_integer()) return color;
  const double largest = std::ldexp(1, format.layout->bits[0] - (format.number == Number::Sint ? 1 : 0)) - 1;
  for (std::uint32_t& component : color) component = std::llrint(as_float(component) * largest);
  return color;
}

Components size_query(const TextureResource& texture) {
  const std::uint32_t layers = texture.last_layer - texture.first_layer + 1;
  Components size{texture.size[0], texture.size[1], texture.size[2], texture.last_level - texture.first_level + 1};
  if (texture.is_array()) size[texture.dimension == Dimension::D1Array ? 1 : 2] = layers;
  return size;
}

}  // namespace

std::uint32_t fetch_texture(const r600::Fetch& fetch, const ResourceWords& words, Wave& wave, Simd& simd,
                            FetchResult& result) {
  const TextureResource texture(words);
  const auto for_each_pixel = [&](const r600::Swizzle& select, auto compute) {
    for_each_lane(wave.active, [&](unsigned lane) {
      Components source;
      Components coordinates;
      for (unsigned i = 0; i < source.size(); ++i) source[i] = wave.gpr(fetch.src_gpr, i)[lane];
      for (unsigned i = 0; i < source.size(); ++i) coordinates[i] = pick(source, fetch.src_select[i], kFloatOneBits);
      const Components value = compute(coordinates);
      for (unsigned i = 0; i < value.size(); ++i) result[i][lane] = pick(value, select[i], texture.format.one());
    });
  };

  if (fetch.op == FetchOp::GetTextureResinfo) {
    for_each_pixel(r600::kIdentitySwizzle, [&](const Components& level) {
      if (level[0] != 0 || texture.first_level != 0) fault("the virtual card has no mipmaps [unsupported]");
      return size_query(texture);
    });
    return 1;
  }
  TextureUnit unit(fetch, texture, simd);
  if (fetch.op == FetchOp::Ld) {
    for_each_pixel(texture.select, [&](const Components& coordinates) { return unit.load(coordinates); });
    return texture.format.one();
  }
  if (fetch.op >= FetchOp::SampleC) fault("the virtual card has no depth comparison [unsupported]");

  const Dispatch& dispatch = simd.launch.dispatch;
  const unsigned number = wave.indexed(fetch.texture.sampler, fetch.texture.sampler_index);
  if (number >= dispatch.samplers.size() || !Sampler(dispatch.samplers[number]).valid) {
    fault("sampler {} is not valid [unbound]", number);
  }
  const Sampler sampler(dispatch.samplers[number]);
  const bool from_gradients = fetch.op == FetchOp::Sample || fetch.op == FetchOp::SampleLb;
  const Components border = border_color(sampler.border, dispatch.border_colors[number], texture.format);
  for_each_pixel(texture.select, [&](const Components& coordinates) {
    if (!sampler.one_filter && (from_gradients || (fetch.op == FetchOp::SampleL && as_float(coordinates[3]) > 0))) {
      fault("the virtual card has no separate minification filter [unsupported]");
    }
    return unit.sample(coordinates, sampler, border);
  });
  return texture.format.one();
}

}  // namespace teracl::vgpu
