#include <llvm/IR/DebugInfo.h>

#include "compiler/bitcode.h"
#include "compiler/check/steps.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler::check {
namespace {

bool holds_handle(const llvm::Type* type) {
  return type->isTargetExtTy() || llvm::any_of(type->subtypes(), holds_handle);
}

// Whether an access might miss the variable. SROA would delete such an access.
bool may_be_missed(const llvm::AllocaInst& variable) {
  const llvm::DataLayout& layout = variable.getDataLayout();
  return llvm::any_of(variable.users(), [&](const llvm::User* user) {
    return llvm::getLoadStorePointerOperand(user) != &variable ||
           layout.getTypeStoreSize(llvm::getLoadStoreType(user)) > layout.getTypeAllocSize(variable.getAllocatedType());
  });
}

void make_undefined(llvm::IRBuilderBase& builder, llvm::AllocaInst& variable) {
  llvm::Type* type = variable.getAllocatedType();
  if (type->isAggregateType()) {
    Hooks::call(builder, hook::kDeclare,
                {Hooks::call(builder, kObjectOf, {&variable}, builder.getInt32Ty()), &variable});
  } else {
    builder.CreateAlignedStore(Hooks::call(builder, kUndefined.str() + to_text(*type), {}, type), &variable,
                               variable.getAlign());
  }
}

void mark(llvm::AllocaInst& variable, Purpose purpose) {
  llvm::Type* type = variable.getAllocatedType();
  // Images, samplers and printf's strings are traced to their origins, which they cannot be through memory.
  const bool may_be_string = type->isPointerTy() && type->getPointerAddressSpace() == kConstant &&
                             variable.getModule()->getFunction("printf") != nullptr;
  if (holds_handle(type) || may_be_string) return;
  llvm::IRBuilder<> builder(variable.getParent(), variable.getParent()->getFirstNonPHIOrDbgOrAlloca());
  if (builder.GetInsertPoint()->comesBefore(&variable)) builder.SetInsertPoint(variable.getNextNode());
  const auto declarations = llvm::findDVRDeclares(&variable);
  if (purpose == Purpose::Debugging ? !declarations.empty() : type->isAggregateType() || may_be_missed(variable)) {
    Hooks::call(builder, kKeep, {&variable});
  }
  if (purpose == Purpose::Debugging) return;
  if (!type->isAggregateType()) make_undefined(builder, variable);
  // A variable of a loop's body does not keep its value from the turn before.
  for (llvm::DbgVariableRecord* declaration : declarations) {
    if (declaration->getVariable()->isParameter()) continue;
    builder.SetInsertPoint(declaration->getMarker()->MarkedInstr);
    make_undefined(builder, variable);
  }
}

// Marks the bytes that hold a value. Of a union, none need to.
void mark_fields(llvm::Type* type, const llvm::DataLayout& layout, std::span<std::uint8_t> shadow) {
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    if (record->hasName() && record->getName().starts_with("union.")) return;
    for (const auto [index, field] : llvm::enumerate(record->elements())) {
      // Clang spells out some padding, as a last array of bytes.
      const bool is_filler = index > 0 && index + 1 == record->getNumElements() && field->isArrayTy() &&
                             field->getArrayElementType()->isIntegerTy(8);
      if (!is_filler)
        mark_fields(field, layout, shadow.subspan(layout.getStructLayout(record)->getElementOffset(index)));
    }
  } else if (type->isArrayTy()) {
    llvm::Type* element = type->getArrayElementType();
    for (std::uint64_t index = 0; index < type->getArrayNumElements(); ++index) {
      mark_fields(element, layout, shadow.subspan(index * layout.getTypeAllocSize(element)));
    }
  } else {
    std::ranges::fill(shadow.first(layout.getTypeStoreSize(type)), 0xff);
  }
}

// Clang puts the function's name first, and LLVM a number last if the name is taken. A string literal has none.
llvm::StringRef source_name(const llvm::GlobalVariable& variable) {
  llvm::StringRef name = variable.getName();
  if (name.starts_with(".str")) return "";
  if (llvm::StringRef stem = name.rtrim("0123456789"); stem.consume_back(".")) name = stem;
  return name.substr(name.rfind('.') + 1);
}

Object describe_private(llvm::AllocaInst& variable) {
  const llvm::DataLayout& layout = variable.getDataLayout();
  Object object{.kind = Object::Kind::Private,
                .name = variable.getName().str(),
                .size = variable.getAllocationSize(layout).value_or(llvm::TypeSize::getZero())};
  for (const llvm::DbgVariableRecord* record : llvm::findDVRDeclares(&variable)) {
    object.name = record->getVariable()->getName();
  }
  llvm::Type* element = variable.getAllocatedType();
  while (element->isArrayTy()) element = element->getArrayElementType();
  if (!element->isIntegerTy() && !element->isFloatingPointTy() && !variable.isArrayAllocation()) {
    object.initial_shadow.resize(object.size);
    mark_fields(variable.getAllocatedType(), layout, object.initial_shadow);
  }
  return object;
}

}  // namespace

void mark_variables(llvm::Function& function, Purpose purpose) {
  for (llvm::AllocaInst* variable : instructions_of<llvm::AllocaInst>(function)) mark(*variable, purpose);
}

void release_variables(llvm::Function& entry) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(entry)) {
    if (is_call_of(*call, kKeep)) call->eraseFromParent();
  }
}

Object describe_variable(llvm::Value& variable) {
  if (auto* in_function = llvm::dyn_cast<llvm::AllocaInst>(&variable)) return describe_private(*in_function);
  const auto& global = llvm::cast<llvm::GlobalVariable>(variable);
  const unsigned space = global.getAddressSpace();
  return {.kind = space == kLocal    ? Object::Kind::Local
                  : space == kGlobal ? Object::Kind::Global
                                     : Object::Kind::Constant,
          .name = source_name(global).str(),
          .size = size_of(global),
          .belongs_to_builtins = global.getName().starts_with("teracl.")};
}

}  // namespace teracl::compiler::check
