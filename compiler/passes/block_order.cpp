#include "compiler/passes/block_order.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/error.h"

namespace teracl::compiler {

BlockOrder::BlockOrder(llvm::Function& function) {
  normalize(function);

  // A preorder walk of the tree of anchors, with siblings in reverse postorder.
  llvm::DenseMap<const llvm::BasicBlock*, llvm::SmallVector<llvm::BasicBlock*, 2>> later_first;
  for (llvm::BasicBlock* block : llvm::post_order(&function)) {
    if (!block->isEntryBlock()) later_first[anchor_of(block)].push_back(block);
  }
  std::vector<Entry> stack{{.block = &function.getEntryBlock()}};
  while (!stack.empty()) {
    const unsigned index = entries_.size();
    entries_.push_back(stack.back());
    stack.pop_back();
    indices_[entries_.back().block] = index;
    for (llvm::BasicBlock* child : later_first.lookup(entries_.back().block)) {
      stack.push_back({.block = child, .anchor = index});
    }
  }
  for (unsigned index = 1; index < entries_.size(); ++index) {
    entries_[index].reconverges = reconverges(entries_[index].anchor, index);
  }
}

void BlockOrder::normalize(llvm::Function& function) {
  llvm::EliminateUnreachableBlocks(function);
  for (llvm::BasicBlock& block : function) {
    if (block.getUniquePredecessor() != nullptr) llvm::FoldSingleEntryPHINodes(&block);
  }
  dominators_.recalculate(function);
  loops_.analyze(dominators_);
  for (llvm::Loop* loop : llvm::to_vector(loops_)) {
    llvm::simplifyLoop(loop, &dominators_, &loops_, nullptr, nullptr, nullptr, false);
  }
  for (llvm::Loop* loop : loops_.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm()) throw CompileError("a loop has no simple form");
    llvm::BasicBlock* latch = loop->getLoopLatch();
    if (latch->getSingleSuccessor() == nullptr) {
      llvm::SplitBlockPredecessors(loop->getHeader(), {latch}, "", &dominators_, &loops_);
    }
  }
  for (llvm::Loop* loop : loops_) llvm::formLCSSARecursively(*loop, dominators_, &loops_, nullptr);
}

llvm::BasicBlock* BlockOrder::anchor_of(const llvm::BasicBlock* block) const {
  llvm::BasicBlock* anchor = dominators_.getNode(block)->getIDom()->getBlock();
  for (const llvm::Loop* loop = loops_.getLoopFor(anchor); loop != nullptr && !loop->contains(block);
       loop = loop->getParentLoop()) {
    anchor = loop->getLoopPreheader();
  }
  return anchor;
}

bool BlockOrder::reconverges(unsigned anchor, unsigned index) const {
  if (loops_.isLoopHeader(entries_[index].block)) return false;
  for (unsigned between = anchor; between < index; ++between) {
    const llvm::BasicBlock* block = entries_[between].block;
    if (llvm::succ_empty(block)) return false;
    for (const llvm::BasicBlock* successor : llvm::successors(block)) {
      const unsigned target = index_of(successor);
      if (target <= anchor || target > index) return false;
    }
  }
  return true;
}

}  // namespace teracl::compiler
