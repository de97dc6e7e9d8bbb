#include "compiler/r600/legalize/arithmetic.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>

#include "compiler/r600/legalize/conversions.h"
#include "compiler/r600/legalize/legalize.h"
#include "compiler/r600/legalize/reals.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;

Sign signed_if(bool is_signed) { return is_signed ? Sign::Signed : Sign::Unsigned; }

// Only logic works on an i1 directly.
Vals logic(const llvm::BinaryOperator& operation, const ValueMap& values, Val (*combine)(Val, Operand)) {
  return each_word(values.get(operation.getOperand(0)), values.get(operation.getOperand(1)), combine);
}

Vals shift(const llvm::BinaryOperator& operation, const ValueMap& values) {
  const llvm::Value* number = operation.getOperand(0);
  const Val count = values.integer(operation.getOperand(1), Sign::Unsigned)[0];
  if (operation.getOpcode() == Instruction::Shl) return shift_left(values.integer(number), count);
  const Sign sign = signed_if(operation.getOpcode() == Instruction::AShr);
  return shift_right(values.integer(number, sign), count, sign);
}

Vals integer_binary(const llvm::BinaryOperator& operation, const ValueMap& values) {
  const auto operand = [&](unsigned index, std::optional<Sign> sign = std::nullopt) {
    return values.integer(operation.getOperand(index), sign);
  };
  const auto division = [&](Sign sign) { return divide(operand(0, sign), operand(1, sign), sign); };
  switch (operation.getOpcode()) {
    case Instruction::Add: return add(operand(0), operand(1));
    case Instruction::Sub: return subtract(operand(0), operand(1));
    case Instruction::Mul: return multiply(operand(0), operand(1));
    case Instruction::UDiv: return division(Sign::Unsigned).quotient;
    case Instruction::SDiv: return division(Sign::Signed).quotient;
    case Instruction::URem: return division(Sign::Unsigned).remainder;
    case Instruction::SRem: return division(Sign::Signed).remainder;
    default: return shift(operation, values);
  }
}

bool is_index(const llvm::Value& value, unsigned depth = 3) {
  return llvm::any_of(value.users(), [&](const llvm::User* user) {
    if (llvm::isa<llvm::GetElementPtrInst>(user)) return true;
    return depth != 0 && llvm::isa<llvm::BinaryOperator, llvm::CastInst>(user) && is_index(*user, depth - 1);
  });
}

// An index such as 4 * i + 1 or 1024 * y + x is written with `or`. As a sum, its constant can become a fetch's offset,
// and it is seen to rise evenly from item to item.
Vals legal_or(const llvm::BinaryOperator& operation, const ValueMap& values) {
  Vals result = logic(operation, values, operator|);
  if (llvm::cast<llvm::PossiblyDisjointInst>(operation).isDisjoint() &&
      operation.getType()->getScalarSizeInBits() >= 32 && !operation.getType()->isVectorTy() &&
      (llvm::isa<llvm::ConstantInt>(operation.getOperand(1)) || is_index(operation))) {
    result[0] = values.scalar(operation.getOperand(0)) + values.scalar(operation.getOperand(1));
  }
  return result;
}

// Of its flags, only the leave to contract is kept.
Val real_binary(const llvm::BinaryOperator& operation, const ValueMap& values) {
  llvm::FastMathFlags flags;
  flags.setAllowContract(operation.hasAllowContract());
  return values.emitter().wrap(
      values.emitter().builder().CreateBinOpFMF(operation.getOpcode(), real_operand(operation, 0, values).get(),
                                                real_operand(operation, 1, values).get(), flags));
}

Val real_division(const llvm::BinaryOperator& operation, const ValueMap& values) {
  const Val a = real_operand(operation, 0, values);
  const Val b = real_operand(operation, 1, values);
  if (a.is_double() || llvm::isa<llvm::Constant>(b.get()) || !may_approximate(operation)) return divide(a, b);
  if (legal_op_of(*b.get()) == LegalOp::Sqrt) {
    const Val square = values.emitter().wrap(llvm::cast<llvm::CallInst>(b.get())->getArgOperand(0));
    return a * values.emitter().op(LegalOp::RecipSqrt, {square});
  }
  return a * values.emitter().op(LegalOp::Recip, {b});
}

}  // namespace

