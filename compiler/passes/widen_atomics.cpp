#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/kernel_info.h"
#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {
namespace {

using llvm::AtomicRMWInst;
using llvm::Value;

// The operand that changes nothing, for an operation whose operands can be combined beforehand.
std::optional<llvm::APInt> identity_of(const AtomicRMWInst& atomic) {
  const unsigned bits = atomic.getType()->getScalarSizeInBits();
  switch (atomic.getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:
    case AtomicRMWInst::Or:
    case AtomicRMWInst::Xor:
    case AtomicRMWInst::UMax: return llvm::APInt::getZero(bits);
    case AtomicRMWInst::And:
    case AtomicRMWInst::UMin: return llvm::APInt::getAllOnes(bits);
    case AtomicRMWInst::Max: return llvm::APInt::getSignedMinValue(bits);
    case AtomicRMWInst::Min: return llvm::APInt::getSignedMaxValue(bits);
    default: return std::nullopt;
  }
}

// Lanes that update one word do so once, and each gets what it would have seen had they gone in order.
Components update_together(LaneBuilder& builder, AtomicRMWInst& atomic, const llvm::APInt& identity, unsigned row) {
  const unsigned width = builder.width();
  const AtomicRMWInst::BinOp operation = atomic.getOperation();
  const AtomicRMWInst::BinOp combining = operation == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation;
  Value* nothing = llvm::ConstantInt::get(builder.lanes_of(atomic.getType()), identity);
  const auto moved_up = [&](Value* lanes, unsigned distance) {
    return builder.CreateShuffleVector(nothing, lanes, llvm::createSequentialMask(width - distance, width, 0));
  };
  Value* running =
      builder.CreateSelect(builder.mask_for(atomic, row), builder.lanes(atomic.getValOperand(), row), nothing);
  for (unsigned distance = 1; distance < width; distance *= 2) {
    running = llvm::buildAtomicRMWValue(combining, builder, running, moved_up(running, distance));
  }
  Value* old = builder.CreateAtomicRMW(operation, builder.lane_zero(atomic.getPointerOperand(), row),
                                       builder.CreateExtractElement(running, width - 1), atomic.getAlign(),
                                       atomic.getOrdering(), atomic.getSyncScopeID());
  return {llvm::buildAtomicRMWValue(operation, builder, builder.CreateVectorSplat(width, old), moved_up(running, 1))};
}

// Where only this thread reaches the memory, an update is cheap enough for idle lanes to make one in the spare memory,
// which saves a loop whose length no processor can predict.
Components update_in_turn(LaneBuilder& builder, AtomicRMWInst& atomic, unsigned row) {
  Value* spare = builder.CreateAddrSpaceCast(builder.spare_address(), atomic.getPointerOperand()->getType());
  Value* pointers = builder.CreateSelect(builder.mask_for(atomic, row), builder.lanes(atomic.getPointerOperand(), row),
                                         builder.CreateVectorSplat(builder.width(), spare));
  Value* results = llvm::PoisonValue::get(builder.lanes_of(atomic.getType()));
  for (unsigned lane = 0; lane < builder.width(); ++lane) {
    Value* old = builder.insert_copy(atomic, [&](Value* operand) {
      return operand == atomic.getPointerOperand() ? builder.CreateExtractElement(pointers, lane)
                                                   : builder.extract_lane(operand, row, builder.getInt32(lane));
    });
    if (!atomic.use_empty()) results = builder.CreateInsertElement(results, old, lane);
  }
  return {results};
}

}  // namespace

bool is_private_to_thread(const AtomicRMWInst& atomic) {
  return atomic.getPointerAddressSpace() == kLocal || atomic.getSyncScopeID() == llvm::SyncScope::SingleThread;
}

Components widen_atomic(LaneBuilder& builder, llvm::Instruction& instruction, unsigned row) {
  auto* atomic = llvm::dyn_cast<AtomicRMWInst>(&instruction);
  if (atomic == nullptr) return builder.for_each_lane(instruction, row);
  const Shape address = builder.shape_of(atomic->getPointerOperand());
  if (const std::optional<llvm::APInt> identity = identity_of(*atomic); identity && address.same_in_lanes()) {
    const auto update = [&] { return update_together(builder, *atomic, *identity, row); };
    if (!builder.may_be_idle(*atomic)) return update();
    return builder.branch(builder.any(builder.mask_for(*atomic, row)), update, [&] {
      return Components{llvm::Constant::getNullValue(builder.lanes_of(atomic->getType()))};
    });
  }
  if (is_private_to_thread(*atomic) && address.varying) return update_in_turn(builder, *atomic, row);
  return builder.for_each_lane(instruction, row);
}

}  // namespace teracl::compiler
