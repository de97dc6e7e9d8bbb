// Work-item queries, barriers, and what a group does together.
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/builtins/group.h"

namespace teracl::compiler {
namespace builtins {
namespace {

constexpr unsigned kLocalFence = 1;
constexpr unsigned kGlobalFence = 2;
constexpr unsigned kImageFence = 4;
constexpr std::uint64_t kScratchSlots = kGroupChunk + kReducers;
constexpr std::uint64_t kWidestSubGroup = 64;
constexpr std::uint64_t kSubGroupScratchBytes = (kWidestSubGroup + kScratchSlots) * kSlotBytes;

Value* query(const Call& c, Primitive primitive, unsigned dimension, Type* type) {
  return c.ir.CreateZExtOrTrunc(call_primitive(c.ir, primitive, c.ir.getInt32(dimension)), type);
}

template <Primitive kQuery, unsigned kOutOfRange>
Value* work_item(const Call& c) {
  Value* result = llvm::ConstantInt::get(c.type, kOutOfRange);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(c[0])) {
    return known->getZExtValue() < 3 ? query(c, kQuery, known->getZExtValue(), c.type) : result;
  }
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Value* chosen = c.ir.CreateICmpEQ(c[0], c.ir.getInt32(dimension));
    result = c.ir.CreateSelect(chosen, query(c, kQuery, dimension, c.type), result);
  }
  return result;
}

Value* linearize(const Call& c, Primitive size, llvm::function_ref<Value*(unsigned)> coordinate) {
  Value* index = coordinate(2);
  for (const unsigned dimension : {1, 0}) {
    Value* row = c.ir.CreateMul(index, query(c, size, dimension, index->getType()));
    index = c.ir.CreateAdd(row, coordinate(dimension));
  }
  return index;
}

Value* global_linear_id(const Call& c) {
  return linearize(c, Primitive::GlobalSize, [&](unsigned dimension) {
    Value* id = query(c, Primitive::GlobalId, dimension, c.type);
    return c.ir.CreateSub(id, query(c, Primitive::GlobalOffset, dimension, c.type));
  });
}

Value* barrier(const Call& c, unsigned flags) { return emit_barrier(c, Primitive::Barrier, c.ir.getInt32(flags)); }
Value* barrier(const Call& c) { return emit_barrier(c, Primitive::Barrier, c[0]); }

// Each item copies its share at once, so waiting is a barrier and an event carries nothing.
Value* async_copy(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  const MangledType& pointee = c.signature.parameters[0];
  c.require(pointee.element_bytes != 0 && llvm::is_contained({1U, 2U, 3U, 4U, 8U, 16U}, pointee.lanes));
  const unsigned lanes = llvm::bit_ceil(pointee.lanes);
  Type* element = ir.getIntNTy(pointee.element_bytes * 8);
  if (lanes > 1) element = llvm::FixedVectorType::get(element, lanes);
  const llvm::Align alignment(pointee.element_bytes * lanes);
  Value* count = c[2];
  Value* first = ir.CreateZExtOrTrunc(local_linear_id(c), count->getType());
  Value* step = ir.CreateZExtOrTrunc(group_size(c), count->getType());

  llvm::BasicBlock* before = ir.GetInsertBlock();
  llvm::Instruction* exit = llvm::SplitBlockAndInsertIfThen(ir.CreateICmpULT(first, count), ir.GetInsertPoint(), false);
  llvm::BasicBlock* body = exit->getParent();
  ir.SetInsertPoint(exit);
  llvm::PHINode* index = ir.CreatePHI(count->getType(), 2);
  Value* strided = c.operands.size() == 5 ? ir.CreateMul(index, c[3]) : index;
  const auto address = [&](Value* base) {
    return ir.CreateGEP(element, base, base->getType()->getPointerAddressSpace() == kLocal ? index : strided);
  };
  Value* value = ir.CreateAlignedLoad(element, address(c[1]), alignment);
  ir.CreateAlignedStore(value, address(c[0]), alignment);
  Value* next = ir.CreateAdd(index, step);
  index->addIncoming(first, before);
  index->addIncoming(next, body);
  ir.CreateCondBr(ir.CreateICmpULT(next, count), body, exit->getSuccessor(0));
  exit->eraseFromParent();
  return llvm::PoisonValue::get(c.type);
}

Value* group_scratch(const Call& c) { return scratch(c, "teracl.work_group", kScratchSlots); }

Value* combine(const Call& c, Value* value, GroupOperation operation, GroupResult result) {
  return c.call_typed("work_group_combine",
                      {value, c.ir.getInt32(operation), c.ir.getInt32(result), c.ir.getInt32(c.is_signed()),
                       group_scratch(c), local_linear_id(c), group_size(c)});
}

Value* broadcast(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  Value* source = linearize(c, Primitive::LocalSize, [&](unsigned dimension) -> Value* {
    return dimension + 1 < c.operands.size() ? ir.CreateZExtOrTrunc(c[dimension + 1], ir.getInt32Ty()) : ir.getInt32(0);
  });
  Value* is_source = ir.CreateICmpEQ(source, local_linear_id(c));
  llvm::Instruction* call = &*ir.GetInsertPoint();
  ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(is_source, call, false));
  ir.CreateStore(c[0], group_scratch(c));
  ir.SetInsertPoint(call);
  barrier(c, kLocalFence);
  Value* result = ir.CreateLoad(c.type, group_scratch(c));
  barrier(c, kLocalFence);
  return result;
}

