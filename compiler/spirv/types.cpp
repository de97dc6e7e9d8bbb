#include <fmt/format.h>

#include "compiler/spirv/grammar.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

// LLVM walks types recursively, and counts their sizes in bits.
constexpr unsigned kMaxTypeDepth = 255;
constexpr std::uint64_t kMaxTypeBytes = std::uint64_t{1} << 40;

std::uint64_t size_of(Translation& t, llvm::Type* type) { return t.module.getDataLayout().getTypeAllocSize(type); }

llvm::Type* member_type(Translation& t, const Instruction& aggregate, Id member) {
  llvm::Type* type = t.data_type(member);
  unsigned& depth = t.entry(aggregate.result).depth;
  depth = std::max(depth, t.entry(member).depth + 1);
  if (depth > kMaxTypeDepth) t.unsupported(fmt::format("a type nested more than {} deep", kMaxTypeDepth));
  return type;
}

llvm::Type* integer_type(Translation& t, std::uint32_t width) {
  if (width < 8 || width > 64 || !std::has_single_bit(width)) t.unsupported(fmt::format("a {}-bit integer", width));
  return t.builder.getIntNTy(width);
}

llvm::Type* float_type(Translation& t, const Instruction& in) {
  if (in.size() > 1) t.unsupported("a floating-point encoding other than IEEE 754's");
  switch (in[0]) {
    case 16: return t.builder.getHalfTy();
    case 32: return t.builder.getFloatTy();
    case 64: return t.builder.getDoubleTy();
    default: t.unsupported(fmt::format("a {}-bit floating-point number", in[0]));
  }
}

llvm::Type* vector_type(Translation& t, const Instruction& in) {
  llvm::Type* component = t.type(in[0]);
  if (component->isPointerTy()) t.unsupported("a vector of pointers");
  t.require(component->isIntegerTy() || component->isFloatingPointTy(), "its components are not scalars");
  const std::uint32_t lanes = in[1];
  if (lanes < 1 || lanes > 16) t.unsupported(fmt::format("{} components", lanes));
  return llvm::FixedVectorType::get(component, lanes);
}

llvm::Type* array_type(Translation& t, const Instruction& in) {
  llvm::Type* element = member_type(t, in, in[0]);
  const std::uint64_t length = in.op == spv::OpTypeRuntimeArray ? 0 : t.constant_integer(in[1]);
  if (length > kMaxTypeBytes / std::max<std::uint64_t>(size_of(t, element), 1)) t.unsupported("an array above 1 TiB");
  return llvm::ArrayType::get(element, length);
}

llvm::Type* struct_type(Translation& t, const Instruction& in) {
  std::vector<llvm::Type*> members;
  for (const Id member : in.operands) members.push_back(member_type(t, in, member));
  const std::string& name = t.entry(in.result).name;
  auto* type = llvm::StructType::create(t.context, name.empty() ? "struct" : name);
  type->setBody(members, t.decoration(in.result, spv::DecorationCPacked) != nullptr);
  if (size_of(t, type) > kMaxTypeBytes) t.unsupported("a struct above 1 TiB");
  return type;
}

llvm::Type* function_type(Translation& t, const Instruction& in) {
  llvm::Type* result = t.type(in[0])->isVoidTy() ? t.type(in[0]) : t.data_type(in[0]);
  std::vector<llvm::Type*> parameters;
  for (const Id parameter : in.from(1)) parameters.push_back(t.data_type(parameter));
  return llvm::FunctionType::get(result, parameters, false);
}

llvm::Type* image_type(Translation& t, const Instruction& in) {
  const std::uint32_t dimension = in[1];
  const bool is_depth = in[2] == 1;
  const bool is_array = in[3] != 0;
  if (in[4] != 0) t.unsupported("a multisampled image");
  const bool exists = dimension == spv::Dim2D || (dimension == spv::Dim1D && !is_depth) ||
                      ((dimension == spv::Dim3D || dimension == spv::DimBuffer) && !is_depth && !is_array);
  t.require(exists, "OpenCL has no such image");
  const std::uint32_t access = in.size() > 7 ? in[7] : spv::AccessQualifierReadOnly;
  t.require(access <= spv::AccessQualifierReadWrite, "its access qualifier is unknown");
  return llvm::TargetExtType::get(t.context, "spirv.Image", {t.builder.getVoidTy()},
                                  {dimension, is_depth, is_array, 0, 0, 0, access});
}

llvm::Type* make_type(Translation& t, const Instruction& in) {
  switch (in.op) {
    case spv::OpTypeVoid: return t.builder.getVoidTy();
    case spv::OpTypeBool: return t.builder.getInt1Ty();
    case spv::OpTypeInt: return integer_type(t, in[0]);
    case spv::OpTypeFloat: return float_type(t, in);
    case spv::OpTypeVector: return vector_type(t, in);
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray: return array_type(t, in);
    case spv::OpTypeStruct: return struct_type(t, in);
    case spv::OpTypeOpaque: return llvm::StructType::create(t.context, in.string(0));
    case spv::OpTypePointer: return t.builder.getPtrTy(address_space_of(t, in[0]));
    case spv::OpTypeFunction: return function_type(t, in);
    case spv::OpTypeImage: return image_type(t, in);
    case spv::OpTypeSampledImage: return t.type(t.declaration(in[0], spv::OpTypeImage).result);
    case spv::OpTypeSampler: return llvm::TargetExtType::get(t.context, "spirv.Sampler");
    case spv::OpTypeEvent: return llvm::TargetExtType::get(t.context, "spirv.Event");
    default: return nullptr;
  }
}

}  // namespace

bool translate_type(Translation& t, const Instruction& in) {
  if (in.op == spv::OpTypeForwardPointer) {
    const Instruction& pointer = t.definition(in[0]);
    t.require(pointer.op == spv::OpTypePointer, "it announces no pointer");
    return translate_type(t, pointer);
  }
  llvm::Type* type = make_type(t, in);
  if (type != nullptr) t.entry(in.result).type = type;
  return type != nullptr;
}

unsigned address_space_of(Translation& t, std::uint32_t storage_class) {
  switch (storage_class) {
    case spv::StorageClassInput:
    case spv::StorageClassFunction: return kPrivate;
    case spv::StorageClassCrossWorkgroup: return kGlobal;
    case spv::StorageClassUniformConstant: return kConstant;
    case spv::StorageClassWorkgroup: return kLocal;
    case spv::StorageClassGeneric: return kGeneric;
    default: t.unsupported("the storage class " + name_of(Kind::StorageClass, storage_class));
  }
}

}  // namespace teracl::compiler::spirv
