#include "compiler/r600/legalize/merge_items.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <bit>

#include "compiler/passes/lock_step.h"
#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"
#include "compiler/r600/legalize/regroup.h"

namespace teracl::r600::legalize {
namespace {

namespace match = llvm::PatternMatch;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

// A copy of the kernel that takes the id in which merged items differ as an argument, whose shape the analysis can be
// told.
struct SingleItem {
  SingleItem(llvm::Function& kernel, Merging merging)
      : id(merging == Merging::AcrossGroups ? LegalOp::GroupId : LegalOp::LocalId),
        axis(merging == Merging::Rows ? 1 : 0) {
    llvm::LLVMContext& context = kernel.getContext();
    auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::Type::getInt32Ty(context)}, false);
    function = llvm::Function::Create(type, kernel.getLinkage(), "", kernel.getParent());
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::ReturnInst*, 1> returns;
    llvm::CloneFunctionInto(function, &kernel, copies, llvm::CloneFunctionChangeType::LocalChangesOnly, returns);
    for (Instruction& instruction : llvm::instructions(*function)) {
      if (legal_op_of(instruction) != id) continue;
      auto& call = llvm::cast<llvm::CallInst>(instruction);
      if (constant_operand(call, 0) != axis) continue;
      id_range = call.getRange();
      call.replaceAllUsesWith(function->getArg(0));
    }
    if (merging == Merging::AcrossGroups) skip_missing_groups(*function, *function->getArg(0), 0);
  }
  SingleItem(const SingleItem&) = delete;
  SingleItem& operator=(const SingleItem&) = delete;
  ~SingleItem() { function->eraseFromParent(); }

  LegalOp id;
  unsigned axis;
  llvm::Function* function;
  std::optional<llvm::ConstantRange> id_range;
};

compiler::Shape neighbours(unsigned items) {
  return {.stride = 1, .zero_bits = static_cast<unsigned>(std::countr_zero(items))};
}

class Merger final : public compiler::LockStepRows {
 public:
  Merger(llvm::Function& kernel, const Arrangement& arrangement, std::uint32_t width)
      : single_(kernel, arrangement.merging),
        items_(arrangement.items_per_thread),
        spacing_(arrangement.merging == Merging::Spread ? width / items_ : 0),
        order_(*single_.function),
        divergence_(order_, spacing_ != 0 ? compiler::Shape{.stride = spacing_} : neighbours(items_), items_),
        merged_(llvm::Function::Create(kernel.getFunctionType(), kernel.getLinkage(), kernel.getName() + ".merged",
                                       kernel.getParent())),
        builder_(kernel.getContext()),
        orderly_blocks_(order_.entries().size(), true) {}

  llvm::Function* run() {
    compiler::emit_in_lock_step(*merged_, order_, divergence_, builder_, *this);
    llvm::MergeBlockIntoPredecessor(merged_->getEntryBlock().getSingleSuccessor());  // SpillBase is in that one.
    move_constants_outward(*merged_, std::move(sums_));
    return merged_;
  }

  Values enter_function() override {
    llvm::CallInst* thread = call_legal_op(builder_, single_.id, {builder_.getInt32(single_.axis)});
    if (single_.id_range) thread->addRangeRetAttr(single_.id_range->udiv(llvm::APInt(32, items_)));
    values_[single_.function->getArg(0)] = {spacing_ != 0 ? thread
                                                          : builder_.CreateShl(thread, std::countr_zero(items_))};
    return Values(items_, builder_.getTrue());
  }

  void emit_block(unsigned index, const Values& masks) override {
    const compiler::BlockOrder::Entry& entry = order_.entries()[index];
    masks_ = masks;
    is_orderly_ = divergence_.route(index).has_all_lanes || orderly_blocks_[entry.reconverges ? entry.anchor : index];
    orderly_blocks_[index] = is_orderly_;
    for (Instruction& instruction : *entry.block) {
      if (!instruction.isTerminator() && !llvm::isa<llvm::PHINode>(instruction)) emit(instruction);
    }
    emit_effects();
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(entry.block->getTerminator());
    if (is_orderly_ && (branch == nullptr || !branch->isConditional() || is_bounds_check(branch->getCondition())))
      return;
    for (const BasicBlock* next : llvm::successors(entry.block)) orderly_blocks_[order_.index_of(next)] = false;
  }

  Value* any(const Values& masks) override { return combine(Instruction::Or, masks); }
  Value* common_condition(Value* original) override { return value_for(original, 0); }
  Value* row_condition(Value* original, unsigned item) override { return value_for(original, item); }

