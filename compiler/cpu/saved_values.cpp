#include "compiler/cpu/saved_values.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/item_function.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Use;
using llvm::Value;

using BlockSet = llvm::SmallPtrSet<BasicBlock*, 16>;

// Most of such an expression depends on only one local id, and later leaves the loops over the others.
constexpr int kMostRecomputedInstructions = 12;

BasicBlock* block_of(const Use& use) {
  auto* user = llvm::cast<Instruction>(use.getUser());
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use) : user->getParent();
}

class Saver {
 public:
  Saver(llvm::Function& function, llvm::ArrayRef<BasicBlock*> resume_points,
        const llvm::DenseSet<const Value*>& group_wide)
      : function_(function),
        resume_points_(resume_points.begin(), resume_points.end()),
        group_wide_(group_wide),
        builder_(function.getContext()) {}

  SavedValues run() {
    const auto values = llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function_)));
    // Recomputing gives group-wide values new uses, so it comes first.
    for (Instruction* value : values) {
      if (int budget = kMostRecomputedInstructions; !group_wide_.contains(value) && is_cheap(value, budget)) {
        replace_uses(uses_after_barriers(*value), [&] { return recompute(value); });
      }
    }
    for (Instruction* value : values) save(*value);
    return std::move(saved_);
  }

 private:
  llvm::SmallVector<Use*> uses_after_barriers(Instruction& value) const {
    BlockSet live_in;
    llvm::SmallVector<BasicBlock*> backward;
    llvm::SmallVector<BasicBlock*> forward;
    for (const Use& use : value.uses()) backward.push_back(block_of(use));
    while (!backward.empty()) {
      BasicBlock* block = backward.pop_back_val();
      if (block == value.getParent() || !live_in.insert(block).second) continue;
      if (resume_points_.contains(block)) forward.push_back(block);
      llvm::append_range(backward, llvm::predecessors(block));
    }
    BlockSet after_barrier;
    while (!forward.empty()) {
      BasicBlock* block = forward.pop_back_val();
      if (live_in.contains(block) && after_barrier.insert(block).second) {
        llvm::append_range(forward, llvm::successors(block));
      }
    }
    llvm::SmallVector<Use*> uses;
    for (Use& use : value.uses()) {
      if (after_barrier.contains(block_of(use))) uses.push_back(&use);
    }
    return uses;
  }

  // Calls `make` once in each block, just before the first of its uses.
  void replace_uses(llvm::ArrayRef<Use*> uses, llvm::function_ref<Value*()> make) {
    llvm::SmallMapVector<BasicBlock*, Instruction*, 4> first_users;
    for (const Use* use : uses) {
      auto* user = llvm::cast<Instruction>(use->getUser());
      if (llvm::isa<llvm::PHINode>(user)) user = block_of(*use)->getTerminator();
      Instruction*& first = first_users[block_of(*use)];
      if (first == nullptr || user->comesBefore(first)) first = user;
    }
    llvm::SmallDenseMap<BasicBlock*, Value*> replacements;
    for (const auto& [block, user] : first_users) {
      builder_.SetInsertPoint(user);
      replacements[block] = make();
    }
    for (Use* use : uses) use->set(replacements.at(block_of(*use)));
  }

  bool is_at_hand(const Value* value) const { return !llvm::isa<Instruction>(value) || group_wide_.contains(value); }

  bool is_cheap(const Value* value, int& budget) const {
    if (is_at_hand(value)) return true;
    const auto* instruction = llvm::cast<Instruction>(value);
    const bool is_simple = llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst, llvm::ICmpInst,
                                     llvm::SelectInst, llvm::InsertElementInst, llvm::ShuffleVectorInst>(instruction) &&
                           !instruction->getType()->isFPOrFPVectorTy() && !instruction->isIntDivRem();
    --budget;
    return (is_simple || instruction->hasMetadata(llvm::LLVMContext::MD_invariant_load)) && budget >= 0 &&
           llvm::all_of(instruction->operands(), [&](const Value* operand) { return is_cheap(operand, budget); });
  }

  Value* recompute(Value* value) {
    if (is_at_hand(value)) return value;
    Instruction* copy = llvm::cast<Instruction>(value)->clone();
    for (Use& operand : copy->operands()) operand.set(recompute(operand.get()));
    return builder_.Insert(copy);
  }

  void save(Instruction& value) {
    const llvm::SmallVector<Use*> uses = uses_after_barriers(value);
    if (uses.empty()) return;
    llvm::Type* type = value.getType();
    const llvm::DataLayout& layout = function_.getDataLayout();
    const llvm::Align alignment = std::min(layout.getPrefTypeAlign(type), llvm::Align(64));
    llvm::AllocaInst* variable = nullptr;
    const std::uint64_t offset = llvm::alignTo(saved_.frame_bytes, alignment);
    if (group_wide_.contains(&value)) {
      variable = saved_.shared.emplace_back(new llvm::AllocaInst(type, 0, nullptr, alignment));
    } else {
      saved_.frame_bytes = offset + layout.getTypeStoreSize(type);
    }
    const auto place = [&]() -> Value* {
      if (variable != nullptr) return variable;
      return builder_.CreateInBoundsPtrAdd(function_.getArg(kFrame), builder_.getInt64(offset));
    };
    replace_uses(uses, [&] { return builder_.CreateAlignedLoad(type, place(), alignment); });
    builder_.SetInsertPoint(*value.getInsertionPointAfterDef());
    builder_.CreateAlignedStore(&value, place(), alignment);
  }

  llvm::Function& function_;
  BlockSet resume_points_;
  const llvm::DenseSet<const Value*>& group_wide_;
  llvm::IRBuilder<> builder_;
  SavedValues saved_;
};

}  // namespace

SavedValues save_live_values(llvm::Function& block_function, llvm::ArrayRef<BasicBlock*> resume_points,
                             const llvm::DenseSet<const Value*>& group_wide) {
  return Saver(block_function, resume_points, group_wide).run();
}

}  // namespace teracl::compiler::cpu
