// Masks and phis first live in stack variables that each edge updates, which spares repairing SSA form along the
// rerouted edges.
#include "compiler/passes/lock_step.h"

#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace teracl::compiler {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Value;

using Values = LockStepRows::Values;
using Variables = llvm::SmallVector<AllocaInst*, 4>;

class FlowEmitter {
 public:
  FlowEmitter(llvm::Function& copy, const BlockOrder& order, const Divergence& divergence, llvm::IRBuilderBase& builder,
              LockStepRows& rows)
      : copy_(copy),
        order_(order),
        divergence_(divergence),
        builder_(builder),
        rows_(rows),
        blocks_(order.entries().size()) {}

  void run() {
    builder_.SetInsertPoint(new_block());
    all_items_ = rows_.enter_function();
    for (unsigned index = 0; index < blocks_.size(); ++index) declare_block(index);
    builder_.CreateBr(blocks_.front().start);
    for (unsigned index = 0; index < blocks_.size(); ++index) {
      enter(index);
      rows_.emit_block(index, blocks_[index].masks);
      leave(index);
    }
    llvm::DominatorTree dominators(copy_);
    llvm::PromoteMemToReg(variables_, dominators);
  }

 private:
  struct Block {
    BasicBlock* start = nullptr;
    Variables mask_variables;  // Empty where the masks are known without them.
    Values masks;
    llvm::SmallVector<unsigned, 2> deferred_children;
  };

  BasicBlock* new_block() { return BasicBlock::Create(copy_.getContext(), "", &copy_); }
  AllocaInst* new_variable(llvm::Type* type) { return variables_.emplace_back(builder_.CreateAlloca(type)); }
  Value* load(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  Values load_all(const Variables& variables) {
    Values values;
    for (AllocaInst* variable : variables) values.push_back(load(variable));
    return values;
  }

  void declare_block(unsigned index) {
    const BlockOrder::Entry& entry = order_.entries()[index];
    const Divergence::Route& route = divergence_.route(index);
    blocks_[index].start = new_block();
    if (route.deferred) blocks_[entry.anchor].deferred_children.push_back(index);
    if (!route.has_all_lanes && !entry.reconverges) {
      for (const Value* mask : all_items_) blocks_[index].mask_variables.push_back(new_variable(mask->getType()));
    }
    for (const llvm::PHINode& phi : entry.block->phis()) {
      for (Variables& parts : phi_variables_.try_emplace(&phi, rows_.copies_of(phi)).first->second) {
        for (llvm::Type* type : rows_.part_types(phi)) parts.push_back(new_variable(type));
      }
    }
  }

  void enter(unsigned index) {
    const BlockOrder::Entry& entry = order_.entries()[index];
    const Divergence::Route& route = divergence_.route(index);
    Block& block = blocks_[index];
    builder_.SetInsertPoint(block.start);
    if (route.has_all_lanes) {
      block.masks = all_items_;
    } else {
      block.masks = entry.reconverges ? blocks_[entry.anchor].masks : load_all(block.mask_variables);
    }
    if (route.skip_to) {
      BasicBlock* body = new_block();
      builder_.CreateCondBr(rows_.any(block.masks), body, blocks_[*route.skip_to].start);
      builder_.SetInsertPoint(body);
    }
    for (const unsigned child : block.deferred_children) clear_variables(child);
    for (const llvm::PHINode& phi : entry.block->phis()) {
      for (const auto [row, parts] : llvm::enumerate(phi_variables_.at(&phi))) rows_.define(phi, row, load_all(parts));
    }
  }

  // No item has arrived at the block yet.
  void clear_variables(unsigned index) {
    for (AllocaInst* variable : blocks_[index].mask_variables) {
      builder_.CreateStore(llvm::Constant::getNullValue(variable->getAllocatedType()), variable);
    }
    for (const llvm::PHINode& phi : order_.entries()[index].block->phis()) {
      for (const Variables& parts : phi_variables_.at(&phi)) {
        for (AllocaInst* part : parts) builder_.CreateStore(rows_.absent(part->getAllocatedType()), part);
      }
    }
  }

  void leave(unsigned index) {
    const BasicBlock* block = order_.entries()[index].block;
    const auto& next = divergence_.route(index).next;
    const Values& masks = blocks_[index].masks;
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (next.size() == 2) {
      const std::array edges{new_block(), new_block()};
      builder_.CreateCondBr(rows_.common_condition(branch->getCondition()), edges[0], edges[1]);
      for (unsigned side = 0; side < 2; ++side) {
        builder_.SetInsertPoint(edges[side]);
        follow_edge(block, branch->getSuccessor(side), masks);
        builder_.CreateBr(blocks_[next[side]].start);
      }
      return;
    }
    if (branch != nullptr && branch->isConditional()) {
      Values taken;
      Values not_taken;
      for (const auto [row, mask] : llvm::enumerate(masks)) {
        Value* condition = rows_.row_condition(branch->getCondition(), row);
        taken.push_back(builder_.CreateAnd(mask, condition));
        not_taken.push_back(builder_.CreateAnd(mask, builder_.CreateNot(condition)));
      }
      follow_edge(block, branch->getSuccessor(0), taken);
      follow_edge(block, branch->getSuccessor(1), not_taken);
    } else if (branch != nullptr) {
      follow_edge(block, branch->getSuccessor(0), masks);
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
    const bool joins_others = divergence_.route(target).deferred;
    for (const auto [row, variable] : llvm::enumerate(blocks_[target].mask_variables)) {
      builder_.CreateStore(joins_others ? builder_.CreateOr(load(variable), masks[row]) : masks[row], variable);
    }
    const Values& setters = rows_.sets_phis_early() ? blocks_[order_.index_of(from)].masks : masks;
    for (const llvm::PHINode& phi : to->phis()) {
      for (const auto [row, parts] : llvm::enumerate(phi_variables_.at(&phi))) {
        const Values values = rows_.parts_for(phi, phi.getIncomingValueForBlock(from), row);
        for (const auto [value, part] : llvm::zip_equal(values, parts)) {
          builder_.CreateStore(joins_others ? builder_.CreateSelect(setters[row], value, load(part)) : value, part);
        }
      }
    }
  }

  llvm::Function& copy_;
  const BlockOrder& order_;
  const Divergence& divergence_;
  llvm::IRBuilderBase& builder_;
  LockStepRows& rows_;
  std::vector<Block> blocks_;
  llvm::DenseMap<const llvm::PHINode*, std::vector<Variables>> phi_variables_;  // For each copy, its parts.
  std::vector<AllocaInst*> variables_;
  Values all_items_;
};

}  // namespace

void emit_in_lock_step(llvm::Function& copy, const BlockOrder& order, const Divergence& divergence,
                       llvm::IRBuilderBase& builder, LockStepRows& rows) {
  FlowEmitter(copy, order, divergence, builder, rows).run();
}

}  // namespace teracl::compiler
