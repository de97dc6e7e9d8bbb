// Folds what the ranges of ids decide. Merging makes much of that: of the items at t and t + 64, only one is below 64.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/r600/legalize/facts.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;
using llvm::Value;

// Null if the facts do not make it simpler.
Value* folded(Instruction& instruction, const Facts& facts) {
  const llvm::ConstantRange range = facts.range(&instruction);
  if (const llvm::APInt* only = range.getSingleElement()) return llvm::ConstantInt::get(instruction.getType(), *only);
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction)) {
    const auto wins = llvm::CmpInst::getNonStrictPredicate(extreme->getPredicate());
    for (const unsigned side : {0U, 1U}) {
      if (facts.range(extreme->getOperand(side)).icmp(wins, facts.range(extreme->getOperand(1 - side))))
        return extreme->getOperand(side);
    }
  }
  if (instruction.getOpcode() != Instruction::And) return nullptr;
  const auto* mask = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  Value* masked = instruction.getOperand(0);
  return mask != nullptr && mask->getValue().isMask() && facts.range(masked).getUnsignedMax().ule(mask->getValue())
             ? masked
             : nullptr;
}

void fold_branch(llvm::BasicBlock& block) {
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  if (branch == nullptr || !branch->isConditional()) return;
  if (const auto known = llvm::isImpliedByDomCondition(branch->getCondition(), branch, block.getDataLayout())) {
    branch->setCondition(llvm::ConstantInt::getBool(block.getContext(), *known));
  }
  llvm::ConstantFoldTerminator(&block);
}

}  // namespace

bool fold_ranges(llvm::Function& function) {
  const Facts facts(function);
  bool changed = false;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (!instruction.getType()->isIntegerTy() || instruction.use_empty()) continue;
    if (Value* simpler = folded(instruction, facts)) {
      instruction.replaceAllUsesWith(simpler);
      changed = true;
    }
  }
  return changed;
}

bool simplify_flow(llvm::Function& function) {
  const std::size_t blocks = function.size();
  // Merging blocks brings branches next to those that decide them.
  for (unsigned round = 0; round < 2 && function.size() > 1; ++round) {
    for (llvm::BasicBlock& block : function) fold_branch(block);
    llvm::EliminateUnreachableBlocks(function);
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
      llvm::MergeBlockIntoPredecessor(block);
    }
  }
  return function.size() != blocks;
}

}  // namespace teracl::r600::legalize
