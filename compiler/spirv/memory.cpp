#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using llvm::AtomicOrdering;
using llvm::Value;
using Update = llvm::AtomicRMWInst::BinOp;

struct Access {
  llvm::MaybeAlign alignment{};
  bool is_volatile = false;
};

// Reads the memory operands at `next`, if there are any, and moves past them.
Access read_access(Translation& t, const Instruction& in, std::size_t& next, Id pointer) {
  Access access{.is_volatile = t.decoration(pointer, spv::DecorationVolatile) != nullptr};
  if (next >= in.size()) return access;
  const std::uint32_t mask = in[next++];
  access.is_volatile |= (mask & spv::MemoryAccessVolatileMask) != 0;
  if ((mask & spv::MemoryAccessAlignedMask) != 0) access.alignment = alignment_of(in[next++]);
  next += std::popcount(mask & (spv::MemoryAccessAliasScopeINTELMaskMask | spv::MemoryAccessNoAliasINTELMaskMask));
  return access;
}

Value* writable(Translation& t, Id id) {
  Value* pointer = t.pointer(id);
  t.require(pointer->getType()->getPointerAddressSpace() != kConstant, "it writes to constant memory");
  return pointer;
}

Value* load(Translation& t, const Instruction& in) {
  if (is_builtin_variable(t, in[0])) return load_builtin_variable(t, in[0]);
  if (const Instruction* sampler = sampler_in_variable(t, in[0])) return sampler_literal(t, *sampler);
  std::size_t next = 1;
  const Access access = read_access(t, in, next, in[0]);
  return t.builder.CreateAlignedLoad(t.data_type(in.type), t.pointer(in[0]), access.alignment, access.is_volatile);
}

Value* store(Translation& t, const Instruction& in) {
  std::size_t next = 2;
  const Access access = read_access(t, in, next, in[0]);
  Value* pointer = writable(t, in[0]);
  return t.builder.CreateAlignedStore(t.value(in[1]), pointer, access.alignment, access.is_volatile);
}

// The translator also gives OpSizeOf a pointer's type in place of the pointer.
Value* size_of_pointee(Translation& t, Id pointer, llvm::Type* type) {
  const Instruction& operand = t.definition(pointer);
  const Id pointee = operand.op == spv::OpTypePointer ? operand[1] : t.pointee_id_of(pointer);
  t.require(type->isIntegerTy(), "a size is not an integer");
  const std::uint64_t size = t.module.getDataLayout().getTypeAllocSize(t.data_type(pointee));
  return t.builder.getInt(llvm::APInt(64, size).trunc(type->getIntegerBitWidth()));
}

Value* copy(Translation& t, const Instruction& in, Value* size, std::size_t next) {
  const Access target = read_access(t, in, next, in[0]);
  const Access source = next < in.size() ? read_access(t, in, next, in[1]) : target;
  Value* to = writable(t, in[0]);
  return t.builder.CreateMemCpy(to, target.alignment, t.pointer(in[1]), source.alignment, size,
                                target.is_volatile || source.is_volatile);
}

Value* variable(Translation& t, const Instruction& in) {
  t.require(in[0] == spv::StorageClassFunction, "a variable in a function must have Function storage");
  llvm::Type* type = t.data_type(t.pointee_id_of(in.result));
  llvm::AllocaInst* slot = t.allocate(type);
  slot->setAlignment(variable_alignment(t, in.result, type));
  if (in.size() > 1) t.builder.CreateStore(t.value(in[1], type), slot);
  return slot;
}

Value* access_chain(Translation& t, const Instruction& in, bool has_element, bool in_bounds) {
  Value* base = t.pointer(in[0]);
  llvm::Type* pointee = t.type(t.pointee_id_of(in[0]));
  if (!pointee->isSized()) pointee = t.builder.getInt8Ty();
  llvm::SmallVector<Value*> indices{has_element ? t.integer(in[1]) : t.builder.getInt32(0)};
  llvm::Type* part = pointee;
  for (const Id id : in.from(has_element ? 2 : 1)) {
    if (part->isStructTy()) {
      const std::uint64_t member = t.constant_integer(id);
      t.require(member < part->getStructNumElements(), "a member index is out of bounds");
      indices.push_back(t.builder.getInt32(member));
      part = part->getStructElementType(member);
    } else {
      t.require(part->isArrayTy() || part->isVectorTy(), "it indexes what is not a composite");
      // In memory each of them is a bit, which has no address.
      if (part->isIntOrIntVectorTy(1)) t.unsupported("a pointer into a vector of Booleans");
      indices.push_back(t.integer(id));
      part = part->getContainedType(0);
    }
  }
  return t.builder.CreateGEP(pointee, base, indices, "",
                             in_bounds ? llvm::GEPNoWrapFlags::inBounds() : llvm::GEPNoWrapFlags::none());
}

