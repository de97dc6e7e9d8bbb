#include "compiler/r600/legalize/flatten.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/kernel_info.h"
#include "compiler/r600/legalize/legal_ir.h"

namespace teracl::r600::legalize {
namespace {

// In slots: the most that is worth running for work-items that do not need it.
constexpr unsigned kMaxSpeculatedCost = 24;
constexpr unsigned kMaxBypassedCost = 4;  // where that spares only the else
constexpr unsigned kWideCost = 4;
constexpr unsigned kExpansionCost = 12;
constexpr unsigned kNever = kMaxSpeculatedCost + 1;

// A fetch that joins an earlier clause saves a wait for memory. Private memory and the generic space have no such gain.
unsigned cost_of_load(const llvm::LoadInst& load) {
  const unsigned space = load.getPointerAddressSpace();
  if (!load.isSimple() || space == compiler::kPrivate || space == compiler::kGeneric) return kNever;
  const unsigned dwords = llvm::divideCeil(load.getDataLayout().getTypeStoreSize(load.getType()), 4);
  return space == compiler::kLocal ? 2 * kWideCost * dwords : kWideCost * llvm::divideCeil(dwords, 4);
}

unsigned cost_of(const llvm::Instruction& instruction, Speculation speculation) {
  if (instruction.isTerminator() || llvm::isa<llvm::PHINode, llvm::BitCastInst, llvm::FreezeInst>(instruction))
    return 0;
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load != nullptr && speculation == Speculation::Loads) return cost_of_load(*load);
  if (instruction.mayReadOrWriteMemory() || instruction.mayHaveSideEffects() || instruction.getType()->isVectorTy())
    return kNever;
  if (const auto op = legal_op_of(instruction)) {
    if (*op <= LegalOp::BufferWord || *op >= LegalOp::MakeDouble) return 0;
    const bool is_wide = *op == LegalOp::MulHiU || *op == LegalOp::MulHiS || instruction.getType()->isFloatTy();
    return is_wide ? kWideCost : 1;
  }
  const llvm::Type& type = *instruction.getType();
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (instruction.isIntDivRem() || instruction.getOpcode() == llvm::Instruction::FDiv ||
      (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::sqrt)) {
    return type.getScalarSizeInBits() > 32 ? kNever : kExpansionCost;
  }
  if (type.isDoubleTy()) return kWideCost;
  return (instruction.getOpcode() == llvm::Instruction::Mul ? kWideCost : 1) * (type.isIntegerTy(64) ? 3 : 1);
}

llvm::BranchInst* conditional_branch_of(llvm::BasicBlock& block) {
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  return branch != nullptr && branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1) ? branch
                                                                                                            : nullptr;
}

class Flattener {
 public:
  Flattener(llvm::Function& function, Speculation speculation)
      : loops_(llvm::DominatorTree(function)), speculation_(speculation) {}

  // Makes one change after `head`, if it can.
  bool simplify(llvm::BasicBlock& head) {
    if (llvm::BasicBlock* next = head.getSingleSuccessor()) {
      return is_arm(head, *next) && llvm::MergeBlockIntoPredecessor(next);
    }
    llvm::BranchInst* branch = conditional_branch_of(head);
    if (branch == nullptr) return false;
    for (const unsigned side : {0U, 1U}) {
      llvm::BasicBlock& arm = *branch->getSuccessor(side);
      llvm::BasicBlock& other = *branch->getSuccessor(1 - side);
      if (!is_arm(head, arm)) continue;
      llvm::BasicBlock* join = arm.getSingleSuccessor();
      if (join != nullptr && join == other.getSingleSuccessor() && is_arm(head, other)) bypass(*branch, 1 - side);
      const bool rejoins = llvm::is_contained(llvm::successors(&arm), branch->getSuccessor(1 - side));
      if (rejoins && (join != nullptr || conditional_branch_of(arm) != nullptr)) {
        absorb(*branch, side);
        return true;
      }
    }
    for (const unsigned side : {0U, 1U}) {
      llvm::BasicBlock& arm = *branch->getSuccessor(side);
      const llvm::BasicBlock* join = arm.getSingleSuccessor();
      if (join == nullptr || loops_.isLoopHeader(join) || !is_arm(head, arm) || !costs_at_most(arm, kMaxBypassedCost))
        continue;
      bypass(*branch, side);
      return true;
    }
    return false;
  }

