#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <bit>

#include "compiler/r600/legalize/facts.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

using namespace llvm::PatternMatch;

// Each function gives the replacement of one instruction, or null.
class Former {
 public:
  Former(Emitter& emitter, const Facts& facts) : emitter_(emitter), facts_(facts) {}

  llvm::Value* replacement(llvm::Instruction& instruction) {
    if (instruction.getType()->isIntegerTy(1)) return nullptr;
    switch (instruction.getOpcode()) {
      case llvm::Instruction::Add: return short_multiply_add(instruction);
      case llvm::Instruction::Mul: return cheap_product(instruction);
      case llvm::Instruction::And: return unsigned_field(instruction);
      case llvm::Instruction::AShr: return signed_field(instruction);
      case llvm::Instruction::Or:
      case llvm::Instruction::Xor: return bit_selection(instruction);
      case llvm::Instruction::FAdd:
      case llvm::Instruction::FSub: return contraction(instruction);
      default: return nullptr;
    }
  }

 private:
  Val val(llvm::Value* value) { return emitter_.wrap(value); }
  bool is_short(llvm::Value* factor) {
    return facts_.range(factor).getActiveBits() <= 24 || unsigned_width(val(factor)) <= 24;
  }
  bool is_signed_short(llvm::Value* factor) {
    return facts_.range(factor).getMinSignedBits() <= 24 || signed_width(val(factor)) <= 24;
  }

  // The multiply-add that takes one slot, if the factors fit one.
  std::optional<LegalOp> short_form(llvm::Value* a, llvm::Value* b) {
    if (is_short(a) && is_short(b)) return LegalOp::MulAddU24;
    if (emitter_.chip().family == Family::Cayman && is_signed_short(a) && is_signed_short(b)) return LegalOp::MulAddS24;
    return std::nullopt;
  }

  llvm::Value* short_multiply_add(llvm::Instruction& sum) {
    for (const unsigned side : {0, 1}) {
      llvm::Value* a = nullptr;
      llvm::Value* b = nullptr;
      std::uint64_t count = 0;
      if (match(sum.getOperand(side), m_Shl(m_Value(a), m_ConstantInt(count))) && count < 24) {
        b = emitter_.word(1U << count).get();
      } else if (!match(sum.getOperand(side), m_Mul(m_Value(a), m_Value(b)))) {
        continue;
      }
      if (const std::optional<LegalOp> op = is_beside(sum, sum.getOperand(side)) ? short_form(a, b) : std::nullopt) {
        return emitter_.op(*op, {val(a), val(b), val(sum.getOperand(1 - side))}).get();
      }
    }
    return nullptr;
  }

  // A whole product takes all four slots on Cayman, and the only slot t on Evergreen.
  llvm::Value* cheap_product(llvm::Instruction& product) {
    Val a = val(product.getOperand(0));
    Val b = val(product.getOperand(1));
    if (a.constant()) std::swap(a, b);
    const std::optional<LegalOp> op = short_form(a.get(), b.get());
    if (op == LegalOp::MulAddU24) return emitter_.op(LegalOp::MulU24, {a, b}).get();
    if (op) return emitter_.op(*op, {a, b, 0}).get();
    const std::uint32_t factor = b.constant().value_or(0);
    if (std::has_single_bit(factor)) return (a * factor).get();
    if (std::has_single_bit(0 - factor)) return (-(a * (0 - factor))).get();
    const std::uint32_t lowest = factor & (0 - factor);
    if (std::has_single_bit(factor - lowest)) return ((a * (factor - lowest)) + (a * lowest)).get();
    if (std::has_single_bit(factor + lowest)) return ((a * (factor + lowest)) - (a * lowest)).get();
    return nullptr;
  }

  llvm::Value* unsigned_field(llvm::Instruction& masked) {
    llvm::Value* value = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t mask = 0;
    if (!match(&masked, m_And(m_Shr(m_Value(value), m_ConstantInt(offset)), m_ConstantInt(mask))) ||
        !llvm::isMask_64(mask) || offset + std::popcount(mask) >= 32) {
      return nullptr;
    }
    return emitter_.op(LegalOp::ExtractU, {val(value), static_cast<unsigned>(offset), std::popcount(mask)}).get();
  }

