#include "compiler/describe_kernel.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>

#include <limits>

#include "compiler/bitcode.h"
#include "compiler/builtins/image_abi.h"
#include "compiler/builtins/lower_builtins.h"
#include "compiler/error.h"

namespace teracl::compiler {
namespace {

constexpr std::uint32_t kLargestAlignment = 128;  // Of long16.
// Programs often declare local memory as scalars and use it as four-element vectors.
constexpr std::uint32_t kLeastLocalAlignment = 16;

// The integer parameters of a spirv.Image type.
enum ImageField : unsigned { kDimension = 0, kDepth = 1, kArrayed = 2, kMultisampled = 3, kAccess = 6 };
constexpr unsigned kBufferDimension = 5;

[[noreturn]] void refuse(const llvm::Argument& argument) {
  throw CompileError(fmt::format("argument {} of kernel '{}' has the unsupported type {}", argument.getArgNo(),
                                 argument.getParent()->getName().str(), to_text(*argument.getType())));
}

// The argument's entry in one of Clang's kernel_arg lists, or nothing.
llvm::StringRef listed(const llvm::Argument& argument, llvm::StringRef list_name) {
  const llvm::MDNode* list = argument.getParent()->getMetadata(list_name);
  if (list == nullptr || argument.getArgNo() >= list->getNumOperands()) return {};
  const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(list->getOperand(argument.getArgNo()));
  return text != nullptr ? text->getString() : llvm::StringRef();
}

void describe_image_argument(const llvm::Argument& argument, const llvm::TargetExtType& type, ArgumentInfo& info) {
  if (type.getNumIntParameters() <= kAccess) refuse(argument);
  const llvm::ArrayRef<unsigned> fields = type.int_params();
  const bool is_buffer = fields[kDimension] == kBufferDimension;
  if ((fields[kDimension] > 2 && !is_buffer) || fields[kMultisampled] != 0 || fields[kAccess] > 2) refuse(argument);
  info.kind = ArgumentKind::Image;
  info.access = std::array{ImageAccess::Read, ImageAccess::Write, ImageAccess::ReadWrite}[fields[kAccess]];
  info.type_name = is_buffer ? "image1d_buffer_t"
                             : fmt::format("image{}d{}{}_t", fields[kDimension] + 1,
                                           fields[kArrayed] != 0 ? "_array" : "", fields[kDepth] == 1 ? "_depth" : "");
}

// Fills in what follows from the argument's type, and returns the parameter that carries it.
Parameter classify(const llvm::Argument& argument, ArgumentInfo& info) {
  llvm::Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  if (const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(type)) {
    if (opaque->getName() == "spirv.Image") {
      describe_image_argument(argument, *opaque, info);
      return {.kind = Parameter::Kind::Buffer};
    }
    if (opaque->getName() != "spirv.Sampler") refuse(argument);
    info.kind = ArgumentKind::Sampler;
    info.type_name = "sampler_t";
    return {.size = sizeof(std::uint32_t), .alignment = alignof(std::uint32_t)};
  }
  if (type->isPointerTy() && !argument.hasByValAttr()) {
    const unsigned space = type->getPointerAddressSpace();
    if (space == kLocal) {
      info.kind = ArgumentKind::Local;
      const std::uint64_t declared = argument.getParamAlign().valueOrOne().value();
      const std::uint32_t alignment = declared == 1 ? kLargestAlignment : declared;
      return {.kind = Parameter::Kind::Local, .alignment = std::max(alignment, kLeastLocalAlignment)};
    }
    if (space != kGlobal && space != kConstant) refuse(argument);
    info.kind = space == kGlobal ? ArgumentKind::Global : ArgumentKind::Constant;
    return {.kind = Parameter::Kind::Buffer};
  }
  const llvm::DataLayout& layout = argument.getParent()->getDataLayout();
  if (!type->isSized() || type->isIntOrIntVectorTy(1)) refuse(argument);
  if (layout.getTypeAllocSize(type) > std::numeric_limits<std::uint32_t>::max()) refuse(argument);
  info.size = layout.getTypeAllocSize(type);
  const llvm::Align alignment = std::max(layout.getABITypeAlign(type), argument.getParamAlign().valueOrOne());
  return {.size = info.size, .alignment = static_cast<std::uint32_t>(alignment.value())};
}

void describe_argument(const llvm::Argument& argument, KernelInfo& kernel) {
  ArgumentInfo& info = kernel.arguments.emplace_back();
  info.name = listed(argument, "kernel_arg_name");
  if (info.name.empty()) info.name = argument.getName();
  info.type_name = listed(argument, "kernel_arg_type");
  const llvm::StringRef qualifiers = listed(argument, "kernel_arg_type_qual");
  info.is_const = qualifiers.contains("const");
  info.is_restrict = qualifiers.contains("restrict");
  info.is_volatile = qualifiers.contains("volatile");
  kernel.parameters.push_back(classify(argument, info));
  kernel.parameters.back().argument = argument.getArgNo();
}

std::optional<Extent> extent_attribute(const llvm::Function& kernel, llvm::StringRef name) {
  const llvm::MDNode* node = kernel.getMetadata(name);
  if (node == nullptr) return std::nullopt;
  Extent extent{1, 1, 1};
  for (auto [size, operand] : llvm::zip(extent, node->operands())) {
    const auto* value = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand);
    if (value == nullptr || value->isZero()) {
      throw CompileError(fmt::format("{} of kernel '{}' must be positive", name.str(), kernel.getName().str()));
    }
    size = value->getLimitedValue();
  }
  return extent;
}

std::optional<std::string> hinted_type(const llvm::Function& kernel) {
  const llvm::MDNode* node = kernel.getMetadata("vec_type_hint");
  if (node == nullptr || node->getNumOperands() < 2) return std::nullopt;
  const auto* sample = llvm::mdconst::dyn_extract_or_null<llvm::Constant>(node->getOperand(0));
  const auto* is_signed = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(1));
  if (sample == nullptr || is_signed == nullptr) return std::nullopt;
  const llvm::Type* scalar = sample->getType()->getScalarType();
  std::string name = to_text(*scalar);
  if (scalar->isIntegerTy()) {
    const unsigned bits = scalar->getIntegerBitWidth();
    name = is_signed->isZero() ? "u" : "";
    name += bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  }
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(sample->getType())) {
    name += std::to_string(vector->getNumElements());
  }
  return name;
}

