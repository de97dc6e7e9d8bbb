#include "compiler/check/definedness.h"

#include "compiler/check/hooks.h"

namespace teracl::compiler::check {
namespace {

using llvm::Instruction;
using llvm::Value;

bool is_clean(const Value* shadow) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(shadow);
  return constant != nullptr && constant->isNullValue();
}

Value* either(llvm::IRBuilderBase& builder, Value* one, Value* other) {
  return is_clean(one) ? other : is_clean(other) ? one : builder.CreateOr(one, other);
}

bool has_shadow(const llvm::Type* type) {
  return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy() || type->isPointerTy();
}

}  // namespace

llvm::Type* Definedness::shadow_type(llvm::Type* type) const {
  if (!has_shadow(type)) return llvm::Type::getInt1Ty(type->getContext());
  return type->getWithNewType(
      llvm::Type::getIntNTy(type->getContext(), layout_.getTypeSizeInBits(type->getScalarType())));
}

Value* Definedness::shadow_of(Value* value) const {
  Value* known = shadows_.lookup(value);
  return known != nullptr ? known : llvm::Constant::getNullValue(shadow_type(value->getType()));
}

void Definedness::visit(Instruction& instruction) {
  if (!has_shadow(instruction.getType())) return;
  llvm::IRBuilder<> builder(&instruction);
  llvm::Type* type = shadow_type(instruction.getType());
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    phis_.push_back(phi);
    set(instruction, builder.CreatePHI(type, phi->getNumIncomingValues()));
  } else if (is_call_of(instruction, kUndefined)) {
    set(instruction, llvm::Constant::getAllOnesValue(type));
  } else if (!llvm::all_of(instruction.operands(), [&](Value* operand) { return is_clean(shadow_of(operand)); })) {
    set(instruction, propagate(builder, instruction));
  }
}

void Definedness::complete_phis() {
  for (llvm::PHINode* phi : phis_) {
    auto* shadow = llvm::cast<llvm::PHINode>(shadow_of(phi));
    for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
      shadow->addIncoming(shadow_of(value), block);
    }
  }
}

Value* Definedness::spoiled_by(llvm::IRBuilderBase& builder, Value* operand, llvm::Type* type) const {
  Value* shadow = shadow_of(operand);
  if (is_clean(shadow)) return llvm::Constant::getNullValue(type);
  const bool is_lane_by_lane = shadow->getType()->getWithNewBitWidth(1) == type->getWithNewBitWidth(1);
  return builder.CreateSelect(is_lane_by_lane ? builder.CreateIsNotNull(shadow) : any_bit(builder, shadow),
                              llvm::Constant::getAllOnesValue(type), llvm::Constant::getNullValue(type));
}

// A defined bit that decides the result alone hides the other operand's.
Value* Definedness::through_mask(llvm::IRBuilderBase& builder, Instruction& mask) const {
  const auto lets_through = [&](Value* operand) {
    Value* undecided = mask.getOpcode() == Instruction::And ? operand : builder.CreateNot(operand);
    return either(builder, undecided, shadow_of(operand));
  };
  Value* left = mask.getOperand(0);
  Value* right = mask.getOperand(1);
  return either(builder, builder.CreateAnd(lets_through(right), shadow_of(left)),
                builder.CreateAnd(lets_through(left), shadow_of(right)));
}

Value* Definedness::propagate(llvm::IRBuilderBase& builder, Instruction& instruction) const {
  llvm::Type* type = shadow_type(instruction.getType());
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto shadow = [&](unsigned index) { return shadow_of(operand(index)); };
  const auto steered_by = [&](unsigned index, Value* moved) {
    return either(builder, moved, spoiled_by(builder, operand(index), type));
  };
  switch (instruction.getOpcode()) {
    case Instruction::Freeze:
    case Instruction::BitCast: return builder.CreateBitCast(shadow(0), type);
    case Instruction::Trunc:
    case Instruction::ZExt: return builder.CreateZExtOrTrunc(shadow(0), type);
    case Instruction::SExt: return builder.CreateSExt(shadow(0), type);
    case Instruction::And:
    case Instruction::Or: return through_mask(builder, instruction);
    case Instruction::Xor: return either(builder, shadow(0), shadow(1));
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr:
      return steered_by(
          1, builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(instruction).getOpcode(), shadow(0), operand(1)));
    case Instruction::Select: return steered_by(0, builder.CreateSelect(operand(0), shadow(1), shadow(2)));
    case Instruction::ExtractElement: return steered_by(1, builder.CreateExtractElement(shadow(0), operand(1)));
    case Instruction::InsertElement:
      return steered_by(2, builder.CreateInsertElement(shadow(0), shadow(1), operand(2)));
    case Instruction::ShuffleVector:
      return builder.CreateShuffleVector(shadow(0), shadow(1),
                                         llvm::cast<llvm::ShuffleVectorInst>(instruction).getShuffleMask());
    default: break;
  }
  Value* result = llvm::Constant::getNullValue(type);
  for (unsigned index = 0; index < instruction.getNumOperands(); ++index) result = steered_by(index, result);
  return result;
}

}  // namespace teracl::compiler::check
