// What can go wrong with an operation in a way that its lowered form no longer shows.
#include "compiler/builtins/origins.h"
#include "compiler/builtins/signature.h"
#include "compiler/check/steps.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler::check {
namespace {

using llvm::Value;

Value* object_of(llvm::IRBuilderBase& builder, Value* pointer) {
  return Hooks::call(builder, kObjectOf, {pointer}, builder.getInt32Ty());
}

Value* as_count(llvm::IRBuilderBase& builder, Value* value) { return builder.CreateZExt(value, builder.getInt64Ty()); }

// The runtime makes the copy, as the group rather than as any of its items.
void replace_async_copy(llvm::CallInst& call, const builtins::MangledType& element, Hooks& hooks) {
  llvm::IRBuilder<> builder(&call);
  Value* to = call.getArgOperand(0);
  Value* from = call.getArgOperand(1);
  const std::uint32_t size = element.element_bytes * llvm::bit_ceil(element.lanes);
  const auto stride_of = [&](const Value* side) {
    const bool is_strided = call.arg_size() == 5 && side->getType()->getPointerAddressSpace() != kLocal;
    return is_strided ? as_count(builder, call.getArgOperand(3)) : builder.getInt64(1);
  };
  Hooks::call(builder, hook::kCopy,
              {hooks.add_site(builder, {.operation = Operation::AsyncCopy, .size = size, .alignment = size}),
               object_of(builder, to), to, object_of(builder, from), from, builder.getInt32(0),
               as_count(builder, call.getArgOperand(2)), stride_of(to), stride_of(from)});
  replace_and_erase(call, llvm::PoisonValue::get(call.getType()));
}

void watch_wait(llvm::CallInst& call, Hooks& hooks) {
  llvm::IRBuilder<> builder(&call);
  Value* events = call.getArgOperand(1);
  Hooks::call(builder, hook::kWait,
              {hooks.add_site(builder, {.operation = Operation::Wait}), object_of(builder, events), events,
               as_count(builder, call.getArgOperand(0))});
}

// An image or a sampler is the result of a call whose operands are its parts. Null if that call cannot be found.
Value* part_of(Value* handle, unsigned index, llvm::Type* type) {
  return builtins::trace(handle, type, [&](Value* origin) -> Value* {
    if (origin->getType() == type) return origin;
    const auto* maker = llvm::dyn_cast<llvm::CallInst>(origin);
    const bool fits = maker != nullptr && index < maker->arg_size() && maker->getArgOperand(index)->getType() == type;
    return fits ? maker->getArgOperand(index) : nullptr;
  });
}

void watch_image(llvm::CallInst& call, llvm::StringRef image_type, Operation operation, Hooks& hooks) {
  llvm::IRBuilder<> builder(&call);
  const bool is_sampled = operation == Operation::ImageRead && call.arg_size() == 3;
  Value* pixels = part_of(call.getArgOperand(0), 0, builder.getPtrTy(kGlobal));
  Value* descriptor = part_of(call.getArgOperand(0), 1, builder.getPtrTy(kPrivate));
  Value* sampler = is_sampled ? part_of(call.getArgOperand(1), 0, builder.getInt32Ty()) : builder.getInt32(0);
  // Lowering the built-in will refuse it.
  if (pixels == nullptr || descriptor == nullptr || sampler == nullptr) return;

  Value* given = call.getArgOperand(is_sampled ? 2 : 1);
  const auto coordinate = [&](unsigned axis) {
    Value* value = given->getType()->isVectorTy() ? builder.CreateExtractElement(given, axis) : given;
    return value->getType()->isIntegerTy() ? builder.CreateSIToFP(value, builder.getDoubleTy())
                                           : builder.CreateFPExt(value, builder.getDoubleTy());
  };
  const unsigned axes = image_type.contains("3d") ? 3 : image_type.contains("2d") ? 2 : 1;
  std::array<Value*, 3> at{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    at.at(axis) = axis < axes ? coordinate(axis) : llvm::ConstantFP::getZero(builder.getDoubleTy());
  }
  // A sampler clamps the layer, whatever its mode.
  if (image_type.contains("array") && !is_sampled) at[2] = coordinate(axes);
  Hooks::call(builder, hook::kImage,
              {hooks.add_site(builder, {.operation = operation}), object_of(builder, pixels), descriptor, sampler,
               at[0], at[1], at[2]});
}

}  // namespace

void watch_divisions(llvm::Function& function, Hooks& hooks) {
  for (llvm::BinaryOperator* division : instructions_of<llvm::BinaryOperator>(function)) {
    if (!division->isIntDivRem()) continue;
    llvm::IRBuilder<> builder(division);
    hooks.fault_if(builder, Operation::Division, builder.CreateIsNull(division->getOperand(1)));
  }
}

void watch_operations(llvm::Function& entry, Hooks& hooks) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(entry)) {
    const std::optional<builtins::Signature> signature = builtins::demangle(call->getCalledOperand()->getName());
    if (!signature) continue;
    const builtins::MangledType& first = signature->parameters[0];
    if (signature->name.starts_with("async_work_group_") && call->arg_size() >= 4 && first.element_bytes != 0) {
      replace_async_copy(*call, first, hooks);
    } else if (signature->name == "wait_group_events" && call->arg_size() == 2) {
      watch_wait(*call, hooks);
    } else if (signature->name.starts_with("read_image") && call->arg_size() >= 2) {
      watch_image(*call, first.name, Operation::ImageRead, hooks);
    } else if (signature->name.starts_with("write_image") && call->arg_size() == 3) {
      watch_image(*call, first.name, Operation::ImageWrite, hooks);
    }
  }
}

}  // namespace teracl::compiler::check
