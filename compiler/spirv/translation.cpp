#include "compiler/spirv/translation.h"

#include <fmt/format.h>

#include "compiler/error.h"

namespace teracl::compiler::spirv {

namespace {

bool derives_pointer(spv::Op op) {
  return op == spv::OpBitcast || op == spv::OpPtrCastToGeneric || op == spv::OpCopyObject || op == spv::OpAccessChain ||
         op == spv::OpInBoundsAccessChain || op == spv::OpPtrAccessChain || op == spv::OpInBoundsPtrAccessChain;
}

}  // namespace

Translation::Translation(const Binary& source, const SpecializationValues& values, llvm::Module& target)
    : binary(source), specializations(values), module(target), context(target.getContext()), builder(context) {
  entries_.reserve(binary.instructions().size());
  for (const Instruction& in : binary.instructions()) {
    current = &in;
    if (in.result != 0) {
      require(std::exchange(entries_[in.result].definition, &in) == nullptr, "its id is defined twice");
      entries_[in.result].is_in_builtin = points_into_builtin(in);
    } else if (in.op == spv::OpName) {
      entries_[in[0]].name = in.string(1);
    } else if (in.op == spv::OpDecorate || in.op == spv::OpDecorateId) {
      entries_[in[0]].decorations.push_back(&in);
    } else if (in.op == spv::OpGroupDecorate) {
      const std::vector<const Instruction*> group = entry(in[0]).decorations;
      for (const Id id : in.from(1)) {
        require(entries_[id].definition == nullptr, "it decorates an id that precedes it");
        entries_[id].decorations.insert(entries_[id].decorations.end(), group.begin(), group.end());
      }
    }
  }
}

bool Translation::points_into_builtin(const Instruction& in) {
  const Instruction operation = operation_of(in);
  if (in.op != spv::OpVariable && !derives_pointer(operation.op)) return false;
  if (definition(in.type).op != spv::OpTypePointer) return false;
  return in.op == spv::OpVariable ? decoration(in.result, spv::DecorationBuiltIn) != nullptr
                                  : entries_[operation[0]].is_in_builtin;
}

void Translation::invalid(std::string_view cause) const {
  throw InvalidInput(fmt::format("invalid SPIR-V: {}: {}", current->describe(), cause));
}

void Translation::unsupported(std::string_view what) const {
  throw CompileError(fmt::format("unsupported SPIR-V: {} (in {})", what, current->describe()));
}

void Translation::unsupported_instruction(const Instruction& in) const {
  std::vector<std::string> extensions;
  for (const Instruction& other : binary.instructions()) {
    if (other.op == spv::OpExtension) extensions.push_back(other.string(0));
  }
  const std::string hint = extensions.empty() ? "" : fmt::format(" (the module uses {})", fmt::join(extensions, ", "));
  throw CompileError(fmt::format("unsupported SPIR-V: {}{}", in.describe(), hint));
}

Entry& Translation::entry(Id id) {
  const auto found = entries_.find(id);
  if (found == entries_.end() || found->second.definition == nullptr) invalid(fmt::format("%{} is not defined", id));
  return found->second;
}

const Instruction& Translation::declaration(Id id, spv::Op op) {
  const Entry& found = entry(id);
  if (found.definition->op != op || found.type == nullptr) {
    invalid(fmt::format("expected an {} before it, found {}", Instruction{.op = op}.describe(),
                        found.definition->describe()));
  }
  return *found.definition;
}

const Instruction* Translation::decoration(Id id, spv::Decoration kind) {
  for (const Instruction* in : entry(id).decorations) {
    if ((*in)[1] == kind) return in;
  }
  return nullptr;
}

bool Translation::has_parameter_attribute(Id id, spv::FunctionParameterAttribute attribute) {
  return std::ranges::any_of(entry(id).decorations, [&](const Instruction* in) {
    return (*in)[1] == spv::DecorationFuncParamAttr && (*in)[2] == attribute;
  });
}

llvm::Type* Translation::type(Id id) {
  llvm::Type* found = entry(id).type;
  if (found == nullptr) invalid(fmt::format("%{} is not a type that is declared before it", id));
  return found;
}

llvm::Type* Translation::data_type(Id id) {
  llvm::Type* found = type(id);
  if (!found->isSized()) invalid(fmt::format("no value can have the type %{}", id));
  return found;
}

llvm::Value* Translation::value(Id id) {
  const Entry& found = entry(id);
  const Instruction& in = *found.definition;
  if (found.value == nullptr) {
    // Samplers and built-in variables are not constants in kernel IR, so each use makes its own.
    const bool in_function = builder.GetInsertBlock() != nullptr;
    if (in.op == spv::OpConstantSampler && in_function) return sampler_literal(*this, in);
    if (found.is_in_builtin && (in.op == spv::OpVariable || in.op == spv::OpSpecConstantOp)) {
      if (!in_function) unsupported("the address of a built-in variable as a constant");
      if (in.op == spv::OpVariable) return copy_builtin_variable(*this, id);
      if (definition(in[1]).op != spv::OpVariable) unsupported("a chain of constant pointers into a built-in variable");
      return translate_operation(*this, operation_of(in));
    }
    if (sampler_in_variable(*this, id) != nullptr) unsupported("the address of a sampler");
    if (in.op == spv::OpVariable && in[0] != spv::StorageClassFunction) return declare_variable(*this, in);
    invalid(fmt::format("%{} is not a value that is defined before it", id));
  }
  if (in.op == spv::OpFunction) unsupported("a function's address");
  if (in.op == spv::OpLabel) invalid(fmt::format("%{} is a label, not a value", id));
  return found.value;
}

llvm::Value* Translation::value(Id id, llvm::Type* expected) {
  llvm::Value* found = value(id);
  if (entry(id).is_in_builtin && expected == builder.getPtrTy(kGeneric))
    return builder.CreateAddrSpaceCast(found, expected);
  if (found->getType() != expected) invalid(fmt::format("%{} has the wrong type", id));
  return found;
}

llvm::Value* Translation::integers(Id id) {
  llvm::Value* found = value(id);
  if (!found->getType()->isIntOrIntVectorTy()) invalid(fmt::format("%{} is not of an integer type", id));
  return found;
}

llvm::Value* Translation::floats(Id id) {
  llvm::Value* found = value(id);
  if (!found->getType()->isFPOrFPVectorTy()) invalid(fmt::format("%{} is not of a floating-point type", id));
  return found;
}

llvm::Value* Translation::integer(Id id) {
  // The type comes first: value() makes pointers on demand, which could ask for this id again.
  const Id type_id = type_id_of(id);
  if (type_id == 0 || !type(type_id)->isIntegerTy()) invalid(fmt::format("%{} is not a scalar integer", id));
  return value(id, type(type_id));
}

llvm::Value* Translation::pointer(Id id) {
  llvm::Value* found = value(id);
  if (!found->getType()->isPointerTy()) invalid(fmt::format("%{} is not a pointer", id));
  return found;
}

llvm::Constant* Translation::constant(Id id, llvm::Type* expected) {
  if (definition(id).op == spv::OpConstantSampler) unsupported("a sampler inside a constant or a program variable");
  auto* found = llvm::dyn_cast<llvm::Constant>(value(id, expected));
  if (found == nullptr) invalid(fmt::format("%{} is not a constant", id));
  return found;
}

std::optional<std::uint64_t> Translation::known_integer(Id id) {
  const auto* found = llvm::dyn_cast<llvm::ConstantInt>(integer(id));
  return found != nullptr ? std::optional(found->getZExtValue()) : std::nullopt;
}

std::uint64_t Translation::constant_integer(Id id) {
  const std::optional<std::uint64_t> found = known_integer(id);
  if (!found) invalid(fmt::format("%{} is not a constant integer", id));
  return *found;
}

void Translation::define(const Instruction& in, llvm::Value* value) {
  llvm::Type* declared = type(in.type);
  if (declared->isVoidTy()) return;
  Entry& result = entry(in.result);
  require(result.is_in_builtin || value->getType() == declared, "its result type does not fit its operands");
  result.value = value;
  if (!result.name.empty() && !value->hasName() && !llvm::isa<llvm::Constant>(value)) value->setName(result.name);
}

llvm::AllocaInst* Translation::allocate(llvm::Type* type) {
  llvm::BasicBlock& start = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&start, start.begin()).CreateAlloca(type);
}

