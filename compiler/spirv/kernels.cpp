#include <fmt/format.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

llvm::Metadata* number(Translation& t, std::uint64_t value) {
  return llvm::ConstantAsMetadata::get(t.builder.getInt32(static_cast<std::uint32_t>(value)));
}

const llvm::TargetExtType* as_image(const llvm::Type* type) {
  const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(type);
  return opaque != nullptr && opaque->getName() == "spirv.Image" ? opaque : nullptr;
}

// SPIR-V's integers have no sign, so they are named as the signed ones.
std::string type_name(Translation& t, llvm::Type* type) {
  if (const auto* image = as_image(type)) return image_name(*image) + "_t";
  if (type->isTargetExtTy()) return type->getTargetExtName() == "spirv.Sampler" ? "sampler_t" : "event_t";
  if (type->isArrayTy())
    return fmt::format("{}[{}]", type_name(t, type->getArrayElementType()), type->getArrayNumElements());
  if (type->isPointerTy() || type->isFunctionTy()) return "void*";
  if (!type->isStructTy()) return opencl_type_name(t, type, Sign::Signed);
  std::string name = type->getStructName().str();
  if (const std::size_t dot = name.find('.'); dot != std::string::npos) name[dot] = ' ';
  return name;
}

std::string parameter_type_name(Translation& t, const Instruction& parameter, const llvm::Argument& argument) {
  if (argument.hasByValAttr()) return type_name(t, argument.getParamByValType());
  if (argument.getType()->isPointerTy()) return type_name(t, t.type(t.pointee_id_of(parameter.result))) + "*";
  if (argument.hasZExtAttr()) return opencl_type_name(t, argument.getType(), Sign::Unsigned);
  return type_name(t, argument.getType());
}

std::string qualifiers(Translation& t, Id parameter, const llvm::Argument& argument) {
  if (!argument.getType()->isPointerTy() || argument.hasByValAttr()) return "";
  std::vector<std::string_view> words;
  if (argument.hasNoAliasAttr()) words.emplace_back("restrict");
  if (t.has_parameter_attribute(parameter, spv::FunctionParameterAttributeNoWrite) ||
      argument.getType()->getPointerAddressSpace() == kConstant) {
    words.emplace_back("const");
  }
  if (t.decoration(parameter, spv::DecorationVolatile) != nullptr) words.emplace_back("volatile");
  return fmt::format("{}", fmt::join(words, " "));
}

// llvm-spirv can keep the source's spelling in strings such as "kernel_arg_type.NAME.uint*,float,".
class SourceSpellings {
 public:
  explicit SourceSpellings(const Binary& binary) {
    for (const Instruction& in : binary.instructions()) {
      if (in.op != spv::OpString) continue;
      const std::string text = in.string(0);
      if (!text.starts_with("kernel_arg_type")) continue;
      const std::size_t end = text.find('.', text.find('.') + 1);
      if (end != std::string::npos) lists_[text.substr(0, end)] = text.substr(end + 1);
    }
  }

  // Replaces `items` if the module has a list of as many.
  void apply(std::string_view kind, std::string_view kernel, std::vector<std::string>& items) const {
    const auto list = lists_.find(fmt::format("{}.{}", kind, kernel));
    if (list == lists_.end()) return;
    llvm::SmallVector<llvm::StringRef> spelled;
    llvm::StringRef(list->second).split(spelled, ',');
    if (spelled.size() == items.size() + 1) items.assign(spelled.begin(), spelled.end() - 1);
  }

 private:
  std::unordered_map<std::string, std::string> lists_;
};

void set_strings(llvm::Function& kernel, llvm::StringRef kind, const std::vector<std::string>& strings) {
  llvm::SmallVector<llvm::Metadata*> items;
  for (const std::string& text : strings) items.push_back(llvm::MDString::get(kernel.getContext(), text));
  kernel.setMetadata(kind, llvm::MDNode::get(kernel.getContext(), items));
}

void describe_arguments(Translation& t, Id id, const std::string& name, const SourceSpellings& spellings) {
  constexpr std::array kAccess{"read_only", "write_only", "read_write"};
  auto& kernel = *llvm::cast<llvm::Function>(t.entry(id).value);
  llvm::SmallVector<llvm::Metadata*> spaces;
  std::vector<std::string> accesses, types, type_qualifiers, names;
  const Instruction* parameter = &t.definition(id);
  for (const llvm::Argument& argument : kernel.args()) {
    do ++parameter;
    while (parameter->op != spv::OpFunctionParameter);
    llvm::Type* type = argument.getType();
    const auto* image = as_image(type);
    const bool is_buffer = type->isPointerTy() && !argument.hasByValAttr();
    spaces.push_back(number(t, image != nullptr ? kGlobal : is_buffer ? type->getPointerAddressSpace() : kPrivate));
    accesses.emplace_back(image != nullptr ? kAccess.at(image->int_params().back()) : "none");
    types.push_back(parameter_type_name(t, *parameter, argument));
    type_qualifiers.push_back(qualifiers(t, parameter->result, argument));
    names.push_back(t.entry(parameter->result).name);
  }
  kernel.setMetadata("kernel_arg_addr_space", llvm::MDNode::get(t.context, spaces));
  set_strings(kernel, "kernel_arg_access_qual", accesses);
  set_strings(kernel, "kernel_arg_base_type", types);
  spellings.apply("kernel_arg_type", name, types);
  spellings.apply("kernel_arg_type_qual", name, type_qualifiers);
  set_strings(kernel, "kernel_arg_type", types);
  set_strings(kernel, "kernel_arg_type_qual", type_qualifiers);
  set_strings(kernel, "kernel_arg_name", names);
}

