#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

// Fetches and the arithmetic of their addresses, for one arm.
constexpr unsigned kMostMoved = 32;

class FetchHoister {
 public:
  explicit FetchHoister(llvm::BasicBlock& head) : head_(head) {
    for (const llvm::Instruction& instruction : head) head_waits_ = std::max(head_waits_, count_waits(instruction));
  }

  void take_from(llvm::BasicBlock& arm) {
    llvm::SmallSetVector<llvm::Instruction*, kMostMoved> moved;
    bool has_written = false;
    for (llvm::Instruction& instruction : arm) {
      has_written |= instruction.mayWriteToMemory();
      const bool is_plain = !instruction.mayReadOrWriteMemory() && !llvm::isa<llvm::PHINode>(instruction);
      const bool can_move = is_plain || is_cached_fetch(instruction) || (is_fetch(instruction) && !has_written);
      const unsigned waits = can_move ? count_waits(instruction) : (waits_[&instruction] = head_waits_ + 1);
      if (is_fetch(instruction) && waits <= head_waits_) moved.insert(&instruction);
    }
    for (unsigned next = 0; next < moved.size(); ++next) {
      for (llvm::Value* operand : moved[next]->operand_values()) {
        auto* input = llvm::dyn_cast<llvm::Instruction>(operand);
        if (input != nullptr && input->getParent() == &arm) moved.insert(input);
      }
      if (moved.size() > kMostMoved) return;
    }
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(arm)) {
      if (moved.contains(&instruction)) instruction.moveBefore(head_.getTerminator()->getIterator());
    }
  }

 private:
  // How many fetches must end one after another, from the start of the head, before its result is known.
  unsigned count_waits(const llvm::Instruction& instruction) {
    unsigned waits = 0;
    if (!llvm::isa<llvm::PHINode>(instruction)) {
      for (const llvm::Value* operand : instruction.operand_values()) waits = std::max(waits, waits_.lookup(operand));
    }
    return waits_[&instruction] = waits + (is_fetch(instruction) ? 1 : 0);
  }

  llvm::BasicBlock& head_;
  llvm::DenseMap<const llvm::Value*, unsigned> waits_;
  unsigned head_waits_ = 0;
};

}  // namespace

void fetch_before_branches(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (llvm::BasicBlock* arm : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    llvm::BasicBlock* head = arm->getSinglePredecessor();
    if (head != nullptr && loops.getLoopFor(head) == loops.getLoopFor(arm)) FetchHoister(*head).take_from(*arm);
  }
}

}  // namespace teracl::r600::legalize