  llvm::Value* signed_field(llvm::Instruction& shifted) {
    llvm::Value* value = nullptr;
    std::uint64_t up = 0;
    std::uint64_t down = 0;
    if (!match(&shifted, m_AShr(m_Shl(m_Value(value), m_ConstantInt(up)), m_ConstantInt(down))) || up == 0 ||
        up > down || down >= 32) {
      return nullptr;
    }
    const auto width = static_cast<unsigned>(32 - down);
    auto offset = static_cast<unsigned>(down - up);
    llvm::Value* whole = nullptr;
    std::uint64_t skipped = 0;
    if (match(value, m_LShr(m_Value(whole), m_ConstantInt(skipped))) && skipped + offset + width <= 32) {
      value = whole;
      offset += skipped;
    }
    return emitter_.op(LegalOp::ExtractS, {val(value), offset, width}).get();
  }

  llvm::Value* bit_selection(llvm::Instruction& merged) {
    for (const unsigned side : {0, 1}) {
      llvm::Value* other = merged.getOperand(1 - side);
      std::array<llvm::Value*, 2> pair{};
      if (!match(merged.getOperand(side), m_OneUse(m_And(m_Value(pair[0]), m_Value(pair[1]))))) continue;
      for (const unsigned which : {0, 1}) {
        llvm::Value* mask = pair.at(which);
        llvm::Value* masked = pair.at(1 - which);
        llvm::Value* value = nullptr;
        if (match(other, m_c_And(m_Not(m_Specific(mask)), m_Value(value)))) {
          return emitter_.op(LegalOp::BitSelect, {val(mask), val(masked), val(value)}).get();
        }
        if (merged.getOpcode() == llvm::Instruction::Xor && match(masked, m_c_Xor(m_Specific(other), m_Value(value)))) {
          return emitter_.op(LegalOp::BitSelect, {val(mask), val(value), val(other)}).get();
        }
      }
    }
    return nullptr;
  }

  llvm::Value* contraction(llvm::Instruction& sum) {
    const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
    for (const unsigned side : {0, 1}) {
      auto* product = llvm::dyn_cast<llvm::BinaryOperator>(sum.getOperand(side));
      if (product == nullptr || product->getOpcode() != llvm::Instruction::FMul || !product->hasOneUse() ||
          !product->hasAllowContract() || !sum.hasAllowContract() || sum.getType()->isDoubleTy()) {
        continue;
      }
      const Val factor = val(product->getOperand(0));
      const Val addend = val(sum.getOperand(1 - side));
      return intrinsic(llvm::Intrinsic::fmuladd,
                       {subtracts && side == 1 ? -factor : factor, val(product->getOperand(1)),
                        subtracts && side == 0 ? -addend : addend})
          .get();
    }
    return nullptr;
  }

  // Work is not drawn back into a loop.
  static bool is_beside(const llvm::Instruction& user, const llvm::Value* operand) {
    return llvm::cast<llvm::Instruction>(operand)->getParent() == user.getParent();
  }

  Emitter& emitter_;
  const Facts& facts_;
};

}  // namespace

void form_hardware_operations(llvm::Function& function, Emitter& emitter, const Facts& facts) {
  std::vector<llvm::Instruction*> instructions;
  for (llvm::Instruction& instruction : llvm::instructions(function)) instructions.push_back(&instruction);
  Former former(emitter, facts);
  // Backwards, so that an instruction still sees its operands in their plain form.
  for (llvm::Instruction* instruction : llvm::reverse(instructions)) {
    if (instruction->use_empty()) continue;
    emitter.builder().SetInsertPoint(instruction);
    llvm::Value* better = former.replacement(*instruction);
    if (better == nullptr) continue;
    instruction->replaceAllUsesWith(better);
    instruction->eraseFromParent();
  }
}

}  // namespace teracl::r600::legalize
