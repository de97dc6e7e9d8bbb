// Masks and phis first live in stack variables that each edge updates, which spares repairing SSA form along the
// rerouted edges.
#include "compiler/r600/legalize/merge_items.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <bit>

#include "compiler/passes/divergence.h"
#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/legal_ir.h"

namespace teracl::r600::legalize {
namespace {

namespace match = llvm::PatternMatch;
using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned kInstructionBudget = 6000;  // After merging.
constexpr unsigned kDwordBits = 32;

// One for each item, or a single one for all.
using Values = llvm::SmallVector<Value*, 4>;
using Variables = llvm::SmallVector<AllocaInst*, 4>;

struct Offset {
  Value* base;
  std::uint64_t constant = 0;
};

Offset split_constant(Value* value) {
  Offset sum{value};
  return match::match(value, match::m_Add(match::m_Value(sum.base), match::m_ConstantInt(sum.constant)))
             ? sum
             : Offset{value};
}

// A copy of the kernel that takes the id in which merged items differ as an argument, whose shape the analysis can be
// told.
struct SingleItem {
  SingleItem(llvm::Function& kernel, Merging merging)
      : id(merging == Merging::AcrossGroups ? LegalOp::GroupId : LegalOp::LocalId) {
    llvm::LLVMContext& context = kernel.getContext();
    auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::Type::getInt32Ty(context)}, false);
    function = llvm::Function::Create(type, kernel.getLinkage(), "", kernel.getParent());
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::ReturnInst*, 1> returns;
    llvm::CloneFunctionInto(function, &kernel, copies, llvm::CloneFunctionChangeType::LocalChangesOnly, returns);
    for (Instruction& instruction : llvm::instructions(*function)) {
      if (legal_op_of(instruction) != id) continue;
      auto& call = llvm::cast<llvm::CallInst>(instruction);
      if (constant_operand(call, 0) != 0) continue;
      id_range = call.getRange();
      call.replaceAllUsesWith(function->getArg(0));
    }
    if (merging == Merging::AcrossGroups) skip_missing_groups(*returns.front());
  }
  SingleItem(const SingleItem&) = delete;
  SingleItem& operator=(const SingleItem&) = delete;
  ~SingleItem() { function->eraseFromParent(); }

  // The dispatch's last group may stand for some that do not exist. SpillBase stays in the entry block.
  void skip_missing_groups(llvm::ReturnInst& exit) const {
    BasicBlock& entry = function->getEntryBlock();
    const auto first_access = llvm::find_if(entry, [](const Instruction& instruction) {
      return instruction.isTerminator() ||
             (instruction.mayReadOrWriteMemory() && legal_op_of(instruction) != LegalOp::SpillBase);
    });
    BasicBlock* body = entry.splitBasicBlock(first_access);
    BasicBlock* end = exit.getParent()->splitBasicBlock(&exit);
    entry.getTerminator()->eraseFromParent();
    llvm::IRBuilder<> builder(&entry);
    Value* groups = call_legal_op(builder, LegalOp::Argument, {builder.getInt32(abi::kDispatchGroups)});
    builder.CreateCondBr(builder.CreateICmpULT(function->getArg(0), groups), body, end);
  }

  LegalOp id;
  llvm::Function* function;
  std::optional<llvm::ConstantRange> id_range;
};

compiler::Divergence analyse(const compiler::BlockOrder& order, unsigned items) {
  return {order, compiler::Shape{.stride = 1, .zero_bits = static_cast<unsigned>(std::countr_zero(items))}, items};
}

// Whether merging neighbours would leave gaps between the threads of a store that had none. Memory is written in
// bursts, so each gap costs as much as the data.
bool would_scatter_stores(llvm::Function& kernel, unsigned items) {
  constexpr std::int64_t kBurstBytes = 32;
  const SingleItem single(kernel, Merging::WithinGroups);
  const compiler::BlockOrder order(*single.function);
  const compiler::Divergence divergence = analyse(order, items);
  return llvm::any_of(llvm::instructions(*single.function), [&](const Instruction& instruction) {
    const std::optional<LegalOp> op = legal_op_of(instruction);
    if (op != LegalOp::Store32 && op != LegalOp::StoreMasked) return false;
    if (constant_operand(llvm::cast<llvm::CallInst>(instruction), 0) == abi::rat(abi::Window::Scratch)) return false;
    const compiler::Shape address = divergence.shape_of(instruction.getOperand(1));
    const std::int64_t stride = std::abs(address.stride);
    return address.varying || (stride * items > abi::kMaxAccessBytes && stride < kBurstBytes);
  });
}

