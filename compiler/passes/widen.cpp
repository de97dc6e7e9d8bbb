// Widens control flow. Masks and phis first live in stack variables that each edge updates, which spares repairing SSA
// form along the rerouted edges.
#include "compiler/passes/widen.h"

#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <bit>

#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Value;

using Variables = llvm::SmallVector<AllocaInst*, 4>;

class Widener {
 public:
  Widener(llvm::Function& original, const LaneLayout& layout, const VectorUnit& unit)
      : original_(original),
        layout_(layout),
        order_(original),
        divergence_(order_, argument_shapes(original, layout), layout.width),
        builder_(original, divergence_, layout, unit),
        blocks_(order_.entries().size()) {}

  llvm::Function* run() {
    llvm::Function* widened =
        llvm::Function::Create(original_.getFunctionType(), original_.getLinkage(), "", original_.getParent());
    widened->copyAttributesFrom(&original_);
    builder_.SetInsertPoint(BasicBlock::Create(widened->getContext(), "", widened));
    for (unsigned index = 0; index < blocks_.size(); ++index) declare_block(index);
    define_arguments(*widened);
    builder_.CreateBr(blocks_.front().start);
    for (unsigned index = 0; index < blocks_.size(); ++index) emit_block(index);

    llvm::DominatorTree dominators(*widened);
    llvm::PromoteMemToReg(variables_, dominators);
    return widened;
  }

 private:
  struct Block {
    BasicBlock* start = nullptr;
    Variables mask_variables;  // Empty where the masks are known without them.
    Masks masks;
    llvm::SmallVector<unsigned, 2> deferred_children;
  };

  llvm::Type* mask_type() { return builder_.lanes_of(builder_.getInt1Ty()); }
  Value* load_mask(AllocaInst* variable) { return builder_.CreateLoad(mask_type(), variable); }

  AllocaInst* new_variable(llvm::Type* type) { return variables_.emplace_back(builder_.CreateAlloca(type)); }

  void declare_block(unsigned index) {
    const BlockOrder::Entry& entry = order_.entries()[index];
    const Divergence::Route& route = divergence_.route(index);
    blocks_[index].start = builder_.new_block();
    if (route.deferred) blocks_[entry.anchor].deferred_children.push_back(index);
    if (!route.has_all_lanes && !entry.reconverges) {
      for (unsigned row = 0; row < layout_.rows; ++row) {
        blocks_[index].mask_variables.push_back(new_variable(mask_type()));
      }
    }
    for (const llvm::PHINode& phi : entry.block->phis()) {
      for (unsigned row = 0; row < builder_.rows_of(&phi); ++row) {
        Variables& variables = phi_variables_[{&phi, row}];
        if (!builder_.shape_of(&phi).varying) {
          variables.push_back(new_variable(phi.getType()));
          continue;
        }
        for (llvm::Type* type : LaneBuilder::component_types(phi.getType())) {
          variables.push_back(new_variable(builder_.lanes_of(type)));
        }
      }
    }
  }

  void define_arguments(llvm::Function& widened) {
    for (const auto [argument, first] : llvm::zip_equal(original_.args(), widened.args())) {
      builder_.define(&argument, 0, {&first});
      for (unsigned row = 1; row < builder_.rows_of(&argument); ++row) {
        builder_.define(&argument, row, {builder_.CreateAdd(&first, builder_.getInt32(row * layout_.row_step))});
      }
    }
    for (unsigned row = 0; row < layout_.rows; ++row) {
      Value* ids = builder_.lanes(original_.getArg(layout_.lane_argument), row);
      all_lanes_.push_back(
          layout_.lane_limit % layout_.width == 0
              ? llvm::ConstantInt::getTrue(mask_type())
              : builder_.CreateICmpSLT(ids, llvm::ConstantInt::get(ids->getType(), layout_.lane_limit)));
    }
  }

  void emit_block(unsigned index) {
    BasicBlock& block = *order_.entries()[index].block;
    enter(index);
    for (const unsigned child : blocks_[index].deferred_children) clear_variables(child);
    for (llvm::Instruction& instruction : block) {
      if (instruction.isTerminator()) break;
      for (unsigned row = 0; row < builder_.rows_of(&instruction); ++row) {
        builder_.define(&instruction, row, widen_instruction(instruction, row));
      }
    }
    leave(index);
  }

  void enter(unsigned index) {
    const Divergence::Route& route = divergence_.route(index);
    Block& block = blocks_[index];
    builder_.SetInsertPoint(block.start);
    if (route.has_all_lanes) {
      block.masks = all_lanes_;
    } else if (block.mask_variables.empty()) {
      block.masks = blocks_[order_.entries()[index].anchor].masks;
    } else {
      for (AllocaInst* variable : block.mask_variables) block.masks.push_back(load_mask(variable));
    }
    builder_.set_masks(block.masks, route.has_all_lanes);
    if (route.skip_to) {
      BasicBlock* body = builder_.new_block();
      builder_.CreateCondBr(builder_.any(builder_.merged(block.masks)), body, blocks_[*route.skip_to].start);
      builder_.SetInsertPoint(body);
    }
  }

