#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

// A freeze would not do: LLVM takes it that a division which runs gives no poison, and moves the freeze to its
// operands.
bool define_division(Instruction& division) {
  Value* const divisor = division.getOperand(1);
  Value* const one = llvm::ConstantInt::get(division.getType(), 1);
  const llvm::KnownBits known = llvm::computeKnownBits(divisor, division.getDataLayout());
  llvm::IRBuilder<> builder(&division);
  if (!known.isNonZero()) division.setOperand(1, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, divisor, one));

  const bool is_signed = division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  if (!is_signed || !known.Zero.isZero()) return !known.isNonZero();
  Value* negates = builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(division.getType()));
  division.setOperand(1, builder.CreateSelect(negates, one, division.getOperand(1)));
  if (division.getOpcode() == Instruction::SDiv) {
    replace_and_erase(division, builder.CreateSelect(negates, builder.CreateNeg(division.getOperand(0)),
                                                     builder.Insert(division.clone())));
  }
  return true;
}

bool may_be_out_of_range(const Instruction& instruction) {
  if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) return true;
  return instruction.isShift() && llvm::computeKnownBits(instruction.getOperand(1), instruction.getDataLayout())
                                      .getMaxValue()
                                      .uge(instruction.getType()->getScalarSizeInBits());
}

}  // namespace

bool define_unspecified_results(llvm::Function& function) {
  bool changed = false;
  for (Instruction* instruction : instructions_of<Instruction>(function)) {
    if (instruction->isIntDivRem()) {
      changed |= define_division(*instruction);
    } else if (may_be_out_of_range(*instruction)) {
      llvm::IRBuilder<> builder(instruction);
      replace_and_erase(*instruction, builder.CreateFreeze(builder.Insert(instruction->clone())));
      changed = true;
    }
  }
  return changed;
}

}  // namespace teracl::compiler