Value* space_is(const Call& c, AddressSpace space) {
  const unsigned declared = c[0]->getType()->getPointerAddressSpace();
  if (declared != kGeneric) return c.ir.getInt1(declared == space);
  return c.ir.CreateICmpEQ(call_primitive(c.ir, Primitive::AddressSpaceOf, c[0]), c.ir.getInt32(space));
}

template <AddressSpace kSpace>
Value* to_space(const Call& c) {
  Value* cast = c.ir.CreateAddrSpaceCast(c[0], c.type);
  return c.ir.CreateSelect(space_is(c, kSpace), cast, llvm::Constant::getNullValue(c.type));
}

Value* get_fence(const Call& c) {
  return c.ir.CreateSelect(space_is(c, kLocal), c.ir.getInt32(kLocalFence), c.ir.getInt32(kGlobalFence));
}

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"get_work_dim", "i:", Whole, [](const Call& c) -> Value* { return call_primitive(c.ir, Primitive::WorkDim); }},
    {"get_global_id", "n:i", Whole, work_item<Primitive::GlobalId, 0>},
    {"get_global_size", "n:i", Whole, work_item<Primitive::GlobalSize, 1>},
    {"get_global_offset", "n:i", Whole, work_item<Primitive::GlobalOffset, 0>},
    {"get_local_id", "n:i", Whole, work_item<Primitive::LocalId, 0>},
    {"get_local_size", "n:i", Whole, work_item<Primitive::LocalSize, 1>},
    {"get_enqueued_local_size", "n:i", Whole, work_item<Primitive::EnqueuedLocalSize, 1>},
    {"get_group_id", "n:i", Whole, work_item<Primitive::GroupId, 0>},
    {"get_num_groups", "n:i", Whole, work_item<Primitive::NumGroups, 1>},
    {"get_global_linear_id", "n:", Whole, global_linear_id},
    {"get_local_linear_id", "n:", Whole,
     [](const Call& c) { return c.ir.CreateZExtOrTrunc(local_linear_id(c), c.type); }},

    {"barrier", "v:i", Whole, barrier},
    {"work_group_barrier", "v:i*", Whole, barrier},
    {"async_work_group_copy", "o:ppno", Whole, async_copy},
    {"async_work_group_strided_copy", "o:ppIIo", Whole, async_copy},
    {"wait_group_events", "v:np", Whole, [](const Call& c) { return barrier(c, kLocalFence | kGlobalFence); }},
    {"prefetch", "v:pn", Whole, [](const Call&) -> Value* { return nullptr; }},

    {"work_group_all", "n:n", Whole, vote<combine, kGroupMin>},
    {"work_group_any", "n:n", Whole, vote<combine, kGroupMax>},
    {"work_group_broadcast", "G:Gn*", Lanes, broadcast},
    {"work_group_reduce_add", "G:G", Lanes, collective<combine, kGroupAdd, kGroupTotal>},
    {"work_group_reduce_min", "G:G", Lanes, collective<combine, kGroupMin, kGroupTotal>},
    {"work_group_reduce_max", "G:G", Lanes, collective<combine, kGroupMax, kGroupTotal>},
    {"work_group_scan_inclusive_add", "G:G", Lanes, collective<combine, kGroupAdd, kGroupInclusive>},
    {"work_group_scan_inclusive_min", "G:G", Lanes, collective<combine, kGroupMin, kGroupInclusive>},
    {"work_group_scan_inclusive_max", "G:G", Lanes, collective<combine, kGroupMax, kGroupInclusive>},
    {"work_group_scan_exclusive_add", "G:G", Lanes, collective<combine, kGroupAdd, kGroupExclusive>},
    {"work_group_scan_exclusive_min", "G:G", Lanes, collective<combine, kGroupMin, kGroupExclusive>},
    {"work_group_scan_exclusive_max", "G:G", Lanes, collective<combine, kGroupMax, kGroupExclusive>},

    {"__to_global", "p:p", Whole, to_space<kGlobal>},
    {"__to_local", "p:p", Whole, to_space<kLocal>},
    {"__to_private", "p:p", Whole, to_space<kPrivate>},
    {"get_fence", "i:p", Whole, get_fence},
};

}  // namespace