Val real_operand(const Instruction& user, unsigned index, const ValueMap& values) {
  const llvm::Value* operand = user.getOperand(index);
  if (!operand->getType()->isFloatTy() && !operand->getType()->isDoubleTy()) {
    refuse(user, "it computes only with scalar float and double");
  }
  return values.scalar(operand);
}

bool may_approximate(const Instruction& operation) {
  return is_graphics_shader(*operation.getFunction()) || operation.hasApproxFunc();
}

Vals legal_binary(const llvm::BinaryOperator& operation, const ValueMap& values) {
  switch (operation.getOpcode()) {
    case Instruction::And: return logic(operation, values, operator&);
    case Instruction::Or: return legal_or(operation, values);
    case Instruction::Xor: return logic(operation, values, operator^);
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul: return {real_binary(operation, values)};
    case Instruction::FDiv: return {real_division(operation, values)};
    default: break;
  }
  if (!operation.getType()->isIntegerTy()) refuse(operation);
  return ValueMap::from_integer(*operation.getType(), integer_binary(operation, values));
}

Vals legal_compare(const llvm::CmpInst& comparison, const ValueMap& values) {
  if (comparison.getType()->isVectorTy()) refuse(comparison);
  const llvm::Value* a = comparison.getOperand(0);
  const llvm::Value* b = comparison.getOperand(1);
  if (comparison.isFPPredicate()) {
    return {compare_reals(comparison.getPredicate(), values.scalar(a), values.scalar(b))};
  }
  if (a->getType()->isPointerTy() && !comparison.isEquality()) {
    // A pointer below an array at the start of local memory must not wrap.
    return {compare(comparison.getPredicate(), values.to_memory(a->getType(), values.get(a)),
                    values.to_memory(b->getType(), values.get(b)))};
  }
  const Sign sign = signed_if(comparison.isSigned());
  return {compare(comparison.getPredicate(), values.integer(a, sign), values.integer(b, sign))};
}

Vals legal_cast(const llvm::CastInst& conversion, const ValueMap& values) {
  const llvm::Value* from = conversion.getOperand(0);
  llvm::Type* type = conversion.getType();
  const unsigned words = values.legal_types(type).size();
  const Instruction::CastOps opcode = conversion.getOpcode();
  if (opcode == Instruction::BitCast || opcode == Instruction::AddrSpaceCast) {
    return values.from_memory(type, values.to_memory(from->getType(), values.get(from)));
  }
  if (type->isVectorTy()) refuse(conversion);
  const Sign sign =
      signed_if(opcode == Instruction::SExt || opcode == Instruction::SIToFP || opcode == Instruction::FPToSI);
  switch (opcode) {
    case Instruction::Trunc: return ValueMap::from_integer(*type, values.integer(from));
    case Instruction::ZExt:
    case Instruction::SExt: return resize(values.integer(from, sign), words, sign);
    case Instruction::PtrToAddr:
    case Instruction::PtrToInt:
      return ValueMap::from_integer(*type, values.to_memory(from->getType(), values.get(from)));
    case Instruction::IntToPtr: return values.from_memory(type, values.integer(from, Sign::Unsigned));
    case Instruction::FPExt:
    case Instruction::FPTrunc: return {cast(opcode, values.scalar(from), type)};
    case Instruction::FPToSI:
    case Instruction::FPToUI: {
      // Evergreen converts to a signed word in any slot, and to an unsigned one only in slot t.
      const Sign wide_sign = type->getIntegerBitWidth() < 32 ? Sign::Signed : sign;
      return ValueMap::from_integer(*type, real_to_integer(values.scalar(from), words, wide_sign));
    }
    case Instruction::SIToFP:
    case Instruction::UIToFP: return {integer_to_real(values.integer(from, sign), sign, type)};
    default: refuse(conversion);
  }
}

Vals legal_address(const llvm::GetElementPtrInst& address, const ValueMap& values) {
  if (address.getType()->isVectorTy()) refuse(address);
  Sum sum = split_constant(values.scalar(address.getPointerOperand()));
  for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
    if (step.isStruct()) refuse(address, "its layout is not frozen");
    const auto stride = static_cast<std::uint32_t>(step.getSequentialElementStride(values.layout()));
    const Sum index = split_constant(values.integer(step.getOperand(), Sign::Signed)[0]);
    sum = {sum.variable + (index.variable * stride), sum.constant + (index.constant * stride)};
  }
  return {sum.variable + sum.constant};
}

}  // namespace teracl::r600::legalize