Value* compare_pointers(Translation& t, const Instruction& in, llvm::CmpInst::Predicate predicate) {
  Value* left = t.pointer(in[0]);
  return t.builder.CreateICmp(predicate, left, t.value(in[1], left->getType()));
}

Value* pointer_difference(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  Value* left = b.CreatePtrToInt(t.pointer(in[0]), t.size_type());
  Value* bytes = b.CreateSub(left, b.CreatePtrToInt(t.pointer(in[1]), t.size_type()));
  return t.resize(b.CreateSDiv(bytes, size_of_pointee(t, in[0], t.size_type())), t.type(in.type), true);
}

Value* generic_pointer_semantics(Translation& t, const Instruction& in) {
  constexpr unsigned kFenceToSemanticsShift = 8;
  Value* fence = call_builtin(t, "get_fence", t.builder.getInt32Ty(),
                              {{.value = t.pointer(in[0]), .pointee = t.builder.getVoidTy()}});
  return t.builder.CreateShl(fence, kFenceToSemanticsShift);
}

// Semantics that are known only at run time get the strongest order.
AtomicOrdering ordering_of(Translation& t, Id semantics) {
  const std::uint64_t mask = t.known_integer(semantics).value_or(spv::MemorySemanticsSequentiallyConsistentMask);
  if ((mask & spv::MemorySemanticsSequentiallyConsistentMask) != 0) return AtomicOrdering::SequentiallyConsistent;
  const bool acquires = (mask & (spv::MemorySemanticsAcquireMask | spv::MemorySemanticsAcquireReleaseMask)) != 0;
  const bool releases = (mask & (spv::MemorySemanticsReleaseMask | spv::MemorySemanticsAcquireReleaseMask)) != 0;
  if (acquires) return releases ? AtomicOrdering::AcquireRelease : AtomicOrdering::Acquire;
  return releases ? AtomicOrdering::Release : AtomicOrdering::Monotonic;
}

// A load cannot release, nor a store acquire: `allowed` is the one-sided order that the access can have.
AtomicOrdering one_sided_ordering(Translation& t, Id semantics, AtomicOrdering allowed) {
  const AtomicOrdering order = ordering_of(t, semantics);
  return order == AtomicOrdering::Monotonic || order == AtomicOrdering::SequentiallyConsistent ? order : allowed;
}

llvm::Type* atomic_type(Translation& t, llvm::Type* type) {
  t.require(type->isIntegerTy() || type->isFloatingPointTy(), "atomics work on scalar numbers");
  if (type->getScalarSizeInBits() < 32) t.unsupported("an atomic narrower than 32 bits");
  return type;
}

Value* atomic_load(Translation& t, const Instruction& in) {
  llvm::LoadInst* access = t.builder.CreateLoad(atomic_type(t, t.type(in.type)), t.pointer(in[0]));
  access->setAtomic(one_sided_ordering(t, in[2], AtomicOrdering::Acquire));
  return access;
}

Value* atomic_store(Translation& t, const Instruction& in, Value* value) {
  atomic_type(t, value->getType());
  llvm::StoreInst* access = t.builder.CreateStore(value, writable(t, in[0]));
  access->setAtomic(one_sided_ordering(t, in[2], AtomicOrdering::Release));
  return access;
}

Value* atomic_update(Translation& t, const Instruction& in, Update update, Value* operand) {
  atomic_type(t, operand->getType());
  return t.builder.CreateAtomicRMW(update, writable(t, in[0]), operand, {}, ordering_of(t, in[2]));
}

Value* atomic_step(Translation& t, const Instruction& in, Update update) {
  t.require(t.type(in.type)->isIntegerTy(), "its result is not an integer");
  return atomic_update(t, in, update, llvm::ConstantInt::get(t.type(in.type), 1));
}