  unsigned copies_of(const llvm::PHINode& phi) override { return divergence_.shape_of(&phi).varying ? items_ : 1; }
  llvm::SmallVector<llvm::Type*, 4> part_types(const llvm::PHINode& phi) override { return {phi.getType()}; }
  Values parts_for(const llvm::PHINode& /*phi*/, Value* original, unsigned item) override {
    return {value_for(original, item)};
  }
  void define(const llvm::PHINode& phi, unsigned /*item*/, Values parts) override { values_[&phi].append(parts); }
  // Not poison, which would spread through the masks.
  Value* absent(llvm::Type* type) override { return llvm::UndefValue::get(type); }

 private:
  BasicBlock* new_block() { return BasicBlock::Create(builder_.getContext(), "", merged_); }

  // A value that rises evenly from item to item is kept only for the first. The others have their distance from it
  // outermost, where the joining of accesses looks for it.
  Value* value_for(Value* original, unsigned item) {
    const auto known = values_.find(original);
    if (known == values_.end()) return original;
    if (known->second.size() > 1) return known->second[item];
    const std::int64_t distance = divergence_.shape_of(original).stride * item;
    if (distance == 0) return known->second.front();
    const Offset first = split_offset(known->second.front());
    Value* sum =
        builder_.CreateAdd(first.base, builder_.getInt32(static_cast<std::uint32_t>(first.constant + distance)));
    sums_.insert(sum);
    return sum;
  }

  Value* copy_for(const Instruction& original, unsigned item) {
    Instruction* copy = original.clone();
    for (llvm::Use& operand : copy->operands()) operand.set(value_for(operand.get(), item));
    copy->dropPoisonGeneratingFlags();
    if (llvm::isa<llvm::FPMathOperator>(copy)) copy->copyFastMathFlags(&original);
    return builder_.Insert(copy);
  }

