#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using BinaryOp = llvm::Instruction::BinaryOps;
using Predicate = llvm::CmpInst::Predicate;
using llvm::Value;

Value* with_wrap_flags(Translation& t, const Instruction& in, Value* result) {
  auto* operation = llvm::cast<llvm::Instruction>(result);
  if (llvm::isa<llvm::OverflowingBinaryOperator>(operation)) {
    operation->setHasNoSignedWrap(t.decoration(in.result, spv::DecorationNoSignedWrap) != nullptr);
    operation->setHasNoUnsignedWrap(t.decoration(in.result, spv::DecorationNoUnsignedWrap) != nullptr);
  }
  return result;
}

Value* with_math_flags(Translation& t, const Instruction& in, Value* result) {
  llvm::FastMathFlags flags;
  if (const Instruction* decoration = t.decoration(in.result, spv::DecorationFPFastMathMode)) {
    const std::uint32_t mode = (*decoration)[2];
    flags.setNoNaNs((mode & spv::FPFastMathModeNotNaNMask) != 0);
    flags.setNoInfs((mode & spv::FPFastMathModeNotInfMask) != 0);
    flags.setNoSignedZeros((mode & spv::FPFastMathModeNSZMask) != 0);
    flags.setAllowReciprocal((mode & spv::FPFastMathModeAllowRecipMask) != 0);
    flags.setAllowContract((mode & spv::FPFastMathModeAllowContractFastINTELMask) != 0);
    flags.setAllowReassoc((mode & spv::FPFastMathModeAllowReassocINTELMask) != 0);
    if ((mode & spv::FPFastMathModeFastMask) != 0) flags.setFast();
  }
  auto* operation = llvm::cast<llvm::Instruction>(result);
  const unsigned opcode = operation->getOpcode();
  if (t.may_contract && (opcode == BinaryOp::FAdd || opcode == BinaryOp::FSub || opcode == BinaryOp::FMul)) {
    flags.setAllowContract();
  }
  if (t.decoration(in.result, spv::DecorationNoContraction) != nullptr) flags.setAllowContract(false);
  operation->setFastMathFlags(flags);
  return result;
}

Value* integer_binary(Translation& t, const Instruction& in, BinaryOp op) {
  Value* left = t.integers(in[0]);
  return with_wrap_flags(t, in, t.builder.CreateBinOp(op, left, t.value(in[1], left->getType())));
}

Value* shift(Translation& t, const Instruction& in, BinaryOp op) {
  Value* base = t.integers(in[0]);
  return with_wrap_flags(t, in, t.builder.CreateBinOp(op, base, t.resize(t.value(in[1]), base->getType())));
}

Value* float_binary(Translation& t, const Instruction& in, BinaryOp op) {
  Value* left = t.floats(in[0]);
  return with_math_flags(t, in, t.builder.CreateBinOp(op, left, t.value(in[1], left->getType())));
}

Value* compare(Translation& t, const Instruction& in, Predicate predicate) {
  const bool is_float = llvm::CmpInst::isFPPredicate(predicate);
  Value* left = is_float ? t.floats(in[0]) : t.integers(in[0]);
  Value* result = t.builder.CreateCmp(predicate, left, t.value(in[1], left->getType()));
  return is_float ? with_math_flags(t, in, result) : result;
}

// The remainder that takes the sign of the divisor.
Value* signed_modulo(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  Value* remainder = integer_binary(t, in, BinaryOp::SRem);
  Value* divisor = t.value(in[1]);
  Value* signs_differ = b.CreateIsNeg(b.CreateXor(remainder, divisor));
  Value* needs_divisor = b.CreateAnd(signs_differ, b.CreateIsNotNull(remainder));
  return b.CreateSelect(needs_divisor, b.CreateAdd(remainder, divisor), remainder);
}

Value* float_modulo(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  Value* remainder = float_binary(t, in, BinaryOp::FRem);
  Value* divisor = t.value(in[1]);
  Value* signed_as_divisor = b.CreateCopySign(remainder, divisor);
  return b.CreateSelect(b.CreateFCmpONE(remainder, signed_as_divisor), b.CreateFAdd(remainder, divisor),
                        signed_as_divisor);
}

Value* vector_times_scalar(Translation& t, const Instruction& in) {
  Value* vector = t.floats(in[0]);
  Value* scalar = t.value(in[1], vector->getType()->getScalarType());
  return with_math_flags(t, in, t.builder.CreateFMul(vector, t.splat_like(scalar, vector->getType())));
}

