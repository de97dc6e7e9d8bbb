// Sums of a value and a constant, which is how the items of one thread differ.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/r600/legalize/facts.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;
using llvm::Value;

class ConstantMover {
 public:
  ConstantMover(llvm::Function& function, llvm::DenseSet<const Value*> sums)
      : sums_(std::move(sums)), facts_(function), builder_(function.getContext()) {}

  // Null if the instruction stays.
  Value* replacement(Instruction& instruction) {
    if (!llvm::isa<llvm::BinaryOperator, llvm::ICmpInst, llvm::MinMaxIntrinsic>(instruction) ||
        !instruction.getOperand(0)->getType()->isIntegerTy(32)) {
      return nullptr;
    }
    builder_.SetInsertPoint(&instruction);
    const Offset a = split(instruction.getOperand(0));
    const Offset b = split(instruction.getOperand(1));
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
        constant != nullptr && !llvm::isa<llvm::ICmpInst>(instruction)) {
      return a.constant == 0 ? nullptr : with_constant(instruction, a, constant->getZExtValue());
    }
    if (a.constant == 0 && b.constant == 0) return nullptr;
    switch (instruction.getOpcode()) {
      case Instruction::Add: return sum(builder_.CreateAdd(a.base, b.base), a.constant + b.constant);
      case Instruction::Sub: return sum(builder_.CreateSub(a.base, b.base), a.constant - b.constant);
      case Instruction::ICmp:
        if (a.constant != b.constant || !lies_apart(a) || !lies_apart(b)) return nullptr;
        return builder_.CreateICmp(llvm::cast<llvm::ICmpInst>(instruction).getPredicate(), a.base, b.base);
      default: return nullptr;
    }
  }

 private:
  // All the bits up to the highest that it may have.
  [[nodiscard]] std::uint32_t low_bits(const Value* value) const {
    const unsigned by_range = facts_.range(value).getActiveBits();
    const unsigned by_bits = llvm::computeKnownBits(value, layout()).countMaxActiveBits();
    return llvm::maskTrailingOnes<std::uint32_t>(std::min(by_range, by_bits));
  }
  [[nodiscard]] const llvm::DataLayout& layout() const { return builder_.GetInsertBlock()->getDataLayout(); }

  // Whether the sum is positive, and its constant lies above the bits of its base.
  [[nodiscard]] bool lies_apart(const Offset& offset) const {
    return (low_bits(offset.base) & offset.constant) == 0 && static_cast<std::int32_t>(offset.constant) > 0;
  }

  Value* sum(Value* base, std::uint32_t constant) {
    if (constant == 0) return base;
    Value* result = builder_.CreateAdd(base, builder_.getInt32(constant));
    sums_.insert(result);
    return result;
  }

  [[nodiscard]] Offset split(Value* value) const { return sums_.contains(value) ? split_offset(value) : Offset{value}; }

  // A signed limit moves by the constant, if all of them are far from wrapping.
  Value* with_limit(const llvm::MinMaxIntrinsic& extreme, const Offset& a, std::uint32_t limit) {
    constexpr unsigned kSafeBits = 30;
    const auto is_small = [](std::uint32_t bits) { return llvm::isInt<kSafeBits>(static_cast<std::int32_t>(bits)); };
    if (!extreme.isSigned() || !is_small(a.constant) || !is_small(limit) ||
        facts_.range(extreme.getOperand(0)).getMinSignedBits() > kSafeBits) {
      return nullptr;
    }
    return sum(builder_.CreateBinaryIntrinsic(extreme.getIntrinsicID(), a.base, builder_.getInt32(limit - a.constant)),
               a.constant);
  }

  Value* with_constant(const Instruction& instruction, const Offset& a, std::uint32_t b) {
    switch (instruction.getOpcode()) {
      case Instruction::Call: return with_limit(llvm::cast<llvm::MinMaxIntrinsic>(instruction), a, b);
      case Instruction::Sub: return sum(a.base, a.constant - b);
      case Instruction::Add: return sum(a.base, a.constant + b);
      case Instruction::Mul: return sum(builder_.CreateMul(a.base, builder_.getInt32(b)), a.constant * b);
      case Instruction::Shl: return b < 32 ? sum(builder_.CreateShl(a.base, b), a.constant << b) : nullptr;
      default: break;
    }
    if (!lies_apart(a)) return nullptr;
    const std::uint32_t low = low_bits(a.base);
    switch (instruction.getOpcode()) {
      case Instruction::And: return sum(builder_.CreateAnd(a.base, b & low), a.constant & b);
      case Instruction::Or: return sum(builder_.CreateOr(a.base, b & low), a.constant | (b & ~low));
      case Instruction::Xor: return sum(builder_.CreateXor(a.base, b & low), a.constant ^ (b & ~low));
      case Instruction::AShr:
      case Instruction::LShr: return b < 32 ? sum(builder_.CreateLShr(a.base, b), a.constant >> b) : nullptr;
      default: return nullptr;
    }
  }

  llvm::DenseSet<const Value*> sums_;
  Facts facts_;
  llvm::IRBuilder<> builder_;
};

}  // namespace

Offset split_offset(Value* value) {
  using namespace llvm::PatternMatch;
  Value* base = nullptr;
  std::uint64_t constant = 0;
  if (!match(value, m_Add(m_Value(base), m_ConstantInt(constant)))) return {value};
  return {base, static_cast<std::uint32_t>(constant)};
}

void move_constants_outward(llvm::Function& function, llvm::DenseSet<const Value*> sums) {
  ConstantMover mover(function, std::move(sums));
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    for (Instruction& instruction : *block) {
      if (Value* moved = mover.replacement(instruction)) instruction.replaceAllUsesWith(moved);
    }
  }
}

}  // namespace teracl::r600::legalize
