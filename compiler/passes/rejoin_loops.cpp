// An optimiser that merges one of a loop's back edges with the code before the loop leaves two nested loops. Items then
// meet at a barrier from different iterations of each, which items in lock step cannot do.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler {
namespace {

using llvm::BasicBlock;

// Whether the loop's header does nothing but lead into another loop, which has a barrier.
bool only_wraps_barrier_loop(const llvm::Loop& outer, const llvm::LoopInfo& loops) {
  const BasicBlock* next = outer.getHeader()->getSingleSuccessor();
  if (next == nullptr || next == outer.getHeader() || !loops.isLoopHeader(next) || has_barrier(outer.getHeader())) {
    return false;
  }
  const llvm::Loop* inner = loops.getLoopFor(next);
  llvm::SmallVector<BasicBlock*> exiting;
  outer.getExitingBlocks(exiting);
  return llvm::any_of(inner->blocks(), has_barrier) &&
         llvm::any_of(exiting, [&](const BasicBlock* block) { return inner->contains(block); });
}

// Gives the back edges their own copy of the header.
void copy_header(BasicBlock& header, const llvm::SmallPtrSetImpl<BasicBlock*>& latches) {
  llvm::ValueToValueMapTy copies;
  BasicBlock* copy = llvm::CloneBasicBlock(&header, copies, "", header.getParent());
  for (llvm::Instruction& instruction : llvm::make_range(copy->getFirstNonPHIIt(), copy->end())) {
    llvm::RemapInstruction(&instruction, copies, llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals);
  }
  for (BasicBlock* latch : latches) latch->getTerminator()->replaceSuccessorWith(&header, copy);
  for (BasicBlock* block : {&header, copy}) {
    for (llvm::PHINode& phi : block->phis()) {
      phi.removeIncomingValueIf(
          [&](unsigned edge) { return latches.contains(phi.getIncomingBlock(edge)) == (block == &header); }, false);
    }
  }
  for (llvm::PHINode& phi : header.getSingleSuccessor()->phis())
    phi.addIncoming(phi.getIncomingValueForBlock(&header), copy);

  for (llvm::Instruction& value : header) {
    if (value.use_empty()) continue;
    llvm::SSAUpdater updater;
    updater.Initialize(value.getType(), "");
    updater.AddAvailableValue(&header, &value);
    updater.AddAvailableValue(copy, copies[&value]);
    for (llvm::Use* use : llvm::to_vector(llvm::make_pointer_range(value.uses()))) {
      if (llvm::cast<llvm::Instruction>(use->getUser())->getParent() != &header) updater.RewriteUse(*use);
    }
  }
}

}  // namespace

bool rejoin_loops(PassRunner& passes) {
  if (passes.function().size() == 1) return false;
  const auto& loops = passes.get<llvm::LoopAnalysis>();
  std::vector<BasicBlock*> headers;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (only_wraps_barrier_loop(*loop, loops)) headers.push_back(loop->getHeader());
  }
  // The copy of one header may be a latch of the next loop in, so back edges are found by dominance each time.
  for (BasicBlock* header : headers) {
    const llvm::DominatorTree dominators(passes.function());
    llvm::SmallPtrSet<BasicBlock*, 2> latches;
    for (BasicBlock* source : llvm::predecessors(header)) {
      if (dominators.dominates(header, source)) latches.insert(source);
    }
    copy_header(*header, latches);
  }
  return !headers.empty();
}

}  // namespace teracl::compiler