Value* local_linear_id(const Call& c) {
  return linearize(c, Primitive::LocalSize,
                   [&](unsigned dimension) { return query(c, Primitive::LocalId, dimension, c.ir.getInt32Ty()); });
}

Value* group_size(const Call& c, Primitive size) {
  Value* product = query(c, size, 0, c.ir.getInt32Ty());
  for (const unsigned dimension : {1, 2})
    product = c.ir.CreateMul(product, query(c, size, dimension, product->getType()));
  return product;
}

Value* emit_barrier(const Call& c, Primitive primitive, Value* flags) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(flags);
  const unsigned asked = known != nullptr ? known->getZExtValue() : kLocalFence | kGlobalFence;
  const unsigned fences = (asked & kLocalFence) | ((asked & (kGlobalFence | kImageFence)) != 0 ? kGlobalFence : 0);
  call_primitive(c.ir, primitive, c.ir.getInt32(fences));
  return nullptr;
}

Value* scratch(const Call& c, llvm::StringRef name, std::uint64_t slots) {
  if (llvm::GlobalVariable* existing = c.module().getNamedGlobal(name)) return existing;
  Type* bytes = llvm::ArrayType::get(c.ir.getInt8Ty(), slots * kSlotBytes);
  auto* array =
      new llvm::GlobalVariable(c.module(), bytes, false, llvm::GlobalValue::InternalLinkage,
                               llvm::UndefValue::get(bytes), name, nullptr, llvm::GlobalValue::NotThreadLocal, kLocal);
  array->setAlignment(llvm::Align(kSlotBytes));
  return array;
}

// A narrow integer goes into the top bits, where it wraps, compares and has identities as a whole word does.
Value* widened(const Call& c, llvm::function_ref<Value*(Value*)> combine) {
  if (c.type->isFloatingPointTy()) return c.ir.CreateFPTrunc(combine(c.widen_half(c[0])), c.type);
  if (c.type->getIntegerBitWidth() >= 32) return combine(c[0]);
  const unsigned unused = 32 - c.type->getIntegerBitWidth();
  Value* result = combine(c.ir.CreateShl(c.ir.CreateZExt(c[0], c.ir.getInt32Ty()), unused));
  return c.ir.CreateTrunc(c.ir.CreateLShr(result, unused), c.type);
}

std::span<const Builtin> work_group_builtins() { return kBuiltins; }

}  // namespace builtins

std::uint64_t builtin_local_bytes(std::string_view name) {
  const std::optional<builtins::Signature> signature = builtins::demangle(name);
  if (!signature || signature->name.ends_with("_barrier")) return 0;
  const std::uint64_t for_work_group = builtins::kScratchSlots * builtins::kSlotBytes;
  // Sub-groups have an array of their own, and the figure must cover a kernel that uses both.
  if (signature->name.starts_with("sub_group_")) return for_work_group + builtins::kSubGroupScratchBytes;
  return signature->name.starts_with("work_group_") ? for_work_group : 0;
}

}  // namespace teracl::compiler
