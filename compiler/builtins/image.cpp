// Image reads, writes and queries.
#include "compiler/builtins/image_abi.h"
#include "compiler/builtins/library/constants.h"
#include "compiler/builtins/origins.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::builtins {
namespace {

unsigned axes_of(const Call& c) {
  const llvm::StringRef type = c.signature.parameters[0].name;
  c.require(type.starts_with("ocl_image") && !type.contains("msaa"));
  return type.contains("3d") ? 3 : type.contains("2d") ? 2 : 1;
}

// (x, y, z or layer), with zeros for what the image lacks.
Value* full_coordinate(const Call& c, Value* coordinate) {
  const unsigned axes = axes_of(c);
  const bool is_array = llvm::StringRef(c.signature.parameters[0].name).contains("array");
  const Values given = c.split(coordinate);
  c.require(given.size() >= axes + (is_array ? 1 : 0));
  Values lanes(given.begin(), given.begin() + axes);
  lanes.resize(3, llvm::Constant::getNullValue(given[0]->getType()));
  if (is_array) lanes[2] = given[axes];
  return c.join(lanes);
}

Value* texels_of(const Call& c, const Type* colour) {
  if (colour->isIntOrIntVectorTy()) return c.ir.getInt32(kIntegerTexels);
  return c.ir.getInt32(c.options.has_halves ? kRealTexels : kRealTexelsWithoutHalfType);
}

Value* descriptor_word(const Call& c, std::size_t offset) {
  Value* address = c.ir.CreateConstInBoundsGEP1_32(c.ir.getInt8Ty(), descriptor_of(c, c[0]), offset);
  return c.ir.CreateLoad(c.ir.getInt32Ty(), address);
}

std::optional<std::uint32_t> texture_of(const Call& c, const Value* pixels) {
  const auto* argument = llvm::dyn_cast<llvm::Argument>(pixels);
  if (argument == nullptr) return std::nullopt;
  const auto place = std::ranges::find(c.options.textures, argument->getArgNo());
  return place != c.options.textures.end() ? std::optional(place - c.options.textures.begin()) : std::nullopt;
}

std::optional<std::uint32_t> known_sampler(const Call& c, const Value* bits) {
  if (const auto* literal = llvm::dyn_cast<llvm::ConstantInt>(bits)) return literal->getZExtValue();
  const auto* argument = llvm::dyn_cast<llvm::Argument>(bits);
  if (argument == nullptr) return std::nullopt;
  const auto word = std::ranges::find(c.options.known_words, argument->getArgNo(), &KnownWord::parameter);
  return word != c.options.known_words.end() ? std::optional(word->value) : std::nullopt;
}

// What the standard leaves undefined, such as filtering integers, is never asked of the hardware.
Values sample_texture(const Call& c, std::uint32_t texture, std::uint32_t sampler, Value* coordinate) {
  llvm::IRBuilder<>& ir = c.ir;
  const bool is_real = c.type->isFPOrFPVectorTy();
  const bool is_placed_by_reals = coordinate->getType()->isFPOrFPVectorTy();
  SamplerState state = sampler_state(sampler);
  state.normalized &= is_placed_by_reals;
  state.linear &= is_placed_by_reals && is_real;
  if (!state.normalized && state.addressing != CL_ADDRESS_CLAMP) state.addressing = CL_ADDRESS_CLAMP_TO_EDGE;

  Values at = c.split(coordinate);
  for (Value*& lane : at) {
    lane = is_placed_by_reals ? ir.CreateFPCast(lane, ir.getFloatTy()) : ir.CreateSIToFP(lane, ir.getFloatTy());
  }
  if (is_placed_by_reals && axes_of(c) < 3) at[2] = c.intrinsic(llvm::Intrinsic::roundeven, {at[2]});
  if (state.addressing == CL_ADDRESS_MIRRORED_REPEAT) {
    // The standard mirrors the coordinate and the hardware the texel's index, which differs on a texel's edge.
    for (Value*& lane : llvm::MutableArrayRef(at).take_front(axes_of(c))) {
      const auto times = [&](Value* value, double by) {
        return ir.CreateFMul(value, llvm::ConstantFP::get(value->getType(), by));
      };
      Value* even = times(c.intrinsic(llvm::Intrinsic::roundeven, {times(lane, 0.5)}), 2);
      lane = c.intrinsic(llvm::Intrinsic::fabs, {ir.CreateFSub(lane, even)});
    }
    state.addressing = CL_ADDRESS_CLAMP_TO_EDGE;
  }
  sampler = sampler_bits(state.normalized, state.addressing, state.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
  Values lanes = c.split(
      call_sample(ir, {ir.getInt32(texture), ir.getInt32(sampler), ir.getInt32(axes_of(c)), at[0], at[1], at[2]}));
  if (state.addressing == CL_ADDRESS_CLAMP) {
    // An image without alpha has an opaque border. Whether the hardware swizzles a border is not known.
    constexpr std::uint32_t kAlphaIsOne = 0x5000;
    Value* swizzle = descriptor_word(c, offsetof(ImageDescriptor, read_swizzle));
    lanes[3] = ir.CreateSelect(ir.CreateICmpUGE(swizzle, ir.getInt32(kAlphaIsOne)),
                               ir.getInt32(is_real ? std::bit_cast<std::uint32_t>(1.0F) : 1), lanes[3]);
  }
  return lanes;
}

Values read_colour(const Call& c) {
  Value* coordinate = full_coordinate(c, c.operands.back());
  Value* sampler = c.operands.size() == 3 ? sampler_bits_of(c, c[1]) : c.ir.getInt32(0);
  Value* pixels = pixels_of(c, c[0]);
  const std::optional<std::uint32_t> texture = texture_of(c, pixels);
  const std::optional<std::uint32_t> bits = known_sampler(c, sampler);
  if (texture && bits) return sample_texture(c, *texture, *bits, coordinate);
  return c.split(c.call_typed("read_image", {coordinate, pixels, descriptor_of(c, c[0]), c.ir.getInt32(axes_of(c)),
                                             texels_of(c, c.type), sampler}));
}

Value* read_image(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  const bool is_real = c.type->isFPOrFPVectorTy();
  Values lanes = read_colour(c);
  c.require(lanes_of(c.type) <= lanes.size());
  lanes.resize(lanes_of(c.type));
  Type* element = c.type->getScalarType();
  for (Value*& lane : lanes) {
    lane = is_real ? ir.CreateFPCast(ir.CreateBitCast(lane, ir.getFloatTy()), element)
                   : ir.CreateIntCast(lane, element, false);
  }
  return c.join(lanes);
}

Value* write_image(const Call& c) {
  Values lanes = c.split(c[2]);
  for (Value*& lane : lanes) lane = c.bits_of(c.widen_half(lane));
  lanes.resize(4, llvm::Constant::getNullValue(lanes[0]->getType()));
  c.call_library("write_image", {full_coordinate(c, c[1]), pixels_of(c, c[0]), descriptor_of(c, c[0]),
                                 texels_of(c, c[2]->getType()), c.join(lanes)});
  return nullptr;
}

template <std::size_t kOffset>
Value* field(const Call& c) {
  return c.ir.CreateZExtOrTrunc(descriptor_word(c, kOffset), c.type->getScalarType());
}

constexpr auto kWidth = field<offsetof(ImageDescriptor, width)>;
constexpr auto kHeight = field<offsetof(ImageDescriptor, height)>;
constexpr auto kDepth = field<offsetof(ImageDescriptor, depth)>;

Value* dimensions(const Call& c) {
  c.require(c.type->isIntOrIntVectorTy());
  Values lanes{kWidth(c), kHeight(c)};
  if (axes_of(c) == 3) lanes.append({kDepth(c), llvm::Constant::getNullValue(c.type->getScalarType())});
  return c.join(lanes);
}

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"read_image", "a:oa", Whole, read_image},
    {"read_image", "a:ooa", Whole, read_image},
    {"write_image", "v:oIa", Whole, write_image},
    {"get_image_width", "n:o", Whole, kWidth},
    {"get_image_height", "n:o", Whole, kHeight},
    {"get_image_depth", "n:o", Whole, kDepth},
    {"get_image_array_size", "n:o", Whole, kDepth},
    {"get_image_dim", "a:o", Whole, dimensions},
    {"get_image_channel_order", "n:o", Whole, field<offsetof(ImageDescriptor, channel_order)>},
    {"get_image_channel_data_type", "n:o", Whole, field<offsetof(ImageDescriptor, channel_type)>},
};

}  // namespace

std::span<const Builtin> image_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
