#pragma once

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/passes/divergence.h"
#include "compiler/passes/widen.h"

namespace teracl::compiler {

// One row of a widened value. A varying value is a vector of lanes for each of its components (the elements of a
// vector, the fields of a struct, or itself). Any other is just lane 0, in its own type.
using Components = llvm::SmallVector<llvm::Value*, 4>;
// One vector of i1 for each row.
using Masks = llvm::SmallVector<llvm::Value*, 4>;

// Emits the code of a widened function, and knows what each original value has become.
class LaneBuilder : public llvm::IRBuilder<llvm::InstSimplifyFolder> {
 public:
  LaneBuilder(const llvm::Function& original, const Divergence& divergence, const LaneLayout& layout,
              const VectorUnit& unit);

  [[nodiscard]] const VectorUnit& unit() const { return unit_; }
  [[nodiscard]] unsigned width() const { return layout_.width; }
  [[nodiscard]] unsigned original_size() const { return original_size_; }  // In instructions.
  [[nodiscard]] Shape shape_of(const llvm::Value* original) const { return divergence_.shape_of(original); }
  [[nodiscard]] unsigned rows_of(const llvm::Value* original) const;
  [[nodiscard]] llvm::VectorType* lanes_of(llvm::Type* type) const;
  [[nodiscard]] static llvm::SmallVector<llvm::Type*, 4> component_types(llvm::Type* type);

  void define(const llvm::Value* original, unsigned row, Components components);
  // Of a value that is not varying.
  [[nodiscard]] llvm::Value* lane_zero(llvm::Value* original, unsigned row) const;
  // Every lane, whatever the shape.
  [[nodiscard]] Components components(llvm::Value* original, unsigned row);
  [[nodiscard]] llvm::Value* lanes(llvm::Value* original, unsigned row) { return components(original, row).front(); }
  // A scalar where all lanes are the same, and otherwise every lane.
  [[nodiscard]] llvm::Value* scalar_or_lanes(llvm::Value* original, unsigned row);
  // 0, stride, 2 * stride and so on.
  [[nodiscard]] llvm::Constant* steps(llvm::Type* integer, std::int64_t stride) const;

  // Between a vector of lanes for each component, and as many vectors that hold the same in memory order.
  [[nodiscard]] Components interleave(const Components& components);
  [[nodiscard]] Components deinterleave(const Components& chunks);
  // Between components and the lanes of an integer that has the same bytes.
  [[nodiscard]] llvm::Value* pack(const Components& components);
  [[nodiscard]] Components unpack(llvm::Value* packed, llvm::Type* element);
  [[nodiscard]] Components cut_into_chunks(llvm::Value* elements);

  [[nodiscard]] llvm::Value* spare_address() const {
    return GetInsertBlock()->getParent()->getArg(layout_.spare_argument);
  }

  // Starts on an original block. At least one of its masks has an active lane.
  void set_masks(Masks masks, bool every_row_active);
  // The lanes for which `instruction` runs in that row. One that rows share runs for the lanes of any.
  [[nodiscard]] llvm::Value* mask_for(const llvm::Instruction& instruction, unsigned row);
  [[nodiscard]] bool may_be_idle(const llvm::Instruction& instruction) const;
  [[nodiscard]] llvm::Value* merged(const Masks& masks);
  [[nodiscard]] llvm::Value* mask_bits(llvm::Value* mask) { return CreateBitCast(mask, getIntNTy(width())); }
  [[nodiscard]] llvm::Value* any(llvm::Value* mask) { return CreateIsNotNull(mask_bits(mask)); }
  [[nodiscard]] llvm::Value* all(llvm::Value* mask) { return CreateIsNull(CreateNot(mask_bits(mask))); }
  [[nodiscard]] static bool is_full(const llvm::Value* mask);

  [[nodiscard]] llvm::BasicBlock* new_block();
  // Both sides give the same types of component. `otherwise` may be empty where there are none.
  Components branch(llvm::Value* condition, llvm::function_ref<Components()> then,
                    llvm::function_ref<Components()> otherwise = {});
  // Runs a scalar copy of `instruction` for each active lane in turn.
  Components for_each_lane(llvm::Instruction& instruction, unsigned row);
  // A copy of `instruction` on the operands that `operand_for` gives.
  llvm::Instruction* insert_copy(const llvm::Instruction& instruction,
                                 llvm::function_ref<llvm::Value*(llvm::Value*)> operand_for);
  // One lane of an original value, in its own type.
  [[nodiscard]] llvm::Value* extract_lane(llvm::Value* original, unsigned row, llvm::Value* lane);

 private:
  [[nodiscard]] Components split(llvm::Value* value);
  [[nodiscard]] bool moves_in_quads(const Components& vectors) const;
  [[nodiscard]] Components transpose_quads(const Components& vectors);
  [[nodiscard]] Components move_quads(const Components& vectors, llvm::function_ref<unsigned(unsigned)> source_of);

  const Divergence& divergence_;
  LaneLayout layout_;
  VectorUnit unit_;
  unsigned original_size_;
  llvm::DenseMap<std::pair<const llvm::Value*, unsigned>, Components> values_;
  Masks masks_;
  bool every_row_active_ = true;
};

// Each gives one row of the widened instruction.
Components widen_arithmetic(LaneBuilder& builder, llvm::Instruction& instruction, unsigned row);
Components widen_atomic(LaneBuilder& builder, llvm::Instruction& instruction, unsigned row);
Components widen_division(LaneBuilder& builder, llvm::Instruction& instruction, unsigned row);
Components widen_memory_access(LaneBuilder& builder, llvm::Instruction& instruction, unsigned row);

}  // namespace teracl::compiler