class Merger {
 public:
  Merger(llvm::Function& kernel, Merging merging, unsigned items)
      : single_(kernel, merging),
        items_(items),
        order_(*single_.function),
        divergence_(analyse(order_, items)),
        merged_(llvm::Function::Create(kernel.getFunctionType(), kernel.getLinkage(), kernel.getName() + ".merged",
                                       kernel.getParent())),
        builder_(kernel.getContext()),
        blocks_(order_.entries().size()) {}

  llvm::Function* run() {
    for (Block& block : blocks_) block.start = new_block();
    builder_.SetInsertPoint(blocks_.front().start);
    for (unsigned index = 0; index < blocks_.size(); ++index) declare_variables(index);
    define_id();
    for (unsigned index = 0; index < blocks_.size(); ++index) emit_block(index);
    llvm::DominatorTree dominators(*merged_);
    llvm::PromoteMemToReg(variables_, dominators);
    return merged_;
  }

 private:
  struct Block {
    BasicBlock* start = nullptr;
    Variables mask_variables;  // Empty where the masks are known without them.
    Values masks;
    bool is_orderly = true;  // Only bounds on ids decide its masks, so in most threads they agree.
    llvm::SmallVector<unsigned, 2> deferred_children;
  };

  BasicBlock* new_block() { return BasicBlock::Create(builder_.getContext(), "", merged_); }

  Variables new_variables(llvm::Type* type, unsigned count) {
    Variables variables;
    while (variables.size() < count) variables.push_back(variables_.emplace_back(builder_.CreateAlloca(type)));
    return variables;
  }

