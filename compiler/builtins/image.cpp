// Image reads, writes and queries.
#include "compiler/builtins/library/constants.h"
#include "compiler/builtins/library/image_descriptor.h"
#include "compiler/builtins/origins.h"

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

Value* read_image(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  Value* coordinate = full_coordinate(c, c.operands.back());
  const bool is_real = c.type->isFPOrFPVectorTy();
  Value* sampler = c.operands.size() == 3 ? sampler_bits_of(c, c[1]) : ir.getInt32(0);
  Values lanes = c.split(c.call_typed("read_image", {coordinate, pixels_of(c, c[0]), descriptor_of(c, c[0]),
                                                     ir.getInt32(axes_of(c)), texels_of(c, c.type), sampler}));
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
  Value* address = c.ir.CreateConstInBoundsGEP1_32(c.ir.getInt8Ty(), descriptor_of(c, c[0]), kOffset);
  return c.ir.CreateZExtOrTrunc(c.ir.CreateLoad(c.ir.getInt32Ty(), address), c.type->getScalarType());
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
