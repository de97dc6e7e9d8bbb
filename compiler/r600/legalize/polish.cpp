#include "compiler/r600/legalize/polish.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <unordered_map>

#include "compiler/r600/legalize/accesses.h"

namespace teracl::r600::legalize {
namespace {

bool is_pure(const llvm::Instruction& instruction) {
  return !instruction.mayReadOrWriteMemory() && !instruction.isTerminator() && !instruction.getType()->isVoidTy() &&
         !llvm::isa<llvm::PHINode, llvm::InsertElementInst>(instruction);
}

llvm::hash_code hash_of(const llvm::Instruction& instruction) {
  // A sum, so that the order of a commutative pair does not matter.
  std::size_t operands = 0;
  for (const llvm::Value* operand : instruction.operand_values()) operands += llvm::hash_value(operand);
  return llvm::hash_combine(instruction.getOpcode(), operands);
}

bool computes_the_same(const llvm::Instruction& a, const llvm::Instruction& b) {
  if (!a.isSameOperationAs(&b, llvm::Instruction::CompareUsingIntersectedAttrs)) return false;
  if (llvm::isa<llvm::BinaryOperator>(a) && a.isCommutative() && a.getOperand(0) == b.getOperand(1) &&
      a.getOperand(1) == b.getOperand(0)) {
    return true;
  }
  return llvm::equal(a.operand_values(), b.operand_values());
}

// Merging leaves many selects with an undefined arm. LLVM would search long for a proof that the other arm is not
// poison, which means nothing to the hardware.
llvm::Value* simpler(llvm::Instruction& instruction, const llvm::SimplifyQuery& query) {
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
    if (llvm::isa<llvm::UndefValue>(select->getTrueValue())) return select->getFalseValue();
    if (llvm::isa<llvm::UndefValue>(select->getFalseValue())) return select->getTrueValue();
  }
  return llvm::simplifyInstruction(&instruction, query);
}

}  // namespace

void remove_dead_code(llvm::Function& function) {
  llvm::DenseSet<const llvm::Value*> live;
  std::vector<const llvm::Instruction*> pending;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (instruction.isTerminator() || instruction.mayHaveSideEffects() || instruction.getType()->isVoidTy()) {
      live.insert(&instruction);
      pending.push_back(&instruction);
    }
  }
  while (!pending.empty()) {
    const llvm::Instruction* user = pending.back();
    pending.pop_back();
    for (const llvm::Value* operand : user->operand_values()) {
      const auto* instruction = llvm::dyn_cast<llvm::Instruction>(operand);
      if (instruction != nullptr && live.insert(instruction).second) pending.push_back(instruction);
    }
  }
  std::vector<llvm::Instruction*> dead;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (live.contains(&instruction)) continue;
    instruction.dropAllReferences();
    dead.push_back(&instruction);
  }
  for (llvm::Instruction* instruction : dead) instruction->eraseFromParent();
}

void remove_redundancy(llvm::Function& function) {
  remove_dead_code(function);
  const llvm::DominatorTree dominators(function);
  const llvm::SimplifyQuery query(function.getDataLayout(), nullptr, &dominators);
  std::unordered_map<std::size_t, llvm::SmallVector<llvm::Instruction*, 1>> seen;
  const auto earlier_equal = [&](llvm::Instruction& instruction) -> llvm::Value* {
    if (!is_pure(instruction) && !is_cached_fetch(instruction)) return nullptr;
    auto& candidates = seen[hash_of(instruction)];
    // In this order, what does not dominate one instruction dominates none after it.
    while (!candidates.empty() && !dominators.dominates(candidates.back()->getParent(), instruction.getParent())) {
      candidates.pop_back();
    }
    for (llvm::Instruction* candidate : candidates) {
      if (!computes_the_same(*candidate, instruction)) continue;
      candidate->andIRFlags(&instruction);
      return candidate;
    }
    candidates.push_back(&instruction);
    return nullptr;
  };
  for (const llvm::DomTreeNode* node : llvm::depth_first(dominators.getRootNode())) {
    for (llvm::Instruction& instruction : *node->getBlock()) {
      if (instruction.getType()->isVoidTy() || llvm::isa<llvm::InsertElementInst>(instruction)) continue;
      llvm::Value* same = simpler(instruction, query);
      if (same == nullptr || llvm::isa<llvm::PoisonValue>(same)) same = earlier_equal(instruction);
      if (same != nullptr && same != &instruction) instruction.replaceAllUsesWith(same);
    }
  }
  remove_dead_code(function);
}

void hoist_invariants(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::DomTreeNode* node : llvm::depth_first(dominators.getRootNode())) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*node->getBlock())) {
      if (!is_pure(instruction) || llvm::isa<llvm::ExtractElementInst>(instruction)) continue;
      for (const llvm::Loop* loop = loops.getLoopFor(node->getBlock());
           loop != nullptr && loop->getLoopPreheader() != nullptr && loop->hasLoopInvariantOperands(&instruction);
           loop = loop->getParentLoop()) {
        instruction.moveBefore(loop->getLoopPreheader()->getTerminator()->getIterator());
      }
    }
  }
}

}  // namespace teracl::r600::legalize
