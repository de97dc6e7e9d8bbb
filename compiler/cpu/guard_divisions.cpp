#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/item_function.h"

namespace teracl::compiler::cpu {

void guard_divisions(llvm::Function& block) {
  for (llvm::Instruction& division : llvm::instructions(block)) {
    if (!division.isIntDivRem()) continue;
    if (llvm::isSafeToSpeculativelyExecute(&division)) continue;

    // Idle lanes divide too, and their operands may be poison.
    llvm::IRBuilder<> builder(&division);
    llvm::Value* divisor = builder.CreateFreeze(division.getOperand(1));
    llvm::Value* traps = builder.CreateIsNull(divisor);
    if (division.getOpcode() == llvm::Instruction::SDiv || division.getOpcode() == llvm::Instruction::SRem) {
      const unsigned bits = division.getType()->getScalarSizeInBits();
      division.setOperand(0, builder.CreateFreeze(division.getOperand(0)));
      llvm::Value* is_least = builder.CreateICmpEQ(
          division.getOperand(0), llvm::ConstantInt::get(division.getType(), llvm::APInt::getSignedMinValue(bits)));
      llvm::Value* negates =
          builder.CreateICmpEQ(divisor, llvm::ConstantInt::get(division.getType(), llvm::APInt::getAllOnes(bits)));
      traps = builder.CreateOr(traps, builder.CreateAnd(is_least, negates));
    }
    division.setOperand(1, builder.CreateSelect(traps, llvm::ConstantInt::get(division.getType(), 1), divisor));
  }
}

}  // namespace teracl::compiler::cpu
