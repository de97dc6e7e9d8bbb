#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>

#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler {
namespace {

// Gives `block` an edge to `exit` that is never taken.
void add_false_exit(llvm::BasicBlock& block, llvm::BasicBlock& exit) {
  llvm::BasicBlock* rest = block.splitBasicBlock(block.getTerminator());
  block.getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(&block);
  builder.CreateCondBr(builder.getTrue(), rest, &exit);
}

// Leaves one block that returns, which every block can reach, even in an endless loop.
bool unify_exits(llvm::Function& function) {
  std::vector<llvm::Instruction*> ends;
  for (llvm::BasicBlock& block : function) {
    if (llvm::succ_empty(&block)) ends.push_back(block.getTerminator());
  }
  llvm::df_iterator_default_set<llvm::BasicBlock*> can_exit;
  const auto mark_predecessors = [&](llvm::BasicBlock* block) {
    for ([[maybe_unused]] llvm::BasicBlock* marked : llvm::inverse_depth_first_ext(block, can_exit)) continue;
  };
  for (llvm::Instruction* end : ends) mark_predecessors(end->getParent());
  if (ends.size() == 1 && llvm::isa<llvm::ReturnInst>(ends.front()) && can_exit.size() == function.size()) return false;

  const std::vector<llvm::BasicBlock*> last_first(llvm::po_begin(&function), llvm::po_end(&function));
  auto* exit = llvm::BasicBlock::Create(function.getContext(), "", &function);
  llvm::IRBuilder<>(exit).CreateRetVoid();
  for (llvm::Instruction* end : ends) {
    llvm::IRBuilder<>(end).CreateBr(exit);
    end->eraseFromParent();
  }
  for (llvm::BasicBlock* block : last_first) {
    if (can_exit.contains(block)) continue;
    add_false_exit(*block, *exit);
    mark_predecessors(block);
  }
  return true;
}

// FixIrreducible mishandles a branch whose two edges lead to one block.
bool merge_twin_edges(llvm::Function& function) {
  bool changed = false;
  for (llvm::BranchInst* branch : instructions_of<llvm::BranchInst>(function)) {
    if (branch->isConditional() && branch->getSuccessor(0) == branch->getSuccessor(1)) {
      changed |= llvm::ConstantFoldTerminator(branch->getParent());
    }
  }
  return changed;
}

}  // namespace

void normalize_flow(PassRunner& passes) {
  passes.run("remove_unreachable_blocks",
             [](llvm::Function& function) { return llvm::removeUnreachableBlocks(function); });
  if (!instructions_of<llvm::SwitchInst>(passes.function()).empty()) {
    passes.run(llvm::LowerSwitchPass());
    passes.run("remove_unreachable_blocks",
               [](llvm::Function& function) { return llvm::removeUnreachableBlocks(function); });
  }
  passes.run("merge_twin_edges", merge_twin_edges);
  passes.run("unify_exits", unify_exits);
  if (passes.function().size() == 1) return;
  passes.run(llvm::FixIrreduciblePass());
  passes.run("rejoin_loops", [&](llvm::Function&) { return rejoin_loops(passes); });
  passes.run(llvm::LoopSimplifyPass());
}

}  // namespace teracl::compiler