  Value* load(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  [[nodiscard]] unsigned copies_of(const Value& value) const {
    return divergence_.shape_of(&value).varying ? items_ : 1;
  }

  void declare_variables(unsigned index) {
    const compiler::BlockOrder::Entry& entry = order_.entries()[index];
    const compiler::Divergence::Route& route = divergence_.route(index);
    if (route.deferred) blocks_[entry.anchor].deferred_children.push_back(index);
    if (!route.has_all_lanes && !entry.reconverges) {
      blocks_[index].mask_variables = new_variables(builder_.getInt1Ty(), items_);
    }
    for (const llvm::PHINode& phi : entry.block->phis())
      phi_variables_[&phi] = new_variables(phi.getType(), copies_of(phi));
  }

  void define_id() {
    llvm::CallInst* thread = call_legal_op(builder_, single_.id, {builder_.getInt32(0)});
    if (single_.id_range) thread->addRangeRetAttr(single_.id_range->udiv(llvm::APInt(32, items_)));
    values_[single_.function->getArg(0)] = {builder_.CreateShl(thread, std::countr_zero(items_))};
  }

  // A value that rises evenly from item to item is kept only for the first. The others have their distance from it
  // outermost, where the joining of accesses looks for it.
  Value* value_for(Value* original, unsigned item) {
    const auto known = values_.find(original);
    if (known == values_.end()) return original;
    if (known->second.size() > 1) return known->second[item];
    const std::int64_t distance = divergence_.shape_of(original).stride * item;
    if (distance == 0) return known->second.front();
    const Offset first = split_constant(known->second.front());
    return builder_.CreateAdd(first.base, builder_.getInt32(static_cast<std::uint32_t>(first.constant + distance)));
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

  void emit(Instruction& instruction) {
    const std::optional<LegalOp> op = legal_op_of(instruction);
    const bool is_shared = op == LegalOp::Barrier || op == LegalOp::WaitForStores || op == LegalOp::SpillBase;
    const bool has_effect = instruction.mayWriteToMemory() && !is_shared;
    if (has_effect && instruction.use_empty()) return effects_.push_back(&instruction);
    if (instruction.mayReadOrWriteMemory() && !is_cached_fetch(instruction)) emit_effects();

    Values copies;
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      for (AllocaInst* variable : phi_variables_.at(phi)) copies.push_back(load(variable));
    } else if (copies_of(instruction) == 1 || is_shared) {
      copies = {copy_for(instruction, 0)};
    } else if (const std::optional<Values> products = stepped_product(instruction)) {
      copies = *products;
    } else {
      for (unsigned item = 0; item < items_; ++item) {
        copies.push_back(has_effect ? masked_result(instruction, item) : copy_for(instruction, item));
      }
    }
    values_[&instruction] = copies;
    if (instruction.getType()->isIntegerTy(1) && !llvm::isa<llvm::PHINode>(instruction) &&
        llvm::all_of(instruction.operand_values(), [&](const Value* operand) { return is_bounds_check(operand); })) {
      bounds_checks_.insert(&instruction);
    }
  }

  [[nodiscard]] bool is_bounds_check(const Value* value) const {
    return !divergence_.shape_of(value).varying || bounds_checks_.contains(value);
  }

  static bool is_cached_fetch(const Instruction& instruction) {
    const std::optional<LegalOp> op = legal_op_of(instruction);
    return op >= LegalOp::Fetch8 && op <= LegalOp::Fetch128 &&
           constant_operand(llvm::cast<llvm::CallInst>(instruction), 1) == 0;
  }

  void when(Value* condition, llvm::function_ref<void()> if_true, llvm::function_ref<void()> if_false = nullptr,
            bool is_likely = false) {
    if (match::match(condition, match::m_One())) return if_true();
    BasicBlock* taken = new_block();
    BasicBlock* join = new_block();
    BasicBlock* not_taken = if_false ? new_block() : join;
    builder_.CreateCondBr(condition, taken, not_taken,
                          is_likely ? llvm::MDBuilder(builder_.getContext()).createLikelyBranchWeights() : nullptr);
    for (const auto& [block, fill] : {std::pair(taken, if_true), std::pair(not_taken, if_false)}) {
      if (!fill) continue;
      builder_.SetInsertPoint(block);
      fill();
      builder_.CreateBr(join);
    }
    builder_.SetInsertPoint(join);
  }

  Value* masked_result(const Instruction& atomic, unsigned item) {
    AllocaInst* result =
        variables_.emplace_back(new AllocaInst(atomic.getType(), 0, "", merged_->getEntryBlock().begin()));
    builder_.CreateStore(llvm::UndefValue::get(atomic.getType()), result);
    when(masks_[item], [&] { builder_.CreateStore(copy_for(atomic, item), result); });
    return load(result);
  }

  // A store that is the same for all items happens once.
  void emit_effect(const Instruction& effect, unsigned item, bool is_first) {
    if (is_first || !divergence_.shape_of(&effect).same_in_lanes()) copy_for(effect, item);
  }

  // Narrow stores of neighbours make whole dwords if the first is aligned, and those take the fast path to memory.
  bool try_packing(const Instruction& store, llvm::function_ref<void()> one_by_one) {
    Value* value = nullptr;
    Value* shift = nullptr;
    std::uint64_t mask = 0;
    if (legal_op_of(store) != LegalOp::StoreMasked ||
        !match::match(store.getOperand(3), match::m_Shl(match::m_ConstantInt(mask), match::m_Value(shift))) ||
        !match::match(store.getOperand(2), match::m_Shl(match::m_Value(value), match::m_Specific(shift))) ||
        (mask != 0xFF && mask != 0xFFFF)) {
      return false;
    }
    const unsigned bits = std::popcount(mask);
    const compiler::Shape address = divergence_.shape_of(store.getOperand(1));
    if (address.varying || address.stride * 8 != bits || bits * items_ < kDwordBits) return false;

    const Offset first = split_constant(value_for(store.getOperand(1), 0));
    const auto packed = [&] {
      for (unsigned item = 0, dword = 0; item < items_; ++dword) {
        Value* word = value_for(value, item++);
        for (unsigned place = bits; place < kDwordBits; place += bits) {
          word = builder_.CreateOr(word, builder_.CreateShl(value_for(value, item++), place));
        }
        Value* at =
            builder_.CreateAdd(first.base, builder_.getInt32(static_cast<std::uint32_t>(first.constant + (4 * dword))));
        call_legal_op(builder_, LegalOp::Store32, {store.getOperand(0), at, word});
      }
    };
    when(builder_.CreateIsNull(builder_.CreateAnd(value_for(store.getOperand(1), 0), 3)), packed, one_by_one, true);
    return true;
  }

  static Value* address_base(const Instruction* effect) {
    const std::optional<unsigned> operand = address_operand(*legal_op_of(*effect));
    return operand ? split_constant(effect->getOperand(*operand)).base : nullptr;
  }

  // Effects wait until something may depend on them, so that they share their branches. Those through one pointer stay
  // together, item by item, which is the order in which stores can join.
  void emit_effects() {
    if (effects_.empty()) return;
    const auto for_all_items = [&] {
      for (llvm::ArrayRef<const Instruction*> rest = effects_; !rest.empty();) {
        const Value* base = address_base(rest.front());
        const auto run = rest.take_while([&](const Instruction* effect) { return address_base(effect) == base; });
        const auto one_by_one = [&] {
          for (unsigned item = 0; item < items_; ++item) {
            for (const Instruction* effect : run) emit_effect(*effect, item, item == 0);
          }
        };
        if (run.size() != 1 || !try_packing(*run.front(), one_by_one)) one_by_one();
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
    when(combine(Instruction::And, masks_), for_all_items, for_active_items, is_orderly_);
    effects_.clear();
  }

  Value* combine(Instruction::BinaryOps operation, llvm::ArrayRef<Value*> masks) {
    if (masks.size() == 1) return masks.front();
    Value* first_half = combine(operation, masks.take_front(masks.size() / 2));
    return builder_.CreateBinOp(operation, first_half, combine(operation, masks.drop_front(masks.size() / 2)));
  }

  void emit_block(unsigned index) {
    enter(index);
    for (const unsigned child : blocks_[index].deferred_children) clear_variables(child);
    for (Instruction& instruction : *order_.entries()[index].block) {
      if (!instruction.isTerminator()) emit(instruction);
    }
    emit_effects();
    leave(index);
  }

  void enter(unsigned index) {
    const compiler::Divergence::Route& route = divergence_.route(index);
    Block& block = blocks_[index];
    builder_.SetInsertPoint(block.start);
    if (route.has_all_lanes) {
      block.masks.assign(items_, builder_.getTrue());
      block.is_orderly = true;
    } else if (block.mask_variables.empty()) {
      const Block& anchor = blocks_[order_.entries()[index].anchor];
      block.masks = anchor.masks;
      block.is_orderly = anchor.is_orderly;
    } else {
      for (AllocaInst* variable : block.mask_variables) block.masks.push_back(load(variable));
    }
    masks_ = block.masks;
    is_orderly_ = block.is_orderly;
    if (route.skip_to) {
      BasicBlock* body = new_block();
      builder_.CreateCondBr(combine(Instruction::Or, masks_), body, blocks_[*route.skip_to].start);
      builder_.SetInsertPoint(body);
    }
  }

  // No item has arrived at the block yet.
  void clear_variables(unsigned index) {
    for (AllocaInst* variable : blocks_[index].mask_variables) builder_.CreateStore(builder_.getFalse(), variable);
    for (const llvm::PHINode& phi : order_.entries()[index].block->phis()) {
      for (AllocaInst* variable : phi_variables_.at(&phi)) {
        builder_.CreateStore(llvm::UndefValue::get(phi.getType()), variable);
      }
    }
  }

  void leave(unsigned index) {
    const BasicBlock* block = order_.entries()[index].block;
    const auto& next = divergence_.route(index).next;
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (next.size() == 2) {
      const std::array edges{new_block(), new_block()};
      builder_.CreateCondBr(value_for(branch->getCondition(), 0), edges[0], edges[1]);
      for (unsigned side = 0; side < 2; ++side) {
        builder_.SetInsertPoint(edges[side]);
        follow_edge(block, branch->getSuccessor(side), masks_);
        builder_.CreateBr(blocks_[next[side]].start);
      }
      return;
    }
    if (branch != nullptr && branch->isConditional()) {
      is_orderly_ &= is_bounds_check(branch->getCondition());
      std::array<Values, 2> sides;
      for (unsigned item = 0; item < items_; ++item) {
        Value* condition = value_for(branch->getCondition(), item);
        sides[0].push_back(builder_.CreateAnd(condition, masks_[item]));
        sides[1].push_back(builder_.CreateAnd(builder_.CreateNot(condition), masks_[item]));
      }
      for (unsigned side = 0; side < 2; ++side) follow_edge(block, branch->getSuccessor(side), sides[side]);
    } else if (branch != nullptr) {
      follow_edge(block, branch->getSuccessor(0), masks_);
    }
    if (next.empty()) {
      builder_.CreateRetVoid();
    } else {
      builder_.CreateBr(blocks_[next.front()].start);
    }
  }

  // Hands the items of `masks`, and their phi values, to the block `to`.
  void follow_edge(const BasicBlock* from, const BasicBlock* to, const Values& masks) {
    const unsigned target = order_.index_of(to);
    blocks_[target].is_orderly &= is_orderly_;
    const bool joins_others = divergence_.route(target).deferred;
    for (const auto [item, variable] : llvm::enumerate(blocks_[target].mask_variables)) {
      builder_.CreateStore(joins_others ? builder_.CreateOr(load(variable), masks[item]) : masks[item], variable);
    }
    for (const llvm::PHINode& phi : to->phis()) {
      for (const auto [item, variable] : llvm::enumerate(phi_variables_.at(&phi))) {
        Value* value = value_for(phi.getIncomingValueForBlock(from), item);
        builder_.CreateStore(joins_others ? builder_.CreateSelect(masks[item], value, load(variable)) : value,
                             variable);
      }
    }
  }

  SingleItem single_;
  unsigned items_;
  compiler::BlockOrder order_;
  compiler::Divergence divergence_;
  llvm::Function* merged_;
  llvm::IRBuilder<> builder_;
  std::vector<Block> blocks_;
  llvm::DenseMap<const Value*, Values> values_;
  llvm::DenseMap<const llvm::PHINode*, Variables> phi_variables_;
  std::vector<AllocaInst*> variables_;
  Values masks_;  // Of the block being emitted, as is the next.
  bool is_orderly_ = true;
  llvm::DenseSet<const Value*> bounds_checks_;
  llvm::SmallVector<const Instruction*> effects_;
};

}  // namespace

void plan_merging(llvm::Function& kernel, const Chip& chip, const Variant& variant, KernelLayout& layout) {
  // The fetches of items that sit out go astray, which is harmless only where no branch picks their window.
  if (variant.merging == Merging::None || !variant.local_size || !variant.one_heap || !variant.local_fits) return;
  unsigned most = kMostItemsPerThread;
  while (most > 1 && kernel.getInstructionCount() * most > kInstructionBudget) most /= 2;

  const auto [width, height, depth] = *variant.local_size;
  unsigned within = most;
  while (within > 1 && (width % within != 0 || width * height * depth % (within * chip.wave_size) != 0)) within /= 2;
  const bool shares_nothing = llvm::none_of(llvm::instructions(kernel), [](const Instruction& instruction) {
    const std::optional<LegalOp> op = legal_op_of(instruction);
    return op >= LegalOp::LocalRead8 && op <= LegalOp::Barrier;
  });
  const bool can_cross = most > 1 && shares_nothing && variant.merging == Merging::AcrossGroups;
  if (within > 1 && would_scatter_stores(kernel, within)) {
    // Only a kernel with loops is likely to gain more than its stores lose.
    llvm::SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
    llvm::FindFunctionBackedges(kernel, back_edges);
    if (can_cross || back_edges.empty()) within = 1;
  }
  if (within == 1 && !can_cross) return;
  layout.merging = within > 1 ? Merging::WithinGroups : Merging::AcrossGroups;
  layout.items_per_thread = within > 1 ? within : most;
}

llvm::Function* merge_items(llvm::Function& kernel, Merging merging, unsigned items) {
  return Merger(kernel, merging, items).run();
}

}  // namespace teracl::r600::legalize
