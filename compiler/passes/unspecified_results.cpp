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
void define_division(Instruction& division) {
  Value* const divisor = division.getOperand(1);
  Value* const one = llvm::ConstantInt::get(division.getType(), 1);
  const llvm::KnownBits known = llvm::computeKnownBits(divisor, division.getDataLayout());
  llvm::IRBuilder<> builder(&division);
  if (!known.isNonZero()) division.setOperand(1, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, divisor, one));

  const bool is_signed = division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  if (!is_signed || !known.Zero.isZero()) return;
  Value* negates = builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(division.getType()));
  division.setOperand(1, builder.CreateSelect(negates, one, division.getOperand(1)));
  if (division.getOpcode() == Instruction::SDiv) {
    replace_and_erase(division, builder.CreateSelect(negates, builder.CreateNeg(division.getOperand(0)),
                                                     builder.Insert(division.clone())));
  }
}

// The front end has already folded such operations on constants.
void replace_poison(Instruction& user) {
  for (llvm::Use& operand : user.operands()) {
    auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
    if (constant == nullptr || !(llvm::isa<llvm::PoisonValue>(constant) || constant->containsPoisonElement())) continue;
    llvm::Type* element = constant->getType()->getScalarType();
    if (!element->isIntegerTy() && !element->isFloatingPointTy()) continue;
    operand = llvm::isa<llvm::PoisonValue>(constant)
                  ? llvm::Constant::getNullValue(constant->getType())
                  : llvm::Constant::replaceUndefsWith(constant, llvm::Constant::getNullValue(element));
  }
}

bool may_be_out_of_range(const Instruction& instruction) {
  if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) return true;
  return instruction.isShift() && llvm::computeKnownBits(instruction.getOperand(1), instruction.getDataLayout())
                                      .getMaxValue()
                                      .uge(instruction.getType()->getScalarSizeInBits());
}

}  // namespace

void define_unspecified_results(llvm::Function& function) {
  for (Instruction* instruction : instructions_of<Instruction>(function)) {
    replace_poison(*instruction);
    if (instruction->isIntDivRem()) {
      define_division(*instruction);
    } else if (may_be_out_of_range(*instruction)) {
      llvm::IRBuilder<> builder(instruction);
      replace_and_erase(*instruction, builder.CreateFreeze(builder.Insert(instruction->clone())));
    }
  }
}

}  // namespace teracl::compiler