std::uint32_t number_attribute(const llvm::Function& kernel, llvm::StringRef name) {
  const llvm::MDNode* node = kernel.getMetadata(name);
  if (node == nullptr || node->getNumOperands() != 1) return 0;
  const auto* number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(0));
  return number != nullptr ? number->getLimitedValue(UINT32_MAX) : 0;
}

std::string attribute_text(const llvm::Function& kernel) {
  std::vector<std::string> attributes;
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint"}) {
    if (const auto size = extent_attribute(kernel, name)) {
      attributes.push_back(fmt::format("{}({})", name, fmt::join(*size, ",")));
    }
  }
  if (const auto type = hinted_type(kernel)) attributes.push_back(fmt::format("vec_type_hint({})", *type));
  return llvm::join(attributes, " ");
}

std::uint64_t local_bytes(const Reach& reach) {
  std::uint64_t builtin_bytes = 0;
  for (const llvm::Function* builtin : reach.builtins) {
    builtin_bytes = std::max(builtin_bytes, builtin_local_bytes(builtin->getName()));
  }
  std::uint64_t bytes = builtin_bytes;
  for (const llvm::GlobalVariable* variable : reach.variables) {
    if (variable->getAddressSpace() != kLocal) continue;
    bytes = llvm::alignTo(bytes, alignment_of(*variable)) + size_of(*variable);
  }
  return bytes;
}

void add_hidden_parameters(const Reach& reach, const BlockLayout& block, KernelInfo& kernel) {
  for (std::uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    if (kernel.arguments[index].kind != ArgumentKind::Image) continue;
    kernel.parameters.push_back({.source = Parameter::Source::ImageDescriptor,
                                 .argument = index,
                                 .size = sizeof(ImageDescriptor),
                                 .alignment = alignof(ImageDescriptor)});
  }
  if (llvm::any_of(reach.builtins, [](const llvm::Function* builtin) { return builtin->getName() == "printf"; })) {
    kernel.parameters.push_back({.kind = Parameter::Kind::Buffer, .source = Parameter::Source::PrintfBuffer});
  }
  if (llvm::any_of(reach.variables, [&](const auto* variable) { return block.offsets.contains(variable); })) {
    kernel.parameters.push_back({.kind = Parameter::Kind::Buffer, .source = Parameter::Source::ProgramData});
  }
}

}  // namespace

KernelInfo describe_kernel(const llvm::Function& kernel, const Reach& reach, const BlockLayout& block) {
  KernelInfo info;
  info.name = kernel.getName();
  for (const llvm::Argument& argument : kernel.args()) describe_argument(argument, info);
  add_hidden_parameters(reach, block, info);
  info.required_group_size = extent_attribute(kernel, "reqd_work_group_size");
  info.required_sub_group_size = number_attribute(kernel, "intel_reqd_sub_group_size");
  info.required_sub_group_count = number_attribute(kernel, "reqd_num_sub_groups");
  info.attributes = attribute_text(kernel);
  info.local_bytes = local_bytes(reach);
  info.may_flush_denormals = kernel.getDenormalMode(llvm::APFloat::IEEEsingle()).inputsAreZero();
  info.uniform_groups_only = kernel.getFnAttribute("uniform-work-group-size").getValueAsString() == "true";
  return info;
}

}  // namespace teracl::compiler
