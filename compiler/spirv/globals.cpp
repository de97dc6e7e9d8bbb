#include <fmt/format.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/ValueHandle.h>

#include <cstring>

#include "compiler/spirv/grammar.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

// The bits that the user gave for a specialisation constant.
std::optional<std::uint64_t> specialization(Translation& t, const Instruction& in, std::size_t size) {
  const Instruction* spec_id = t.decoration(in.result, spv::DecorationSpecId);
  if (spec_id == nullptr) return std::nullopt;
  const auto given = t.specializations.find((*spec_id)[2]);
  if (given == t.specializations.end()) return std::nullopt;
  t.require(given->second.size() == size, fmt::format("its specialisation must have {} bytes", size));
  std::uint64_t bits = 0;
  std::memcpy(&bits, given->second.data(), size);
  return bits;
}

llvm::Constant* boolean(Translation& t, const Instruction& in, bool default_value) {
  return t.builder.getInt1(specialization(t, in, 1).value_or(default_value) != 0);
}

llvm::Constant* number(Translation& t, const Instruction& in) {
  llvm::Type* type = t.type(in.type);
  t.require(type->isIntegerTy() || type->isFloatingPointTy(), "its type is not a number");
  const unsigned width = type->getScalarSizeInBits();
  const std::uint64_t literal = width > 32 ? in[0] | std::uint64_t{in[1]} << 32 : in[0];
  const llvm::APInt bits = llvm::APInt(64, specialization(t, in, width / 8).value_or(literal)).trunc(width);
  if (type->isIntegerTy()) return t.builder.getInt(bits);
  return llvm::ConstantFP::get(t.context, llvm::APFloat(type->getFltSemantics(), bits));
}

llvm::Constant* composite(Translation& t, const Instruction& in) {
  llvm::Type* type = t.type(in.type);
  auto* record = llvm::dyn_cast<llvm::StructType>(type);
  auto* array = llvm::dyn_cast<llvm::ArrayType>(type);
  t.require(record != nullptr || array != nullptr || type->isVectorTy(), "its type is not a composite");
  const std::uint64_t count = record != nullptr  ? record->getNumElements()
                              : array != nullptr ? array->getNumElements()
                                                 : lanes_of(type);
  t.require(in.size() == count && type->isSized(), "it has the wrong number of constituents");
  std::vector<llvm::Constant*> parts;
  parts.reserve(count);
  for (unsigned i = 0; i < count; ++i) parts.push_back(t.constant(in[i], type->getContainedType(record ? i : 0)));
  if (record != nullptr) return llvm::ConstantStruct::get(record, parts);
  return array != nullptr ? llvm::ConstantArray::get(array, parts) : llvm::ConstantVector::get(parts);
}

llvm::Constant* null(Translation& t, const Instruction& in) {
  llvm::Type* type = t.data_type(in.type);
  const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(type);
  if (opaque != nullptr && !opaque->hasProperty(llvm::TargetExtType::HasZeroInit)) return llvm::UndefValue::get(type);
  return llvm::Constant::getNullValue(type);
}

// Translates the operation as if it stood in a function, and folds what that gives.
llvm::Constant* evaluate(Translation& t, const Instruction& in) {
  const Instruction operation = operation_of(in);
  auto* scratch = llvm::Function::Create(llvm::FunctionType::get(t.builder.getVoidTy(), false),
                                         llvm::GlobalValue::InternalLinkage, "", t.module);
  auto* block = llvm::BasicBlock::Create(t.context, "", scratch);
  t.builder.SetInsertPoint(block);
  const llvm::WeakTrackingVH result = translate_operation(t, operation);
  t.builder.ClearInsertionPoint();
  for (llvm::Instruction& step : *block) {
    llvm::Constant* folded = llvm::ConstantFoldInstruction(&step, t.module.getDataLayout());
    if (folded == nullptr) t.unsupported("this " + operation.describe() + " as a constant");
    step.replaceAllUsesWith(folded);
  }
  auto* constant = llvm::dyn_cast<llvm::Constant>(result);
  t.require(constant != nullptr, "its operands are not constants");
  scratch->eraseFromParent();
  return constant;
}

llvm::Constant* make_constant(Translation& t, const Instruction& in) {
  switch (in.op) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue: return boolean(t, in, true);
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse: return boolean(t, in, false);
    case spv::OpConstant:
    case spv::OpSpecConstant: return number(t, in);
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: return composite(t, in);
    case spv::OpConstantNull: return null(t, in);
    case spv::OpUndef: return llvm::UndefValue::get(t.data_type(in.type));
    case spv::OpSpecConstantOp: return evaluate(t, in);
    case spv::OpSizeOf: return llvm::cast<llvm::Constant>(translate_operation(t, in));
    default: t.unsupported_instruction(in);
  }
}

}  // namespace

