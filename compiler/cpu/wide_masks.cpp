// Without mask registers, a compare gives a word for each lane and a blend takes one. LLVM would squeeze a mask into
// half-words wherever it passes from one basic block to another, and stretch it again at each use.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "compiler/cpu/item_function.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

bool is_mask(const Value* value) { return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1); }

// An operation that works on words as it does on bits.
bool is_logic(const Instruction& instruction) {
  if (!is_mask(&instruction)) return false;
  return instruction.isBitwiseLogicOp() ||
         llvm::isa<llvm::PHINode, llvm::FreezeInst, llvm::ShuffleVectorInst>(instruction);
}

llvm::Type* words_for(const Value* mask) { return mask->getType()->getWithNewBitWidth(32); }

}  // namespace

void keep_masks_in_words(llvm::Function& group) {
  std::vector<Instruction*> masks;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&group)) {
    llvm::copy_if(llvm::make_pointer_range(*block), std::back_inserter(masks), is_mask);
  }
  llvm::IRBuilder<> builder(group.getContext());
  llvm::DenseMap<const Value*, Instruction*> words;
  llvm::SmallPtrSet<const Value*, 32> made;
  for (Instruction* mask : masks) {
    builder.SetInsertPoint(is_logic(*mask) ? mask->getIterator() : *mask->getInsertionPointAfterDef());
    Instruction* wide = is_logic(*mask) ? mask->clone() : new llvm::SExtInst(mask, words_for(mask));
    wide->mutateType(words_for(mask));
    made.insert(words[mask] = builder.Insert(wide));
  }
  for (Instruction* mask : masks) {
    if (is_logic(*mask)) {
      for (llvm::Use& operand : words[mask]->operands()) {
        operand.set(llvm::isa<llvm::Constant>(operand) ? builder.CreateSExt(operand, words_for(operand))
                                                       : words.at(operand));
      }
    }
    for (llvm::Use& use : llvm::make_early_inc_range(mask->uses())) {
      auto* user = llvm::cast<Instruction>(use.getUser());
      if (made.contains(user) || is_logic(*user) || (!is_logic(*mask) && user->getParent() == mask->getParent()))
        continue;
      builder.SetInsertPoint(user);
      use.set(builder.CreateIsNeg(words[mask]));
    }
  }
}

}  // namespace teracl::compiler::cpu