 private:
  [[nodiscard]] bool costs_at_most(const llvm::BasicBlock& block, unsigned limit) const {
    unsigned cost = 0;
    return llvm::all_of(block, [&](const llvm::Instruction& instruction) {
      cost += cost_of(instruction, speculation_);
      return cost <= limit;
    });
  }

  [[nodiscard]] bool is_arm(llvm::BasicBlock& head, llvm::BasicBlock& block) const {
    return block.getSinglePredecessor() == &head && loops_.getLoopFor(&block) == loops_.getLoopFor(&head) &&
           costs_at_most(block, kMaxSpeculatedCost);
  }

  static void hoist(llvm::BasicBlock& arm, llvm::BranchInst& branch) {
    llvm::FoldSingleEntryPHINodes(&arm);
    for (llvm::Instruction& instruction : arm) instruction.dropUBImplyingAttrsAndMetadata();
    branch.getParent()->splice(branch.getIterator(), &arm, arm.begin(), arm.getTerminator()->getIterator());
  }

  // The arm on `side` only goes on to a block that the branch does not reach yet.
  static void bypass(llvm::BranchInst& branch, unsigned side) {
    llvm::BasicBlock& arm = *branch.getSuccessor(side);
    llvm::BasicBlock& join = *arm.getSingleSuccessor();
    hoist(arm, branch);
    join.replacePhiUsesWith(&arm, branch.getParent());
    branch.setSuccessor(side, &join);
    arm.eraseFromParent();
  }

  // The arm on `side` goes on to the branch's other successor, and perhaps to one more block.
  static void absorb(llvm::BranchInst& branch, unsigned side) {
    llvm::BasicBlock& head = *branch.getParent();
    llvm::BasicBlock& arm = *branch.getSuccessor(side);
    llvm::BasicBlock& shared = *branch.getSuccessor(1 - side);
    hoist(arm, branch);

    llvm::IRBuilder<> builder(&branch);
    const auto choose = [&](llvm::Value* through_arm, llvm::Value* direct) {
      if (through_arm == direct || llvm::isa<llvm::UndefValue>(direct)) return through_arm;
      if (llvm::isa<llvm::UndefValue>(through_arm)) return direct;
      return builder.CreateSelect(branch.getCondition(), side == 0 ? through_arm : direct,
                                  side == 0 ? direct : through_arm);
    };
    for (llvm::PHINode& phi : shared.phis()) {
      llvm::Value* through_arm = phi.removeIncomingValue(&arm, false);
      phi.setIncomingValueForBlock(&head, choose(through_arm, phi.getIncomingValueForBlock(&head)));
    }
    if (llvm::BranchInst* inner = conditional_branch_of(arm)) {
      const bool shared_is_first = inner->getSuccessor(0) == &shared;
      inner->getSuccessor(shared_is_first ? 1 : 0)->replacePhiUsesWith(&arm, &head);
      builder.CreateCondBr(choose(inner->getCondition(), builder.getInt1(shared_is_first)), inner->getSuccessor(0),
                           inner->getSuccessor(1));
    } else {
      builder.CreateBr(&shared);
    }
    branch.eraseFromParent();
    arm.eraseFromParent();
  }

  // Blocks are only ever removed, and those that stay keep their loops.
  llvm::LoopInfo loops_;
  Speculation speculation_;
};

}  // namespace

void flatten_short_branches(llvm::Function& function, Speculation speculation) {
  for (llvm::BasicBlock& block : function) llvm::ConstantFoldTerminator(&block);
  llvm::EliminateUnreachableBlocks(function);
  Flattener flattener(function, speculation);
  llvm::SmallVector<llvm::WeakVH> blocks;
  for (llvm::BasicBlock* block : llvm::post_order(&function)) blocks.emplace_back(block);
  for (llvm::Value* block : blocks) {
    while (block != nullptr && flattener.simplify(*llvm::cast<llvm::BasicBlock>(block))) {
    }
  }
}

}  // namespace teracl::r600::legalize