void translate_constant(Translation& t, const Instruction& in) {
  if (in.result != 0 && t.entry(in.result).is_in_builtin) return;
  if (in.op == spv::OpConstantSampler || (in.op == spv::OpUndef && t.type(in.type)->isVoidTy())) return;
  t.define(in, make_constant(t, in));
}

Instruction operation_of(const Instruction& in) {
  if (in.op != spv::OpSpecConstantOp) return in;
  return {.op = static_cast<spv::Op>(in[0] & spv::OpCodeMask),
          .type = in.type,
          .result = in.result,
          .operands = in.from(1)};
}

const Instruction* sampler_in_variable(Translation& t, Id id) {
  const Instruction& in = t.definition(id);
  if (in.op != spv::OpVariable || in[0] == spv::StorageClassFunction || in.size() < 2) return nullptr;
  const Instruction& initial = t.definition(in[1]);
  return initial.op == spv::OpConstantSampler ? &initial : nullptr;
}

llvm::Value* declare_variable(Translation& t, const Instruction& in) {
  Entry& entry = t.entry(in.result);
  if (entry.value != nullptr) return entry.value;
  const Instruction& pointer = t.declaration(in.type, spv::OpTypePointer);
  t.require(pointer[0] == in[0] && in[0] != spv::StorageClassGeneric, "a variable has the wrong storage class");
  if (in[0] == spv::StorageClassInput) t.unsupported("an Input variable that is not a built-in");
  const unsigned space = address_space_of(t, in[0]);
  const bool is_constant = space == kConstant || t.decoration(in.result, spv::DecorationConstant) != nullptr;
  llvm::Type* type = t.data_type(pointer[1]);
  auto* variable = new llvm::GlobalVariable(t.module, type, is_constant, llvm::GlobalValue::InternalLinkage, nullptr,
                                            "", nullptr, llvm::GlobalValue::NotThreadLocal, space);
  variable->setAlignment(variable_alignment(t, in.result, type));
  apply_linkage(t, in.result, *variable);
  return entry.value = variable;
}

void initialize_variable(Translation& t, const Instruction& in) {
  auto* variable = llvm::cast<llvm::GlobalVariable>(t.entry(in.result).value);
  llvm::Type* type = variable->getValueType();
  llvm::Constant* initial = in.size() > 1 ? t.constant(in[1], type) : nullptr;
  if (variable->getAddressSpace() == kLocal) {
    if (initial != nullptr && !llvm::isa<llvm::UndefValue>(initial)) t.unsupported("an initialiser of local memory");
    initial = llvm::UndefValue::get(type);
  }
  if (initial == nullptr && !is_import(t, in.result)) initial = llvm::Constant::getNullValue(type);
  variable->setInitializer(initial);
}

bool is_import(Translation& t, Id id) {
  const Instruction* linkage = t.decoration(id, spv::DecorationLinkageAttributes);
  return linkage != nullptr && linkage->operands.back() == spv::LinkageTypeImport;
}

void apply_linkage(Translation& t, Id id, llvm::GlobalValue& global) {
  const Instruction* linkage = t.decoration(id, spv::DecorationLinkageAttributes);
  std::string name = linkage != nullptr ? linkage->string(2) : t.entry(id).name;
  // LLVM gives a meaning to names with this prefix.
  if (name.starts_with("llvm.")) name[4] = '_';
  // llvm-spirv marks its own helpers with a linkage type that the specification does not have.
  if (linkage == nullptr || !is_known(Kind::LinkageType, linkage->operands.back())) return global.setName(name);
  const bool is_once = linkage->operands.back() == spv::LinkageTypeLinkOnceODR;
  global.setLinkage(is_once ? llvm::GlobalValue::LinkOnceODRLinkage : llvm::GlobalValue::ExternalLinkage);
  claim_name(t, global, name);
}

void claim_name(Translation& t, llvm::GlobalValue& global, const std::string& name) {
  llvm::GlobalValue* holder = t.module.getNamedValue(name);
  if (holder == &global) return;
  t.require(!name.empty() && (holder == nullptr || holder->hasLocalLinkage()),
            fmt::format("the symbol name '{}' is empty or used twice", name));
  if (holder != nullptr) holder->setName(name + ".internal");
  global.setDSOLocal(false);
  global.setName(name);
}

llvm::Align variable_alignment(Translation& t, Id id, llvm::Type* type) {
  return std::max(decorated_alignment(t, id).valueOrOne(), t.module.getDataLayout().getABITypeAlign(type));
}

llvm::MaybeAlign decorated_alignment(Translation& t, Id id) {
  if (const Instruction* in = t.decoration(id, spv::DecorationAlignment)) return alignment_of((*in)[2]);
  if (const Instruction* in = t.decoration(id, spv::DecorationAlignmentId)) {
    return alignment_of(t.constant_integer((*in)[2]));
  }
  return {};
}

llvm::MaybeAlign alignment_of(std::uint32_t bytes) { return llvm::MaybeAlign(bytes & (0 - bytes)); }

}  // namespace teracl::compiler::spirv
