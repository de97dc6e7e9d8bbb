#include "compiler/builtins/origins.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/error.h"

namespace teracl::compiler {
namespace builtins {
namespace {

constexpr llvm::StringLiteral kImageArgument = "teracl.image";

// Each argument has a declaration of its own, since the types differ. LLVM numbers the names.
Value* mark_argument(llvm::IRBuilderBase& builder, llvm::StringRef name, Type* type, llvm::ArrayRef<Value*> parts) {
  const auto types = llvm::to_vector(llvm::map_range(parts, std::mem_fn(&Value::getType)));
  auto* marker = llvm::Function::Create(llvm::FunctionType::get(type, types, false), llvm::Function::ExternalLinkage,
                                        name + ".", builder.GetInsertBlock()->getModule());
  marker->setDoesNotAccessMemory();
  marker->setDoesNotThrow();
  marker->setWillReturn();
  return builder.CreateCall(marker, parts);
}

llvm::CallInst* as_marker(Value* value, llvm::StringRef name) {
  auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(name) ? call : nullptr;
}

Value* part_of(const Call& call, Value* handle, llvm::StringRef marker_name, unsigned index, Type* type) {
  Value* part = trace(handle, type, [&](Value* origin) -> Value* {
    if (origin->getType() == type && type->isIntegerTy()) return origin;
    llvm::CallInst* marker = as_marker(origin, marker_name);
    if (marker == nullptr || index >= marker->arg_size()) return nullptr;
    return marker->getArgOperand(index)->getType() == type ? marker->getArgOperand(index) : nullptr;
  });
  if (part == nullptr) {
    throw CompileError("an image or a sampler that is passed to '" + call.name().str() + "' was kept in memory");
  }
  return part;
}

}  // namespace

Value* trace(Value* handle, Type* type, llvm::function_ref<Value*(Value*)> leaf) {
  llvm::SmallDenseMap<Value*, Value*> traced;
  llvm::SmallVector<llvm::Instruction*> copies;
  bool complete = true;
  const auto visit = [&](Value* value) {
    Value*& result = traced[value];
    if (result != nullptr) return result;
    if (llvm::isa<llvm::PHINode, llvm::SelectInst>(value)) {
      auto* original = llvm::cast<llvm::Instruction>(value);
      llvm::Instruction* copy = copies.emplace_back(original->clone());
      copy->mutateType(type);
      copy->insertBefore(original->getIterator());
      return result = copy;
    }
    if (llvm::isa<llvm::UndefValue>(value)) return result = llvm::Constant::getNullValue(type);
    result = leaf(value);
    complete &= result != nullptr;
    return result != nullptr ? result : result = llvm::PoisonValue::get(type);
  };
  Value* result = visit(handle);
  while (!copies.empty()) {
    llvm::Instruction* copy = copies.pop_back_val();
    for (llvm::Use& use : llvm::drop_begin(copy->operands(), llvm::isa<llvm::SelectInst>(copy) ? 1 : 0)) {
      use.set(visit(use.get()));
    }
  }
  return complete ? result : nullptr;
}

Value* pixels_of(const Call& call, Value* image) {
  return part_of(call, image, kImageArgument, 0, call.ir.getPtrTy(kGlobal));
}

Value* descriptor_of(const Call& call, Value* image) {
  return part_of(call, image, kImageArgument, 1, call.ir.getPtrTy(kPrivate));
}

Value* sampler_bits_of(const Call& call, Value* sampler) {
  return part_of(call, sampler, kSamplerInitializer, 0, call.ir.getInt32Ty());
}

void erase_handles(llvm::Function& kernel) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    const Value* handle = store != nullptr ? store->getValueOperand() : &instruction;
    if (!handle->getType()->isTargetExtTy() && as_marker(&instruction, kImageArgument) == nullptr &&
        as_marker(&instruction, kSamplerInitializer) == nullptr) {
      continue;
    }
    if (store == nullptr) instruction.replaceAllUsesWith(llvm::PoisonValue::get(instruction.getType()));
    instruction.eraseFromParent();
  }
}

}  // namespace builtins

llvm::Value* image_argument(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* pixels,
                            llvm::Value* descriptor) {
  return builtins::mark_argument(builder, builtins::kImageArgument, type, {pixels, descriptor});
}

llvm::Value* sampler_argument(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* bits) {
  return builtins::mark_argument(builder, builtins::kSamplerInitializer, type, {bits});
}

}  // namespace teracl::compiler