Value* float_dot(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  Value* left = t.floats(in[0]);
  Value* right = t.value(in[1], left->getType());
  t.require(left->getType()->isVectorTy(), "its operands are not vectors");
  Value* sum = nullptr;
  for (std::uint64_t lane = 0; lane < lanes_of(left->getType()); ++lane) {
    Value* x = b.CreateExtractElement(left, lane);
    Value* y = b.CreateExtractElement(right, lane);
    sum =
        sum == nullptr ? b.CreateFMul(x, y) : b.CreateIntrinsic(llvm::Intrinsic::fmuladd, {x->getType()}, {x, y, sum});
  }
  return sum;
}

Value* integer_dot(Translation& t, const Instruction& in, Sign left_sign, Sign right_sign, bool accumulates) {
  auto& b = t.builder;
  llvm::Type* type = t.type(in.type);
  Value* left = t.integers(in[0]);
  Value* right = t.value(in[1], left->getType());
  if (left->getType()->isIntegerTy(32)) {  // Four packed bytes.
    left = b.CreateBitCast(left, llvm::FixedVectorType::get(b.getInt8Ty(), 4));
    right = b.CreateBitCast(right, left->getType());
  }
  t.require(left->getType()->isVectorTy() && type->isIntegerTy(), "it needs vectors and gives an integer");
  Value* sum = llvm::Constant::getNullValue(type);
  for (std::uint64_t lane = 0; lane < lanes_of(left->getType()); ++lane) {
    Value* x = t.resize(b.CreateExtractElement(left, lane), type, left_sign == Sign::Signed);
    Value* y = t.resize(b.CreateExtractElement(right, lane), type, right_sign == Sign::Signed);
    sum = b.CreateAdd(sum, b.CreateMul(x, y));
  }
  if (!accumulates) return sum;
  const auto add = left_sign == Sign::Signed ? llvm::Intrinsic::sadd_sat : llvm::Intrinsic::uadd_sat;
  return b.CreateBinaryIntrinsic(add, sum, t.value(in[2], type));
}

// OpIAddCarry, OpISubBorrow and the two extended multiplications, which give a low and a high part.
Value* extended(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  Value* x = t.integers(in[0]);
  llvm::Type* part = x->getType();
  Value* y = t.value(in[1], part);
  auto* pair = llvm::dyn_cast<llvm::StructType>(t.type(in.type));
  t.require(pair != nullptr && pair->elements() == llvm::ArrayRef{part, part}, "its result is not a pair");
  Value* low = nullptr;
  Value* high = nullptr;
  if (in.op == spv::OpIAddCarry) {
    low = b.CreateAdd(x, y);
    high = b.CreateZExt(b.CreateICmpULT(low, x), part);
  } else if (in.op == spv::OpISubBorrow) {
    low = b.CreateSub(x, y);
    high = b.CreateZExt(b.CreateICmpULT(x, y), part);
  } else {
    const Sign sign = in.op == spv::OpSMulExtended ? Sign::Signed : Sign::Unsigned;
    low = b.CreateMul(x, y);
    high = call_builtin(t, "mul_hi", part, {{x, sign}, {y, sign}});
  }
  return b.CreateInsertValue(b.CreateInsertValue(llvm::PoisonValue::get(pair), low, 0), high, 1);
}

// The shifts below are poison only for an empty field, which the last select of each function takes care of.
struct BitField {
  Value* offset;
  Value* count;
  Value* unused_bits;
};

BitField bit_field(Translation& t, llvm::Type* type, Id offset, Id count) {
  const auto widen = [&](Id id) { return t.splat_like(t.resize(t.integer(id), type->getScalarType()), type); };
  BitField field{widen(offset), widen(count), nullptr};
  field.unused_bits = t.builder.CreateSub(llvm::ConstantInt::get(type, type->getScalarSizeInBits()), field.count);
  return field;
}

Value* insert_bit_field(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  Value* base = t.integers(in[0]);
  llvm::Type* type = base->getType();
  const BitField field = bit_field(t, type, in[2], in[3]);
  Value* mask = b.CreateShl(b.CreateLShr(llvm::Constant::getAllOnesValue(type), field.unused_bits), field.offset);
  Value* inserted = b.CreateAnd(b.CreateShl(t.value(in[1], type), field.offset), mask);
  return b.CreateSelect(b.CreateIsNull(field.count), base, b.CreateOr(b.CreateAnd(base, b.CreateNot(mask)), inserted));
}

Value* extract_bit_field(Translation& t, const Instruction& in, BinaryOp shift_right) {
  auto& b = t.builder;
  Value* base = t.integers(in[0]);
  const BitField field = bit_field(t, base->getType(), in[1], in[2]);
  Value* at_top = b.CreateShl(base, b.CreateSub(field.unused_bits, field.offset));
  return b.CreateSelect(b.CreateIsNull(field.count), llvm::Constant::getNullValue(base->getType()),
                        b.CreateBinOp(shift_right, at_top, field.unused_bits));
}

