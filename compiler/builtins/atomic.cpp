// Atomics, both OpenCL 1.x's and C11's, and fences. Every scope is treated as the widest.
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/builtins/call.h"

namespace teracl::compiler::builtins {
namespace {

using Ordering = llvm::AtomicOrdering;
using Rmw = llvm::AtomicRMWInst;

// The memory_order operand at `index`. One that is missing, or known only at run time, is taken as the strongest.
Ordering order_at(const Call& c, std::size_t index) {
  const auto* known = index < c.operands.size() ? llvm::dyn_cast<llvm::ConstantInt>(c[index]) : nullptr;
  switch (known != nullptr ? known->getLimitedValue() : __ATOMIC_SEQ_CST) {
    case __ATOMIC_RELAXED: return Ordering::Monotonic;
    case __ATOMIC_ACQUIRE: return Ordering::Acquire;
    case __ATOMIC_RELEASE: return Ordering::Release;
    case __ATOMIC_ACQ_REL: return Ordering::AcquireRelease;
    default: return Ordering::SequentiallyConsistent;
  }
}

// LLVM has no load that releases and no store that acquires.
Ordering restricted(Ordering order, Ordering allowed) {
  return order == Ordering::Monotonic || order == allowed ? order : Ordering::SequentiallyConsistent;
}

llvm::Align alignment_of(const Call& c, const Type* type) {
  c.require(!type->isVectorTy() && type->getScalarSizeInBits() >= 32);
  return llvm::Align(type->getScalarSizeInBits() / 8);
}

Value* modify(const Call& c, Rmw::BinOp operation, Value* operand, Ordering order) {
  if (!c.is_signed() && operation == Rmw::Min) operation = Rmw::UMin;
  if (!c.is_signed() && operation == Rmw::Max) operation = Rmw::UMax;
  const llvm::Align alignment = alignment_of(c, operand->getType());
  return c.ir.CreateBitCast(c.ir.CreateAtomicRMW(operation, c[0], c.bits_of(operand), alignment, order),
                            operand->getType());
}

template <Rmw::BinOp kOperation>
Value* legacy(const Call& c) {
  return modify(c, kOperation, c.operands.size() > 1 ? c[1] : llvm::ConstantInt::get(c.type, 1), Ordering::Monotonic);
}

template <Rmw::BinOp kOperation>
Value* fetch(const Call& c) {
  return modify(c, kOperation, c[1], order_at(c, 2));
}

Value* legacy_compare_exchange(const Call& c) {
  Value* outcome =
      c.ir.CreateAtomicCmpXchg(c[0], c[1], c[2], alignment_of(c, c.type), Ordering::Monotonic, Ordering::Monotonic);
  return c.ir.CreateExtractValue(outcome, 0);
}

Value* compare_exchange(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  const llvm::Align alignment = alignment_of(c, c[2]->getType());
  Value* desired = c.bits_of(c[2]);
  Value* expected = ir.CreateAlignedLoad(desired->getType(), c[1], alignment);
  Value* outcome = ir.CreateAtomicCmpXchg(c[0], expected, desired, alignment, order_at(c, 3),
                                          restricted(order_at(c, 4), Ordering::Acquire));
  Value* seen = ir.CreateExtractValue(outcome, 0);
  Value* succeeded = ir.CreateICmpEQ(seen, expected);
  Value* result = ir.CreateZExtOrTrunc(succeeded, c.type);
  // After a success another item may own `expected`, unless it is private.
  if (c[1]->stripPointerCasts()->getType()->getPointerAddressSpace() != kPrivate) {
    ir.SetInsertPoint(llvm::SplitBlockAndInsertIfElse(succeeded, ir.GetInsertPoint(), false));
  }
  ir.CreateAlignedStore(seen, c[1], alignment);
  return result;
}

Value* load(const Call& c) {
  const llvm::Align alignment = alignment_of(c, c.type);
  llvm::LoadInst* bits = c.ir.CreateAlignedLoad(c.ir.getIntNTy(alignment.value() * 8), c[0], alignment);
  bits->setAtomic(restricted(order_at(c, 1), Ordering::Acquire));
  return c.ir.CreateBitCast(bits, c.type);
}

Value* store(const Call& c, Value* value, Ordering order) {
  const llvm::Align alignment = alignment_of(c, value->getType());
  c.ir.CreateAlignedStore(c.bits_of(value), c[0], alignment)->setAtomic(restricted(order, Ordering::Release));
  return nullptr;
}

Value* test_and_set(const Call& c) {
  return c.ir.CreateZExtOrTrunc(c.ir.CreateIsNotNull(modify(c, Rmw::Xchg, c.ir.getInt32(1), order_at(c, 1))), c.type);
}

Value* fence(const Call& c, Ordering order) {
  if (order != Ordering::Monotonic) c.ir.CreateFence(order);
  return nullptr;
}

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"atomic_add", "I:pI", Whole, legacy<Rmw::Add>},
    {"atomic_sub", "I:pI", Whole, legacy<Rmw::Sub>},
    {"atomic_inc", "n:p", Whole, legacy<Rmw::Add>},
    {"atomic_dec", "n:p", Whole, legacy<Rmw::Sub>},
    {"atomic_min", "I:pI", Whole, legacy<Rmw::Min>},
    {"atomic_max", "I:pI", Whole, legacy<Rmw::Max>},
    {"atomic_and", "I:pI", Whole, legacy<Rmw::And>},
    {"atomic_or", "I:pI", Whole, legacy<Rmw::Or>},
    {"atomic_xor", "I:pI", Whole, legacy<Rmw::Xor>},
    {"atomic_xchg", "G:pG", Whole, legacy<Rmw::Xchg>},
    {"atomic_cmpxchg", "I:pII", Whole, legacy_compare_exchange},

