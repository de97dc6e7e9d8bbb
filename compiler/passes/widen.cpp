#include "compiler/passes/widen.h"

#include <bit>

#include "compiler/passes/lane_builder.h"
#include "compiler/passes/lock_step.h"

namespace teracl::compiler {
namespace {

using llvm::Value;

class Widener final : public LockStepRows {
 public:
  Widener(llvm::Function& original, const LaneLayout& layout, const VectorUnit& unit)
      : original_(original),
        layout_(layout),
        order_(original),
        divergence_(order_, argument_shapes(original, layout), layout.width),
        builder_(original, divergence_, layout, unit) {}

  llvm::Function* run() {
    llvm::Function* widened =
        llvm::Function::Create(original_.getFunctionType(), original_.getLinkage(), "", original_.getParent());
    widened->copyAttributesFrom(&original_);
    emit_in_lock_step(*widened, order_, divergence_, builder_, *this);
    return widened;
  }

  Values enter_function() override {
    for (const auto [argument, first] :
         llvm::zip_equal(original_.args(), builder_.GetInsertBlock()->getParent()->args())) {
      builder_.define(&argument, 0, {&first});
      for (unsigned row = 1; row < builder_.rows_of(&argument); ++row) {
        builder_.define(&argument, row, {builder_.CreateAdd(&first, builder_.getInt32(row * layout_.row_step))});
      }
    }
    Values all_lanes;
    for (unsigned row = 0; row < layout_.rows; ++row) {
      Value* ids = builder_.lanes(original_.getArg(layout_.lane_argument), row);
      all_lanes.push_back(
          layout_.lane_limit % layout_.width == 0
              ? llvm::ConstantInt::getTrue(builder_.lanes_of(builder_.getInt1Ty()))
              : builder_.CreateICmpSLT(ids, llvm::ConstantInt::get(ids->getType(), layout_.lane_limit)));
    }
    return all_lanes;
  }

  void emit_block(unsigned index, const Values& masks) override {
    llvm::BasicBlock& block = *order_.entries()[index].block;
    builder_.set_masks(masks, divergence_.route(index).has_all_lanes);
    for (llvm::Instruction& instruction : llvm::make_range(block.getFirstNonPHIIt(), std::prev(block.end()))) {
      for (unsigned row = 0; row < builder_.rows_of(&instruction); ++row) {
        builder_.define(&instruction, row,
                        is_holds_for_all(instruction) ? Components{none_fails(instruction.getOperand(0), masks)}
                                                      : widen_instruction(instruction, row));
      }
    }
  }

  Value* any(const Values& masks) override { return builder_.any(builder_.merged(masks)); }
  Value* common_condition(Value* original) override { return builder_.lane_zero(original, 0); }
  // An inactive lane's condition may be poison.
  Value* row_condition(Value* original, unsigned row) override {
    return builder_.CreateFreeze(builder_.lanes(original, row));
  }

  unsigned copies_of(const llvm::PHINode& phi) override { return builder_.rows_of(&phi); }

  llvm::SmallVector<llvm::Type*, 4> part_types(const llvm::PHINode& phi) override {
    if (!builder_.shape_of(&phi).varying) return {phi.getType()};
    llvm::SmallVector<llvm::Type*, 4> types = LaneBuilder::component_types(phi.getType());
    for (llvm::Type*& type : types) type = builder_.lanes_of(type);
    return types;
  }

  Values parts_for(const llvm::PHINode& phi, Value* original, unsigned row) override {
    if (!builder_.shape_of(&phi).varying) return {builder_.lane_zero(original, row)};
    return builder_.components(original, row);
  }

  void define(const llvm::PHINode& phi, unsigned row, Values parts) override {
    builder_.define(&phi, row, std::move(parts));
  }
  Value* absent(llvm::Type* type) override { return llvm::PoisonValue::get(type); }
  [[nodiscard]] bool sets_phis_early() const override { return true; }

 private:
  Value* none_fails(Value* condition, const Values& masks) {
    Values failures;
    for (const auto [row, mask] : llvm::enumerate(masks))
      failures.push_back(builder_.CreateAnd(mask, builder_.CreateNot(row_condition(condition, row))));
    return builder_.CreateNot(any(failures));
  }

  Components widen_instruction(llvm::Instruction& instruction, unsigned row) {
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      return widen_memory_access(builder_, instruction, row);
    }
    return widen_arithmetic(builder_, instruction, row);
  }

  llvm::Function& original_;
  LaneLayout layout_;
  BlockOrder order_;
  Divergence divergence_;
  LaneBuilder builder_;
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