// Works on the bits, so that the answer holds where arithmetic flushes denormals or assumes finite numbers.
Value* classify(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  Value* number = t.floats(in[0]);
  llvm::Type* scalar = number->getType()->getScalarType();
  const unsigned width = scalar->getScalarSizeInBits();
  llvm::Type* type = number->getType()->getWithNewType(b.getIntNTy(width));
  const auto bits_of = [&](const llvm::APFloat& value) { return llvm::ConstantInt::get(type, value.bitcastToAPInt()); };
  Value* bits = b.CreateBitCast(number, type);
  if (in.op == spv::OpSignBitSet) return b.CreateIsNeg(bits);
  Value* magnitude = b.CreateAnd(bits, llvm::ConstantInt::get(type, llvm::APInt::getSignedMaxValue(width)));
  Value* infinity = bits_of(llvm::APFloat::getInf(scalar->getFltSemantics()));
  if (in.op == spv::OpIsNan) return b.CreateICmpUGT(magnitude, infinity);
  if (in.op == spv::OpIsInf) return b.CreateICmpEQ(magnitude, infinity);
  Value* is_finite = b.CreateICmpULT(magnitude, infinity);
  if (in.op == spv::OpIsFinite) return is_finite;
  Value* smallest = bits_of(llvm::APFloat::getSmallestNormalized(scalar->getFltSemantics()));
  return b.CreateAnd(is_finite, b.CreateICmpUGE(magnitude, smallest));
}

// Clang also applies OpAny and OpAll to integers, and means OpenCL C's test of their sign bits.
Value* reduce_truth(Translation& t, const Instruction& in, BinaryOp op) {
  Value* truths = t.integers(in[0]);
  if (!truths->getType()->isIntOrIntVectorTy(1)) truths = t.builder.CreateIsNeg(truths);
  if (!truths->getType()->isVectorTy()) return truths;
  Value* result = t.builder.CreateExtractElement(truths, std::uint64_t{0});
  for (std::uint64_t lane = 1; lane < lanes_of(truths->getType()); ++lane) {
    result = t.builder.CreateBinOp(op, result, t.builder.CreateExtractElement(truths, lane));
  }
  return result;
}

Value* select(Translation& t, const Instruction& in) {
  llvm::Type* type = t.data_type(in.type);
  Value* condition = t.value(in[0]);
  Value* if_true = t.value(in[1], type);
  Value* if_false = t.value(in[2], type);
  const char* fault = llvm::SelectInst::areInvalidOperands(condition, if_true, if_false);
  if (fault != nullptr) t.invalid(fault);
  return t.builder.CreateSelect(condition, if_true, if_false);
}

Value* translate_comparison(Translation& t, const Instruction& in) {
  switch (in.op) {
    case spv::OpLogicalEqual:
    case spv::OpIEqual: return compare(t, in, Predicate::ICMP_EQ);
    case spv::OpLogicalNotEqual:
    case spv::OpINotEqual: return compare(t, in, Predicate::ICMP_NE);
    case spv::OpUGreaterThan: return compare(t, in, Predicate::ICMP_UGT);
    case spv::OpSGreaterThan: return compare(t, in, Predicate::ICMP_SGT);
    case spv::OpUGreaterThanEqual: return compare(t, in, Predicate::ICMP_UGE);
    case spv::OpSGreaterThanEqual: return compare(t, in, Predicate::ICMP_SGE);
    case spv::OpULessThan: return compare(t, in, Predicate::ICMP_ULT);
    case spv::OpSLessThan: return compare(t, in, Predicate::ICMP_SLT);
    case spv::OpULessThanEqual: return compare(t, in, Predicate::ICMP_ULE);
    case spv::OpSLessThanEqual: return compare(t, in, Predicate::ICMP_SLE);
    case spv::OpFOrdEqual: return compare(t, in, Predicate::FCMP_OEQ);
    case spv::OpFUnordEqual: return compare(t, in, Predicate::FCMP_UEQ);
    case spv::OpLessOrGreater:
    case spv::OpFOrdNotEqual: return compare(t, in, Predicate::FCMP_ONE);
    case spv::OpFUnordNotEqual: return compare(t, in, Predicate::FCMP_UNE);
    case spv::OpFOrdLessThan: return compare(t, in, Predicate::FCMP_OLT);
    case spv::OpFUnordLessThan: return compare(t, in, Predicate::FCMP_ULT);
    case spv::OpFOrdGreaterThan: return compare(t, in, Predicate::FCMP_OGT);
    case spv::OpFUnordGreaterThan: return compare(t, in, Predicate::FCMP_UGT);
    case spv::OpFOrdLessThanEqual: return compare(t, in, Predicate::FCMP_OLE);
    case spv::OpFUnordLessThanEqual: return compare(t, in, Predicate::FCMP_ULE);
    case spv::OpFOrdGreaterThanEqual: return compare(t, in, Predicate::FCMP_OGE);
    case spv::OpFUnordGreaterThanEqual: return compare(t, in, Predicate::FCMP_UGE);
    case spv::OpOrdered: return compare(t, in, Predicate::FCMP_ORD);
    case spv::OpUnordered: return compare(t, in, Predicate::FCMP_UNO);
    case spv::OpIsNan:
    case spv::OpIsInf:
    case spv::OpIsFinite:
    case spv::OpIsNormal:
    case spv::OpSignBitSet: return classify(t, in);
    case spv::OpAny: return reduce_truth(t, in, BinaryOp::Or);
    case spv::OpAll: return reduce_truth(t, in, BinaryOp::And);
    case spv::OpSelect: return select(t, in);
    default: return nullptr;
  }
}

}  // namespace