// Floats are exchanged as their bits.
Value* compare_exchange(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  llvm::Type* type = atomic_type(t, t.type(in.type));
  llvm::Type* bits = b.getIntNTy(type->getScalarSizeInBits());
  Value* desired = b.CreateBitCast(t.value(in[4], type), bits);
  Value* expected = b.CreateBitCast(t.value(in[5], type), bits);
  Value* outcome = b.CreateAtomicCmpXchg(writable(t, in[0]), expected, desired, {}, ordering_of(t, in[2]),
                                         one_sided_ordering(t, in[3], AtomicOrdering::Acquire));
  return b.CreateBitCast(b.CreateExtractValue(outcome, 0), type);
}

// Producers give OpenCL C's mem_fence a relaxed order, and mean a fence all the same.
Value* fence(Translation& t, const Instruction& in) {
  const AtomicOrdering order = ordering_of(t, in[1]);
  return t.builder.CreateFence(order == AtomicOrdering::Monotonic ? AtomicOrdering::AcquireRelease : order);
}

// Every scope is widened to the whole system.
Value* translate_atomic(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  switch (in.op) {
    case spv::OpAtomicLoad: return atomic_load(t, in);
    case spv::OpAtomicStore: return atomic_store(t, in, t.value(in[3]));
    case spv::OpAtomicExchange: return atomic_update(t, in, Update::Xchg, t.value(in[3]));
    case spv::OpAtomicCompareExchange:
    case spv::OpAtomicCompareExchangeWeak: return compare_exchange(t, in);
    case spv::OpAtomicIIncrement: return atomic_step(t, in, Update::Add);
    case spv::OpAtomicIDecrement: return atomic_step(t, in, Update::Sub);
    case spv::OpAtomicIAdd: return atomic_update(t, in, Update::Add, t.integer(in[3]));
    case spv::OpAtomicISub: return atomic_update(t, in, Update::Sub, t.integer(in[3]));
    case spv::OpAtomicSMin: return atomic_update(t, in, Update::Min, t.integer(in[3]));
    case spv::OpAtomicUMin: return atomic_update(t, in, Update::UMin, t.integer(in[3]));
    case spv::OpAtomicSMax: return atomic_update(t, in, Update::Max, t.integer(in[3]));
    case spv::OpAtomicUMax: return atomic_update(t, in, Update::UMax, t.integer(in[3]));
    case spv::OpAtomicAnd: return atomic_update(t, in, Update::And, t.integer(in[3]));
    case spv::OpAtomicOr: return atomic_update(t, in, Update::Or, t.integer(in[3]));
    case spv::OpAtomicXor: return atomic_update(t, in, Update::Xor, t.integer(in[3]));
    case spv::OpAtomicFlagTestAndSet: return b.CreateIsNotNull(atomic_update(t, in, Update::Xchg, b.getInt32(1)));
    case spv::OpAtomicFlagClear: return atomic_store(t, in, b.getInt32(0));
    case spv::OpMemoryBarrier: return fence(t, in);
    default: return nullptr;
  }
}

}  // namespace

llvm::Value* translate_memory(Translation& t, const Instruction& in) {
  switch (in.op) {
    case spv::OpLoad: return load(t, in);
    case spv::OpStore: return store(t, in);
    case spv::OpVariable: return variable(t, in);
    case spv::OpCopyMemory: return copy(t, in, size_of_pointee(t, in[0], t.size_type()), 2);
    case spv::OpCopyMemorySized: return copy(t, in, t.resize(t.integer(in[2]), t.size_type()), 3);
    case spv::OpAccessChain: return access_chain(t, in, false, false);
    case spv::OpInBoundsAccessChain: return access_chain(t, in, false, true);
    case spv::OpPtrAccessChain: return access_chain(t, in, true, false);
    case spv::OpInBoundsPtrAccessChain: return access_chain(t, in, true, true);
    case spv::OpPtrEqual: return compare_pointers(t, in, llvm::CmpInst::ICMP_EQ);
    case spv::OpPtrNotEqual: return compare_pointers(t, in, llvm::CmpInst::ICMP_NE);
    case spv::OpPtrDiff: return pointer_difference(t, in);
    case spv::OpSizeOf: return size_of_pointee(t, in[0], t.type(in.type));
    case spv::OpGenericPtrMemSemantics: return generic_pointer_semantics(t, in);
    default: return translate_atomic(t, in);
  }
}

}  // namespace teracl::compiler::spirv
