// Rewrites of correct code that LLVM's code generator would get wrong.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/cpu/host.h"
#include "compiler/cpu/item_function.h"

namespace teracl::compiler::cpu {
namespace {

// LLVM 22 compares the sources of two exact truncations instead, even once its types are settled, and then fails.
void forget_exact_truncations(llvm::Function& group) {
  for (llvm::Instruction& instruction : llvm::instructions(group)) {
    if (llvm::isa<llvm::TruncInst>(instruction) && instruction.getType()->isVectorTy())
      instruction.dropPoisonGeneratingFlags();
  }
}

// Without AVX, LLVM 22 joins a load, rint and a conversion into a CVTPS2DQ that faults unless the address is aligned.
void keep_loads_out_of_rounding(llvm::Function& group) {
  for (llvm::Instruction& instruction : llvm::instructions(group)) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::rint) continue;
    if (!call->getType()->isVectorTy() || !call->getType()->getScalarType()->isFloatTy()) continue;
    call->setArgOperand(0, llvm::IRBuilder<>(call).CreateArithmeticFence(call->getArgOperand(0), call->getType()));
  }
}

}  // namespace

void avoid_llvm_faults(llvm::Function& group) {
  forget_exact_truncations(group);
  if (host().width <= 4) keep_loads_out_of_rounding(group);
}

}  // namespace teracl::compiler::cpu