    {"atomic_fetch_add", "I:pI*", Whole, fetch<Rmw::Add>},
    {"atomic_fetch_sub", "I:pI*", Whole, fetch<Rmw::Sub>},
    {"atomic_fetch_min", "I:pI*", Whole, fetch<Rmw::Min>},
    {"atomic_fetch_max", "I:pI*", Whole, fetch<Rmw::Max>},
    {"atomic_fetch_and", "I:pI*", Whole, fetch<Rmw::And>},
    {"atomic_fetch_or", "I:pI*", Whole, fetch<Rmw::Or>},
    {"atomic_fetch_xor", "I:pI*", Whole, fetch<Rmw::Xor>},
    {"atomic_exchange", "G:pG*", Whole, fetch<Rmw::Xchg>},
    {"atomic_compare_exchange_strong", "n:ppG*", Whole, compare_exchange},
    {"atomic_compare_exchange_weak", "n:ppG*", Whole, compare_exchange},
    {"atomic_load", "G:p*", Whole, load},
    {"atomic_store", "v:pG*", Whole, [](const Call& c) { return store(c, c[1], order_at(c, 2)); }},
    {"atomic_init", "v:pG", Whole, [](const Call& c) { return store(c, c[1], Ordering::Monotonic); }},
    {"atomic_flag_test_and_set", "n:p*", Whole, test_and_set},
    {"atomic_flag_clear", "v:p*", Whole, [](const Call& c) { return store(c, c.ir.getInt32(0), order_at(c, 1)); }},

    {"mem_fence", "v:n", Whole, [](const Call& c) { return fence(c, Ordering::AcquireRelease); }},
    {"read_mem_fence", "v:n", Whole, [](const Call& c) { return fence(c, Ordering::Acquire); }},
    {"write_mem_fence", "v:n", Whole, [](const Call& c) { return fence(c, Ordering::Release); }},
    {"atomic_work_item_fence", "v:nnn", Whole, [](const Call& c) { return fence(c, order_at(c, 1)); }},
};

}  // namespace

std::span<const Builtin> atomic_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