llvm::MDNode* sizes(Translation& t, const Instruction& mode, std::size_t count) {
  const bool are_ids = mode[1] == spv::ExecutionModeLocalSizeId || mode[1] == spv::ExecutionModeLocalSizeHintId ||
                       mode[1] == spv::ExecutionModeSubgroupsPerWorkgroupId;
  llvm::SmallVector<llvm::Metadata*> numbers;
  for (std::size_t i = 2; i < 2 + count; ++i) {
    const std::uint64_t size = are_ids ? t.constant_integer(mode[i]) : mode[i];
    t.require(size > 0 && size <= UINT32_MAX, "a size is out of range");
    numbers.push_back(number(t, size));
  }
  return llvm::MDNode::get(t.context, numbers);
}

llvm::MDNode* vector_type_hint(Translation& t, std::uint32_t code) {
  auto& b = t.builder;
  const std::array<llvm::Type*, 7> scalars{b.getInt8Ty(), b.getInt16Ty(), b.getInt32Ty(), b.getInt64Ty(),
                                           b.getHalfTy(), b.getFloatTy(), b.getDoubleTy()};
  const std::uint32_t lanes = code >> 16;
  t.require((code & 0xffff) < scalars.size() && lanes <= 16, "its vector type is unknown");
  llvm::Type* type = scalars.at(code & 0xffff);
  const bool is_signed = type->isIntegerTy();
  if (lanes > 1) type = llvm::FixedVectorType::get(type, lanes);
  return llvm::MDNode::get(t.context,
                           {llvm::ConstantAsMetadata::get(llvm::PoisonValue::get(type)), number(t, is_signed)});
}

// In C++ for OpenCL the host enqueues this kernel itself, although llvm-spirv marks it as an initialiser.
bool constructs_global_objects(const Translation& t, Id function) {
  return llvm::any_of(t.binary.instructions(), [&](const Instruction& in) {
    return in.op == spv::OpEntryPoint && in[1] == function && in.string(2).starts_with("_GLOBAL__sub_I_");
  });
}

void apply_execution_mode(Translation& t, const Instruction& mode) {
  auto* kernel = llvm::dyn_cast_if_present<llvm::Function>(t.entry(mode[0]).value);
  t.require(kernel != nullptr, "it names no function");
  switch (mode[1]) {
    case spv::ExecutionModeLocalSize:
    case spv::ExecutionModeLocalSizeId: return kernel->setMetadata("reqd_work_group_size", sizes(t, mode, 3));
    case spv::ExecutionModeLocalSizeHint:
    case spv::ExecutionModeLocalSizeHintId: return kernel->setMetadata("work_group_size_hint", sizes(t, mode, 3));
    case spv::ExecutionModeVecTypeHint: return kernel->setMetadata("vec_type_hint", vector_type_hint(t, mode[2]));
    case spv::ExecutionModeSubgroupSize: return kernel->setMetadata("intel_reqd_sub_group_size", sizes(t, mode, 1));
    case spv::ExecutionModeSubgroupsPerWorkgroup:
    case spv::ExecutionModeSubgroupsPerWorkgroupId:
      return kernel->setMetadata("reqd_num_sub_groups", sizes(t, mode, 1));
    // These change what a kernel computes. Any other mode is a hint, or what the devices do anyway.
    case spv::ExecutionModeInitializer:
      if (constructs_global_objects(t, mode[0])) return;
      [[fallthrough]];
    case spv::ExecutionModeFinalizer:
    case spv::ExecutionModeDenormPreserve:
    case spv::ExecutionModeDenormFlushToZero:
    case spv::ExecutionModeRoundingModeRTZ:
    case spv::ExecutionModeRoundingModeRTPINTEL:
    case spv::ExecutionModeRoundingModeRTNINTEL:
    case spv::ExecutionModeFloatingPointModeALTINTEL:
      t.unsupported("the execution mode " + name_of(Kind::ExecutionMode, mode[1]));
    default: return;
  }
}

void name_kernel(Translation& t, llvm::Function* kernel, const std::string& name) {
  t.require(!name.starts_with("llvm."), "the kernel's name is reserved");
  if (kernel->hasName()) {  // One function may be several entry points.
    llvm::ValueToValueMapTy copies;
    kernel = llvm::CloneFunction(kernel, copies);
  }
  // llvm-spirv exports a kernel's body under the kernel's own name.
  llvm::Function* body = t.module.getFunction(name);
  if (body != nullptr && !body->isDeclaration() && body->getCallingConv() != llvm::CallingConv::SPIR_KERNEL) {
    body->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  kernel->setLinkage(llvm::GlobalValue::ExternalLinkage);
  claim_name(t, *kernel, name);
}

}  // namespace

void finish_kernels(Translation& t) {
  for (const Instruction& in : t.binary.instructions()) {
    t.current = &in;
    if (in.op == spv::OpExecutionMode || in.op == spv::OpExecutionModeId) apply_execution_mode(t, in);
  }
  const SourceSpellings spellings(t.binary);
  for (const Instruction& in : t.binary.instructions()) {
    if (in.op != spv::OpEntryPoint) continue;
    t.current = &in;
    const std::string name = in.string(2);
    describe_arguments(t, in[1], name, spellings);
    name_kernel(t, llvm::cast<llvm::Function>(t.entry(in[1]).value), name);
  }
}

}  // namespace teracl::compiler::spirv
