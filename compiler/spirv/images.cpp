#include <fmt/format.h>

#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using llvm::Value;

// SPIR-V counts channel orders and types from zero, and OpenCL C from these.
constexpr std::uint32_t kFirstChannelOrder = 0x10b0;
constexpr std::uint32_t kFirstChannelType = 0x10d0;

struct Shape {
  explicit Shape(const llvm::TargetExtType& image)
      : dimension(image.getIntParameter(0)),
        is_depth(image.getIntParameter(1) != 0),
        is_array(image.getIntParameter(2) != 0) {}

  [[nodiscard]] unsigned axes() const { return dimension == spv::DimBuffer ? 1 : dimension + 1; }

  unsigned dimension;
  bool is_depth;
  bool is_array;
};

Shape shape_of(Translation& t, const Value* image) {
  const auto* type = llvm::dyn_cast<llvm::TargetExtType>(image->getType());
  t.require(type != nullptr && type->getName() == "spirv.Image", "an operand is not an image");
  return Shape(*type);
}

// Drops lanes, or repeats the last.
Value* with_lanes(Translation& t, Value* value, unsigned lanes) {
  llvm::Type* type = value->getType();
  t.require(type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy(), "an operand is not a number");
  if (lanes_of(type) == lanes) return value;
  if (!type->isVectorTy()) return t.builder.CreateVectorSplat(lanes, value);
  if (lanes == 1) return t.builder.CreateExtractElement(value, std::uint64_t{0});
  llvm::SmallVector<int> mask;
  for (unsigned lane = 0; lane < lanes; ++lane) mask.push_back(std::min(lane, lanes_of(type) - 1));
  return t.builder.CreateShuffleVector(value, mask);
}

Argument coordinate(Translation& t, const Shape& shape, Id id) {
  const unsigned used = shape.axes() + (shape.is_array ? 1 : 0);
  return {with_lanes(t, t.value(id), used == 3 ? 4 : used), Sign::Signed};
}

// The image operands from `index` on. Gives the sign of integer texels, which before SPIR-V 1.4 is never stated: the
// built-ins then go by the image's own format.
Sign read_image_operands(Translation& t, const Instruction& in, std::size_t index) {
  const std::uint32_t mask = index < in.size() ? in[index] : 0;
  constexpr std::uint32_t kKnown = std::uint32_t{spv::ImageOperandsLodMask} | spv::ImageOperandsSignExtendMask |
                                   spv::ImageOperandsZeroExtendMask | spv::ImageOperandsNontemporalMask;
  if ((mask & ~kKnown) != 0) t.unsupported(fmt::format("the image operands {:#x}", mask & ~kKnown));
  if ((mask & spv::ImageOperandsLodMask) != 0) {
    const auto* level = llvm::dyn_cast<llvm::Constant>(t.value(in[index + 1]));
    if (level == nullptr || !level->isZeroValue()) t.unsupported("a mipmap level other than 0");
  }
  return (mask & spv::ImageOperandsSignExtendMask) != 0 ? Sign::Signed : Sign::Unsigned;
}

std::string texel_function(Translation& t, std::string_view verb, llvm::Type* texel, Sign sign) {
  llvm::Type* channel = texel->getScalarType();
  t.require(channel->isFloatTy() || channel->isHalfTy() || channel->isIntegerTy(32), "its texel type is wrong");
  const char* suffix = channel->isFloatTy() ? "f" : channel->isHalfTy() ? "h" : sign == Sign::Signed ? "i" : "ui";
  return fmt::format("{}_image{}", verb, suffix);
}

Value* read(Translation& t, const Instruction& in, bool is_sampled) {
  Value* image = t.value(in[0]);
  const Shape shape = shape_of(t, image);
  llvm::SmallVector<Argument> arguments{{image}};
  if (is_sampled) {
    arguments.push_back({t.entry(in[0]).sampler});
    if (arguments.back().value == nullptr) t.unsupported("a sampled image that does not come from OpSampledImage");
  }
  arguments.push_back(coordinate(t, shape, in[1]));
  llvm::Type* type = t.type(in.type);
  const std::string name = texel_function(t, "read", type, read_image_operands(t, in, 2));
  llvm::Type* texel = shape.is_depth ? type->getScalarType() : llvm::FixedVectorType::get(type->getScalarType(), 4);
  return with_lanes(t, call_builtin(t, name, texel, arguments), lanes_of(type));
}

