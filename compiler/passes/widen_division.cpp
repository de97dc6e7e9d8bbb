// SIMD units have no integer division, so lanes divide as floating-point numbers. Where all of them share the divisor,
// its reciprocal is a scalar, which can also leave a loop.
#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

class Division {
 public:
  Division(LaneBuilder& builder, Instruction& instruction, unsigned row)
      : builder_(builder),
        opcode_(static_cast<Instruction::BinaryOps>(instruction.getOpcode())),
        is_signed_(opcode_ == Instruction::SDiv || opcode_ == Instruction::SRem),
        dividend_(builder.CreateFreeze(builder.lanes(instruction.getOperand(0), row))),
        divisor_(builder.scalar_or_lanes(instruction.getOperand(1), row)),
        mask_(builder.mask_for(instruction, row)) {}

  Value* widen() {
    const unsigned bits = dividend_->getType()->getScalarSizeInBits();
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(divisor_);
    // LLVM shifts or multiplies instead, which SIMD units can do for all but the high half of a 64-bit product.
    const bool is_easy = constant != nullptr && (bits <= 32 || constant->getValue().abs().isPowerOf2());
    if (is_easy || bits > 64) return plain();
    if (bits <= 32) return result_of(short_quotient(dividend_, divisor_, is_signed_));
    if (builder_.unit().converts_longs) return result_of(is_signed_ ? signed_long_quotient() : long_quotient());
    return constant != nullptr ? plain() : narrowed_if_small();
  }

 private:
  Value* spread(Value* value) {
    return value->getType()->isVectorTy() ? value : builder_.CreateVectorSplat(builder_.width(), value);
  }

  Value* plain() { return builder_.CreateBinOp(opcode_, dividend_, spread(divisor_)); }

  // A quotient that does not fit, as by zero, converts to poison.
  Value* result_of(Value* quotient) {
    quotient = builder_.CreateFreeze(quotient);
    if (opcode_ == Instruction::SDiv || opcode_ == Instruction::UDiv) return quotient;
    return builder_.CreateSub(dividend_, builder_.CreateMul(quotient, spread(divisor_)));
  }

  Value* to_real(Value* integer, bool is_signed) {
    llvm::Type* real = integer->getType()->getScalarSizeInBits() <= 16 ? builder_.getFloatTy() : builder_.getDoubleTy();
    return builder_.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, integer,
                               integer->getType()->getWithNewType(real));
  }

  Value* reciprocal(double numerator, Value* real) {
    return spread(builder_.CreateFDiv(llvm::ConstantFP::get(real->getType(), numerator), real));
  }

  // A ratio with more than the integers' bits truncates to the exact quotient: it is off by less than its least
  // distance from the next whole number, 1 / divisor. A reciprocal is enlarged so that it never falls short.
  Value* short_quotient(Value* dividend, Value* divisor, bool is_signed) {
    Value* a = to_real(dividend, is_signed);
    Value* b = to_real(divisor, is_signed);
    Value* ratio = b->getType()->isVectorTy()
                       ? builder_.CreateFDiv(a, b)
                       : builder_.CreateFMul(a, reciprocal(1 + (b->getType()->isFloatTy() ? 0x1p-20 : 0x1p-40), b));
    if (is_signed || builder_.unit().converts_longs) {
      return builder_.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI, ratio, dividend->getType());
    }
    // Only signed conversion is quick here, and a quotient is too large for that only if the divisor is one.
    return builder_.CreateSelect(builder_.CreateICmpEQ(divisor, llvm::ConstantInt::get(divisor->getType(), 1)),
                                 dividend, builder_.CreateFPToSI(ratio, dividend->getType()));
  }

  Value* long_quotient() { return long_quotient(dividend_, divisor_); }

  // The reciprocal falls short by more than four roundings can add. The first estimate is then at most 2^15 too small,
  // and the second at most 1.
  Value* long_quotient(Value* rest, Value* divisor) {
    Value* inverse = reciprocal(1 - 0x1p-50, to_real(divisor, false));
    divisor = spread(divisor);
    Value* quotient = llvm::Constant::getNullValue(rest->getType());
    for (int estimate = 0; estimate < 2; ++estimate) {
      Value* part = builder_.CreateFPToUI(builder_.CreateFMul(to_real(rest, false), inverse), rest->getType());
      quotient = builder_.CreateAdd(quotient, part);
      rest = builder_.CreateSub(rest, builder_.CreateMul(part, divisor));
    }
    return builder_.CreateAdd(quotient, builder_.CreateZExt(builder_.CreateICmpUGE(rest, divisor), rest->getType()));
  }

  Value* signed_long_quotient() {
    const auto magnitude = [&](Value* value) {
      return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::abs, value, builder_.getFalse());
    };
    Value* quotient = long_quotient(magnitude(dividend_), magnitude(divisor_));
    return builder_.CreateSelect(builder_.CreateIsNeg(builder_.CreateXor(dividend_, spread(divisor_))),
                                 builder_.CreateNeg(quotient), quotient);
  }

  // Most 64-bit divisions are of ids and sizes.
  Value* narrowed_if_small() {
    // An idle lane's divisor may be poison.
    Value* all_bits = builder_.CreateFreeze(builder_.CreateOr(dividend_, spread(divisor_)));
    Value* is_large = builder_.CreateIsNotNull(builder_.CreateLShr(all_bits, 31));
    const auto narrow = [&](Value* value) {
      return builder_.CreateTrunc(value, value->getType()->getWithNewBitWidth(32));
    };
    return builder_
        .branch(
            builder_.any(builder_.CreateAnd(mask_, is_large)), [&] { return Components{plain()}; },
            [&] {
              Value* quotient = short_quotient(narrow(dividend_), narrow(divisor_), true);
              return Components{result_of(builder_.CreateZExt(quotient, dividend_->getType()))};
            })
        .front();
  }

  LaneBuilder& builder_;
  Instruction::BinaryOps opcode_;
  bool is_signed_;
  Value* dividend_;
  Value* divisor_;  // A scalar where the lanes share it.
  Value* mask_;
};

}  // namespace

Components widen_division(LaneBuilder& builder, Instruction& instruction, unsigned row) {
  return {Division(builder, instruction, row).widen()};
}

}  // namespace teracl::compiler