  // No lane has arrived at the block yet.
  void clear_variables(unsigned index) {
    for (AllocaInst* variable : blocks_[index].mask_variables) {
      builder_.CreateStore(llvm::Constant::getNullValue(mask_type()), variable);
    }
    for (const llvm::PHINode& phi : order_.entries()[index].block->phis()) {
      for (unsigned row = 0; row < layout_.rows; ++row) {
        for (AllocaInst* variable : phi_variables_.at({&phi, row})) {
          builder_.CreateStore(llvm::PoisonValue::get(variable->getAllocatedType()), variable);
        }
      }
    }
  }

  Components widen_instruction(llvm::Instruction& instruction, unsigned row) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      Components values;
      for (AllocaInst* variable : phi_variables_.at({phi, row})) {
        values.push_back(builder_.CreateLoad(variable->getAllocatedType(), variable));
      }
      return values;
    }
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      return widen_memory_access(builder_, instruction, row);
    }
    return widen_arithmetic(builder_, instruction, row);
  }

  void leave(unsigned index) {
    BasicBlock* block = order_.entries()[index].block;
    const auto& next = divergence_.route(index).next;
    const Masks masks = builder_.masks();
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (next.size() == 2) {
      const std::array edges{builder_.new_block(), builder_.new_block()};
      builder_.CreateCondBr(builder_.lane_zero(branch->getCondition(), 0), edges[0], edges[1]);
      for (unsigned side = 0; side < 2; ++side) {
        builder_.SetInsertPoint(edges[side]);
        follow_edge(block, branch->getSuccessor(side), masks);
        builder_.CreateBr(blocks_[next[side]].start);
      }
      return;
    }
    if (branch != nullptr && branch->isConditional()) {
      Masks taken;
      Masks not_taken;
      for (const auto [row, mask] : llvm::enumerate(masks)) {
        // An inactive lane's condition may be poison.
        Value* condition = builder_.CreateFreeze(builder_.lanes(branch->getCondition(), row));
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

  // Hands the lanes of `masks`, and their phi values, to the block `to`.
  void follow_edge(const BasicBlock* from, BasicBlock* to, const Masks& masks) {
    const unsigned target = order_.index_of(to);
    const bool joins_others = divergence_.route(target).deferred;
    for (const auto [row, variable] : llvm::enumerate(blocks_[target].mask_variables)) {
      builder_.CreateStore(joins_others ? builder_.CreateOr(load_mask(variable), masks[row]) : masks[row], variable);
    }
    for (const llvm::PHINode& phi : to->phis()) {
      // Lanes that take the other edge set the variables again if they ever come here, so the whole block's mask will
      // do.
      Value* incoming = phi.getIncomingValueForBlock(from);
      for (unsigned row = 0; row < builder_.rows_of(&phi); ++row) {
        const Components values = builder_.shape_of(&phi).varying ? builder_.components(incoming, row)
                                                                  : Components{builder_.lane_zero(incoming, row)};
        for (auto [value, variable] : llvm::zip_equal(values, phi_variables_.at({&phi, row}))) {
          builder_.CreateStore(joins_others ? builder_.CreateSelect(builder_.masks()[row], value,
                                                                    builder_.CreateLoad(value->getType(), variable))
                                            : value,
                               variable);
        }
      }
    }
  }

  llvm::Function& original_;
  LaneLayout layout_;
  BlockOrder order_;
  Divergence divergence_;
  LaneBuilder builder_;
  std::vector<Block> blocks_;
  llvm::DenseMap<std::pair<const llvm::PHINode*, unsigned>, Variables> phi_variables_;
  std::vector<AllocaInst*> variables_;
  Masks all_lanes_;
};

}  // namespace

llvm::SmallVector<Shape> argument_shapes(const llvm::Function& function, const LaneLayout& layout) {
  llvm::SmallVector<Shape> shapes(function.arg_size());
  shapes[layout.lane_argument] = {.stride = 1, .zero_bits = static_cast<unsigned>(std::countr_zero(layout.width))};
  shapes[layout.row_argument].per_row = layout.rows > 1;
  return shapes;
}

llvm::Function* widen(llvm::Function& function, const LaneLayout& layout, const VectorUnit& unit) {
  llvm::Function* widened = Widener(function, layout, unit).run();
  widened->takeName(&function);
  function.eraseFromParent();
  return widened;
}

}  // namespace teracl::compiler