llvm::Value* Translation::splat_like(llvm::Value* value, llvm::Type* shape) {
  llvm::Type* type = value->getType();
  if (!shape->isVectorTy() || !(type->isIntegerTy() || type->isFloatingPointTy())) return value;
  return builder.CreateVectorSplat(lanes_of(shape), value);
}

llvm::Value* Translation::resize(llvm::Value* value, llvm::Type* type, bool is_signed) {
  require(value->getType()->isIntOrIntVectorTy() && type->isIntOrIntVectorTy() &&
              lanes_of(value->getType()) == lanes_of(type),
          "expected integers with the same number of components");
  return builder.CreateIntCast(value, type, is_signed);
}

unsigned lanes_of(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

llvm::Value* translate_operation(Translation& t, const Instruction& in) {
  for (const auto translate : {translate_memory, translate_arithmetic, translate_conversion, translate_composite,
                               translate_opencl_std, translate_image, translate_group}) {
    if (llvm::Value* result = translate(t, in)) return result;
  }
  t.unsupported_instruction(in);
}

bool is_non_semantic(Translation& t, const Instruction& in) {
  const Instruction& set = t.definition(in[0]);
  t.require(set.op == spv::OpExtInstImport, "it names no instruction set");
  const std::string name = set.string(0);
  if (name == "OpenCL.std") return false;
  if (name.starts_with("NonSemantic.") || name == "OpenCL.DebugInfo.100" || name == "DebugInfo" ||
      name == "SPIRV.debug") {
    return true;
  }
  t.unsupported("the instruction set " + name);
}

}  // namespace teracl::compiler::spirv