llvm::Value* translate_arithmetic(Translation& t, const Instruction& in) {
  auto& b = t.builder;
  switch (in.op) {
    case spv::OpSNegate: return with_wrap_flags(t, in, b.CreateNeg(t.integers(in[0])));
    case spv::OpIAdd: return integer_binary(t, in, BinaryOp::Add);
    case spv::OpISub: return integer_binary(t, in, BinaryOp::Sub);
    case spv::OpIMul: return integer_binary(t, in, BinaryOp::Mul);
    case spv::OpUDiv: return integer_binary(t, in, BinaryOp::UDiv);
    case spv::OpSDiv: return integer_binary(t, in, BinaryOp::SDiv);
    case spv::OpUMod: return integer_binary(t, in, BinaryOp::URem);
    case spv::OpSRem: return integer_binary(t, in, BinaryOp::SRem);
    case spv::OpSMod: return signed_modulo(t, in);
    case spv::OpIAddCarry:
    case spv::OpISubBorrow:
    case spv::OpUMulExtended:
    case spv::OpSMulExtended: return extended(t, in);
    case spv::OpSDot: return integer_dot(t, in, Sign::Signed, Sign::Signed, false);
    case spv::OpUDot: return integer_dot(t, in, Sign::Unsigned, Sign::Unsigned, false);
    case spv::OpSUDot: return integer_dot(t, in, Sign::Signed, Sign::Unsigned, false);
    case spv::OpSDotAccSat: return integer_dot(t, in, Sign::Signed, Sign::Signed, true);
    case spv::OpUDotAccSat: return integer_dot(t, in, Sign::Unsigned, Sign::Unsigned, true);
    case spv::OpSUDotAccSat: return integer_dot(t, in, Sign::Signed, Sign::Unsigned, true);

    case spv::OpFNegate: return with_math_flags(t, in, b.CreateFNeg(t.floats(in[0])));
    case spv::OpFAdd: return float_binary(t, in, BinaryOp::FAdd);
    case spv::OpFSub: return float_binary(t, in, BinaryOp::FSub);
    case spv::OpFMul: return float_binary(t, in, BinaryOp::FMul);
    case spv::OpFDiv: return float_binary(t, in, BinaryOp::FDiv);
    case spv::OpFRem: return float_binary(t, in, BinaryOp::FRem);
    case spv::OpFMod: return float_modulo(t, in);
    case spv::OpVectorTimesScalar: return vector_times_scalar(t, in);
    case spv::OpDot: return float_dot(t, in);

    case spv::OpShiftLeftLogical: return shift(t, in, BinaryOp::Shl);
    case spv::OpShiftRightLogical: return shift(t, in, BinaryOp::LShr);
    case spv::OpShiftRightArithmetic: return shift(t, in, BinaryOp::AShr);
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return integer_binary(t, in, BinaryOp::Or);
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return integer_binary(t, in, BinaryOp::And);
    case spv::OpBitwiseXor: return integer_binary(t, in, BinaryOp::Xor);
    case spv::OpLogicalNot:
    case spv::OpNot: return b.CreateNot(t.integers(in[0]));
    case spv::OpBitFieldInsert: return insert_bit_field(t, in);
    case spv::OpBitFieldSExtract: return extract_bit_field(t, in, BinaryOp::AShr);
    case spv::OpBitFieldUExtract: return extract_bit_field(t, in, BinaryOp::LShr);
    case spv::OpBitReverse: return b.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, t.integers(in[0]));
    case spv::OpBitCount:
      return t.resize(b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, t.integers(in[0])), t.type(in.type));
    default: return translate_comparison(t, in);
  }
}

}  // namespace teracl::compiler::spirv
