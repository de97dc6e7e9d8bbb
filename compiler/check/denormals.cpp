// The processor's own switch for this would flush doubles too.
#include <llvm/IR/IntrinsicInst.h>

#include <cfloat>

#include "compiler/check/steps.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler::check {
namespace {

bool is_float(const llvm::Value* value) { return value->getType()->getScalarType()->isFloatTy(); }

bool computes(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    return call->getIntrinsicID() != llvm::Intrinsic::fabs && call->getIntrinsicID() != llvm::Intrinsic::copysign;
  }
  return llvm::isa<llvm::BinaryOperator, llvm::FCmpInst, llvm::FPExtInst, llvm::FPTruncInst>(instruction);
}

llvm::Value* flushed(llvm::IRBuilderBase& builder, llvm::Value* value) {
  llvm::Value* is_tiny = builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value),
                                               llvm::ConstantFP::get(value->getType(), FLT_MIN));
  return builder.CreateSelect(is_tiny, builder.CreateCopySign(llvm::ConstantFP::getZero(value->getType()), value),
                              value);
}

}  // namespace

void flush_denormals(llvm::Function& entry) {
  llvm::SmallPtrSet<const llvm::Value*, 32> results;
  for (llvm::Instruction* instruction : instructions_of<llvm::Instruction>(entry)) {
    if (!computes(*instruction)) continue;
    llvm::IRBuilder<> builder(instruction);
    for (llvm::Use& operand : instruction->operands()) {
      if (is_float(operand) && !results.contains(operand)) operand = flushed(builder, operand);
    }
    if (!is_float(instruction)) continue;
    llvm::Value* result = flushed(builder, builder.Insert(instruction->clone()));
    results.insert(result);
    replace_and_erase(*instruction, result);
  }
}

}  // namespace teracl::compiler::check
