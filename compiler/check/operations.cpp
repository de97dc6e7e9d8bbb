// What can go wrong with an operation in a way that its lowered form no longer shows.
#include <llvm/ADT/MapVector.h>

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

// The runtime makes the copy, as the group rather than as any of its items. The last operand is left to
// number_events().
llvm::CallInst* start_copy(llvm::CallInst& call, const builtins::MangledType& element, Hooks& hooks) {
  llvm::IRBuilder<> builder(&call);
  Value* to = call.getArgOperand(0);
  Value* from = call.getArgOperand(1);
  const std::uint32_t size = element.element_bytes * llvm::bit_ceil(element.lanes);
  const auto stride_of = [&](const Value* side) {
    const bool is_strided = call.arg_size() == 5 && side->getType()->getPointerAddressSpace() != kLocal;
    return is_strided ? as_count(builder, call.getArgOperand(3)) : builder.getInt64(1);
  };
  return Hooks::call(builder, hook::kStartCopy,
                     {hooks.add_site(builder, {.operation = Operation::AsyncCopy, .size = size, .alignment = size}),
                      object_of(builder, to), to, object_of(builder, from), from,
                      as_count(builder, call.getArgOperand(2)), stride_of(to), stride_of(from), builder.getInt32(0)},
                     builder.getInt32Ty());
}

llvm::Type* event_type(llvm::LLVMContext& context) { return llvm::TargetExtType::get(context, "spirv.Event"); }

// Events are opaque, and vanish when the built-ins are lowered. This puts the runtime's number in the place of each.
// `starts` gives the hook that stands for each copy.
void number_events(llvm::Function& entry, const llvm::MapVector<Value*, llvm::CallInst*>& starts) {
  llvm::IRBuilder<> builder(entry.getContext());
  const auto number_of = [&](Value* event) {
    return builtins::trace(event, builder.getInt32Ty(), [&](Value* origin) -> Value* {
      if (Value* start = starts.lookup(origin)) return start;
      auto* load = llvm::dyn_cast<llvm::LoadInst>(origin);
      if (load == nullptr) return builder.getInt32(llvm::isa<llvm::Constant>(origin) ? 0 : kUnknownEvent);
      return llvm::IRBuilder<>(load).CreateAlignedLoad(builder.getInt32Ty(), load->getPointerOperand(),
                                                       load->getAlign());
    });
  };
  for (llvm::StoreInst* store : instructions_of<llvm::StoreInst>(entry)) {
    Value* value = store->getValueOperand();
    if (value->getType() == event_type(entry.getContext())) store->setOperand(0, number_of(value));
  }
  for (const auto [copy, start] : starts) {
    const auto* call = llvm::cast<llvm::CallInst>(copy);
    start->setArgOperand(start->arg_size() - 1, number_of(call->getArgOperand(call->arg_size() - 1)));
  }
  for (Value* copy : llvm::make_first_range(starts)) {
    replace_and_erase(*llvm::cast<llvm::CallInst>(copy), llvm::PoisonValue::get(copy->getType()));
  }
}

void watch_wait(llvm::CallInst& call, Hooks& hooks) {
  llvm::IRBuilder<> builder(&call);
  Value* events = call.getArgOperand(1);
  const std::uint32_t size = call.getDataLayout().getTypeAllocSize(event_type(call.getContext()));
  Hooks::call(builder, hook::kWait,
              {hooks.add_site(builder, {.operation = Operation::Wait, .size = size}), object_of(builder, events),
               events, as_count(builder, call.getArgOperand(0))});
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

void watch_components(llvm::Function& function, Hooks& hooks) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) continue;
    llvm::Use& index = instruction.getOperandUse(instruction.getNumOperands() - 1);
    if (llvm::isa<llvm::Constant>(index)) continue;
    llvm::IRBuilder<> builder(&instruction);
    const unsigned lanes = llvm::cast<llvm::FixedVectorType>(instruction.getOperand(0)->getType())->getNumElements();
    Value* is_outside = builder.CreateICmpUGE(as_count(builder, index), builder.getInt64(lanes));
    hooks.fault_if(builder, Operation::Component, is_outside);
    index = builder.CreateSelect(is_outside, llvm::Constant::getNullValue(index->getType()), index);
  }
}

void watch_operations(llvm::Function& entry, Hooks& hooks) {
  llvm::MapVector<Value*, llvm::CallInst*> starts;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(entry)) {
    const std::optional<builtins::Signature> signature = builtins::demangle(call->getCalledOperand()->getName());
    if (!signature) continue;
    const builtins::MangledType& first = signature->parameters[0];
    if (signature->name.starts_with("async_work_group_") && call->arg_size() >= 4 && first.element_bytes != 0) {
      starts[call] = start_copy(*call, first, hooks);
    } else if (signature->name == "wait_group_events" && call->arg_size() == 2) {
      watch_wait(*call, hooks);
    } else if (signature->name.starts_with("read_image") && call->arg_size() >= 2) {
      watch_image(*call, first.name, Operation::ImageRead, hooks);
    } else if (signature->name.starts_with("write_image") && call->arg_size() == 3) {
      watch_image(*call, first.name, Operation::ImageWrite, hooks);
    }
  }
  number_events(entry, starts);
}

}  // namespace teracl::compiler::check
