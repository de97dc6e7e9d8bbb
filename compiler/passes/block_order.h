#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace teracl::compiler {

// The order in which lanes that have parted can take turns: every edge but a loop's back edge runs forward, and the
// blocks of a loop, like those that one block dominates, are contiguous.
class BlockOrder {
 public:
  struct Entry {
    llvm::BasicBlock* block = nullptr;
    // The nearest dominator that is in no loop which the block is outside of. It runs once before each time that the
    // block does, unless the block heads a loop.
    unsigned anchor = 0;
    // Every path from the anchor leads here within the same loop iteration, so both run for the same lanes.
    bool reconverges = false;
  };

  // `function` must be reducible. It is first given preheaders, dedicated exits, latches that only jump back, and phis
  // for exactly the values that leave a loop or meet at a join.
  explicit BlockOrder(llvm::Function& function);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] unsigned index_of(const llvm::BasicBlock* block) const { return indices_.at(block); }
  [[nodiscard]] const llvm::LoopInfo& loops() const { return loops_; }

 private:
  void normalize(llvm::Function& function);
  [[nodiscard]] llvm::BasicBlock* anchor_of(const llvm::BasicBlock* block) const;
  [[nodiscard]] bool reconverges(unsigned anchor, unsigned index) const;

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::vector<Entry> entries_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> indices_;
};

}  // namespace teracl::compiler