  // One multiplication does for all items if one factor is the same for them and the other rises evenly.
  std::optional<Values> stepped_product(const Instruction& product) {
    if (product.getOpcode() != Instruction::Mul) return std::nullopt;
    for (const unsigned side : {0U, 1U}) {
      const compiler::Shape rising = divergence_.shape_of(product.getOperand(side));
      if (rising.varying || !divergence_.shape_of(product.getOperand(1 - side)).same_in_lanes()) continue;
      Value* step = builder_.CreateMul(value_for(product.getOperand(1 - side), 0),
                                       builder_.getInt32(static_cast<std::uint32_t>(rising.stride)));
      Values products{copy_for(product, 0)};
      while (products.size() < items_) products.push_back(builder_.CreateAdd(products.back(), step));
      return products;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool awaits_effects(const Instruction& instruction) const {
    if (!instruction.mayReadOrWriteMemory() || is_cached_fetch(instruction)) return false;
    const auto is_local = [](const Instruction* access) { return accesses_local_memory(*access); };
    return instruction.mayWriteToMemory() || !is_local(&instruction) || llvm::any_of(effects_, is_local);
  }

  void emit(Instruction& instruction) {
    const std::optional<LegalOp> op = legal_op_of(instruction);
    const bool is_shared = op == LegalOp::Barrier || op == LegalOp::WaitForStores || op == LegalOp::SpillBase;
    const bool has_effect = instruction.mayWriteToMemory() && !is_shared;
    if (has_effect && instruction.use_empty()) return effects_.push_back(&instruction);
    if (awaits_effects(instruction)) emit_effects();

    Values copies;
    if (!divergence_.shape_of(&instruction).varying || is_shared) {
      copies = {copy_for(instruction, 0)};
    } else if (const std::optional<Values> products = stepped_product(instruction)) {
      copies = *products;
    } else {
      for (unsigned item = 0; item < items_; ++item) {
        copies.push_back(has_effect ? masked_result(instruction, item) : copy_for(instruction, item));
      }
    }
    values_[&instruction] = copies;
    if (instruction.getType()->isIntegerTy(1) &&
        llvm::all_of(instruction.operand_values(), [&](const Value* operand) { return is_bounds_check(operand); })) {
      bounds_checks_.insert(&instruction);
    }
  }

  [[nodiscard]] bool is_bounds_check(const Value* value) const {
    return !divergence_.shape_of(value).varying || bounds_checks_.contains(value);
  }

  // The second alternative is the rare one.
  void when(Value* condition, llvm::function_ref<void()> if_true, llvm::function_ref<void()> if_false = nullptr) {
    if (match::match(condition, match::m_One())) return if_true();
    BasicBlock* taken = new_block();
    BasicBlock* join = new_block();
    BasicBlock* not_taken = if_false ? new_block() : join;
    builder_.CreateCondBr(condition, taken, not_taken,
                          if_false ? llvm::MDBuilder(builder_.getContext()).createLikelyBranchWeights() : nullptr);
    for (const auto& [block, fill] : {std::pair(taken, if_true), std::pair(not_taken, if_false)}) {
      if (!fill) continue;
      builder_.SetInsertPoint(block);
      fill();
      builder_.CreateBr(join);
    }
    builder_.SetInsertPoint(join);
  }

  Value* masked_result(const Instruction& atomic, unsigned item) {
    if (match::match(masks_[item], match::m_One())) return copy_for(atomic, item);
    BasicBlock* before = builder_.GetInsertBlock();
    Value* result = nullptr;
    when(masks_[item], [&] { result = copy_for(atomic, item); });
    llvm::PHINode* joined = builder_.CreatePHI(atomic.getType(), 2);
    joined->addIncoming(result, llvm::cast<Instruction>(result)->getParent());
    joined->addIncoming(absent(atomic.getType()), before);
    return joined;
  }

  // A store that is the same for all items happens once.
  void emit_effect(const Instruction& effect, unsigned item, bool is_first) {
    if (is_first || !divergence_.shape_of(&effect).same_in_lanes()) copy_for(effect, item);
  }

  static Value* address_base(const Instruction* effect) {
    return split_offset(effect->getOperand(address_operand(*legal_op_of(*effect)).value_or(0))).base;
  }

  // Effects wait until something may depend on them, so that they share their branches. Those through one pointer stay
  // together, item by item, which is the order in which stores can join.
  void emit_effects() {
    if (effects_.empty()) return;
    const auto for_all_items = [&] {
      for (llvm::ArrayRef<const Instruction*> rest = effects_; !rest.empty();) {
        const Value* base = address_base(rest.front());
        const auto run = rest.take_while([&](const Instruction* effect) { return address_base(effect) == base; });
        for (unsigned item = 0; item < items_; ++item) {
          for (const Instruction* effect : run) emit_effect(*effect, item, item == 0);
        }
        rest = rest.drop_front(run.size());
      }
    };
    const auto for_active_items = [&] {
      for (unsigned item = 0; item < items_; ++item) {
        when(masks_[item], [&] {
          for (const Instruction* effect : effects_) emit_effect(*effect, item, true);
        });
      }
    };
    if (is_orderly_) {
      when(combine(Instruction::And, masks_), for_all_items, for_active_items);
    } else {
      for_active_items();
    }
    effects_.clear();
  }

  Value* combine(Instruction::BinaryOps operation, llvm::ArrayRef<Value*> masks) {
    if (masks.size() == 1) return masks.front();
    Value* first_half = combine(operation, masks.take_front(masks.size() / 2));
    return builder_.CreateBinOp(operation, first_half, combine(operation, masks.drop_front(masks.size() / 2)));
  }

  SingleItem single_;
  unsigned items_;
  unsigned spacing_;  // Of their ids, if they are not neighbours.
  compiler::BlockOrder order_;
  compiler::Divergence divergence_;
  llvm::Function* merged_;
  llvm::IRBuilder<> builder_;
  std::vector<bool> orderly_blocks_;  // Only bounds on ids decide their masks, so in most threads those agree.
  llvm::DenseMap<const Value*, Values> values_;  // One for each item, or a single one for all.
  Values masks_;                                 // Of the block being emitted, as is the next.
  bool is_orderly_ = true;
  llvm::DenseSet<const Value*> bounds_checks_;
  llvm::DenseSet<const Value*> sums_;  // Of the first item's value and another's distance from it.
  llvm::SmallVector<const Instruction*> effects_;
};

}  // namespace

bool neighbours_scatter_stores(llvm::Function& kernel, unsigned items) {
  constexpr std::int64_t kBurstBytes = 32;
  const SingleItem single(kernel, Merging::Neighbours);
  const compiler::BlockOrder order(*single.function);
  const compiler::Divergence divergence(order, neighbours(items), items);
  return llvm::any_of(llvm::instructions(*single.function), [&](const Instruction& instruction) {
    const std::optional<LegalOp> op = legal_op_of(instruction);
    if (op < LegalOp::Store8 || op > LegalOp::StoreMasked) return false;
    if (window_of(llvm::cast<llvm::CallInst>(instruction)) == abi::Window::Scratch) return false;
    const compiler::Shape address = divergence.shape_of(instruction.getOperand(1));
    const std::int64_t stride = std::abs(address.stride);
    return address.varying || (stride * items > abi::kMaxAccessBytes && stride < kBurstBytes);
  });
}

llvm::Function* merge_items(llvm::Function& kernel, const Arrangement& arrangement, std::uint32_t width) {
  return Merger(kernel, arrangement, width).run();
}

}  // namespace teracl::r600::legalize
