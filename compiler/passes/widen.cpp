#include "compiler/passes/widen.h"

#include <llvm/ADT/SetVector.h>

#include <bit>

#include "compiler/passes/guarded_loads.h"
#include "compiler/passes/lane_builder.h"
#include "compiler/passes/lock_step.h"

namespace teracl::compiler {
namespace {

using llvm::Value;
using Instructions = llvm::ArrayRef<llvm::Instruction*>;
using InstructionSet = llvm::SetVector<llvm::Instruction*>;

class Widener final : public LockStepRows {
 public:
  Widener(llvm::Function& original, const LaneLayout& layout, const VectorUnit& unit)
      : original_(original),
        layout_(layout),
        order_(original),
        divergence_(order_, argument_shapes(original, layout), layout.width),
        builder_(original, divergence_, layout, unit),
        guarded_loads_(order_, builder_) {}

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
    const auto body =
        llvm::to_vector(llvm::make_pointer_range(llvm::make_range(block.getFirstNonPHIIt(), std::prev(block.end()))));
    const Instructions guarded = guarded_loads_.worth_copying(index, body);
    if (guarded.empty()) return emit(body);
    emit({body.begin(), guarded.begin()});
    emit_with_and_without_masks(emit_scalar_preamble(guarded), divergence_.route(index).has_all_lanes);
    emit({guarded.end(), body.end()});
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
  void emit(Instructions instructions) {
    for (llvm::Instruction* instruction : instructions) {
      for (unsigned row = 0; row < builder_.rows_of(instruction); ++row) {
        builder_.define(instruction, row, widen_instruction(*instruction, row));
      }
    }
  }

  // Emits the scalars that need nothing from memory, which later steps could not see through as phis. Gives the rest.
  InstructionSet emit_scalar_preamble(Instructions instructions) {
    InstructionSet rest;
    const auto is_in_rest = [&](Value* operand) { return rest.contains(llvm::dyn_cast<llvm::Instruction>(operand)); };
    for (llvm::Instruction* instruction : instructions) {
      if (instruction->mayReadOrWriteMemory() || builder_.shape_of(instruction).varying ||
          llvm::any_of(instruction->operand_values(), is_in_rest)) {
        rest.insert(instruction);
      } else {
        emit(instruction);
      }
    }
    return rest;
  }

  // Every value is merged, used later or not: widening an address or a truncation looks through its operands.
  void emit_with_and_without_masks(const InstructionSet& instructions, bool every_row_active) {
    llvm::SmallVector<std::pair<llvm::Instruction*, unsigned>> results;
    for (llvm::Instruction* instruction : instructions) {
      if (instruction->getType()->isVoidTy()) continue;
      for (unsigned row = 0; row < builder_.rows_of(instruction); ++row) results.emplace_back(instruction, row);
    }
    const auto emit_under = [&](const Masks& masks, bool has_every_row) {
      builder_.set_masks(masks, has_every_row);
      emit(instructions.getArrayRef());
      Components parts;
      for (const auto& [instruction, row] : results) parts.append(builder_.definition(instruction, row));
      return parts;
    };
    const Masks masks = builder_.masks();
    const Masks full(masks.size(), llvm::ConstantInt::getTrue(masks.front()->getType()));
    const Components merged = builder_.branch(
        builder_.all(builder_.CreateAnd(masks)), [&] { return emit_under(full, true); },
        [&] { return emit_under(masks, every_row_active); });
    llvm::ArrayRef<Value*> parts = merged;
    for (const auto& [instruction, row] : results) {
      const std::size_t count = builder_.definition(instruction, row).size();
      builder_.define(instruction, row, Components(parts.take_front(count)));
      parts = parts.drop_front(count);
    }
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
  GuardedLoads guarded_loads_;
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