Value* write(Translation& t, const Instruction& in) {
  Value* image = t.value(in[0]);
  const Shape shape = shape_of(t, image);
  const Sign sign = read_image_operands(t, in, 3);
  Value* texel = with_lanes(t, t.value(in[2]), shape.is_depth ? 1 : 4);
  return call_builtin(t, texel_function(t, "write", texel->getType(), sign), t.builder.getVoidTy(),
                      {{image}, coordinate(t, shape, in[1]), {texel, sign}});
}

Value* query(Translation& t, Value* image, std::string_view name) {
  shape_of(t, image);
  return call_builtin(t, name, t.builder.getInt32Ty(), {{image}});
}

Value* query_format(Translation& t, const Instruction& in, std::string_view name, std::uint32_t first) {
  return t.resize(t.builder.CreateSub(query(t, t.value(in[0]), name), t.builder.getInt32(first)), t.type(in.type));
}

Value* query_size(Translation& t, const Instruction& in) {
  constexpr std::array kAxes{"get_image_width", "get_image_height", "get_image_depth"};
  Value* image = t.value(in[0]);
  const Shape shape = shape_of(t, image);
  if (in.op == spv::OpImageQuerySizeLod && t.known_integer(in[1]) != 0) t.unsupported("a mipmap level other than 0");
  llvm::SmallVector<Value*> sizes;
  for (unsigned axis = 0; axis < shape.axes(); ++axis) sizes.push_back(query(t, image, kAxes.at(axis)));
  if (shape.is_array) sizes.push_back(call_builtin(t, "get_image_array_size", t.size_type(), {{image}}));

  llvm::Type* type = t.data_type(in.type);
  if (!type->isVectorTy()) return t.resize(sizes[0], type);
  Value* result = llvm::Constant::getNullValue(type);
  for (unsigned lane = 0; lane < std::min<std::size_t>(sizes.size(), lanes_of(type)); ++lane) {
    result = t.builder.CreateInsertElement(result, t.resize(sizes[lane], type->getScalarType()), lane);
  }
  return result;
}

}  // namespace

llvm::Value* sampler_literal(Translation& t, const Instruction& in) {
  t.require(in[0] <= spv::SamplerAddressingModeRepeatMirrored && in[1] <= 1 && in[2] <= spv::SamplerFilterModeLinear,
            "a constant sampler has an unknown mode");
  // The CLK_ flags of OpenCL C.
  const std::uint32_t flags = in[1] | in[0] << 1 | (in[2] + 1) << 4;
  llvm::Type* sampler = t.type(t.declaration(in.type, spv::OpTypeSampler).result);
  return call_symbol(t, "__translate_sampler_initializer",
                     llvm::FunctionType::get(sampler, {t.builder.getInt32Ty()}, false), t.builder.getInt32(flags));
}

std::string image_name(const llvm::TargetExtType& image) {
  const Shape shape(image);
  return fmt::format("image{}d{}{}{}", shape.axes(), shape.dimension == spv::DimBuffer ? "_buffer" : "",
                     shape.is_array ? "_array" : "", shape.is_depth ? "_depth" : "");
}

llvm::Value* translate_image(Translation& t, const Instruction& in) {
  switch (in.op) {
    case spv::OpSampledImage:
      t.entry(in.result).sampler = t.value(in[1], llvm::TargetExtType::get(t.context, "spirv.Sampler"));
      return t.value(in[0]);
    case spv::OpImage: return t.value(in[0]);
    case spv::OpImageSampleExplicitLod: return read(t, in, true);
    case spv::OpImageFetch:
    case spv::OpImageRead: return read(t, in, false);
    case spv::OpImageWrite: return write(t, in);
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod: return query_size(t, in);
    case spv::OpImageQueryFormat: return query_format(t, in, "get_image_channel_data_type", kFirstChannelType);
    case spv::OpImageQueryOrder: return query_format(t, in, "get_image_channel_order", kFirstChannelOrder);
    default: return nullptr;
  }
}

}  // namespace teracl::compiler::spirv
