#include <llvm/ADT/SmallPtrSet.h>

#include <bit>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/divergence.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

constexpr unsigned kMostRows = 4;
// Rows multiply the code, and with it the time to compile.
constexpr unsigned kInstructionBudget = 2400;

// The first dimension, which is nearly always the one that runs along memory, unless it would leave most lanes idle.
unsigned lane_dimension(const Extent& local_size) {
  if (local_size[0] >= 4) return 0;
  return std::ranges::max_element(local_size) - local_size.begin();
}

// Rows in another dimension share the loads that depend only on the lanes, so those come first.
std::optional<LaneLayout> with_rows(LaneLayout layout, const Extent& local_size, unsigned rows) {
  layout.rows = rows;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    layout.row_argument = kLocalIdX + dimension;
    if (layout.row_argument != layout.lane_argument && local_size.at(dimension) % rows == 0) return layout;
  }
  layout.row_argument = layout.lane_argument;
  layout.row_step = layout.width;
  return layout.lane_limit % (layout.width * rows) == 0 ? std::optional(layout) : std::nullopt;
}

// The registers that one row holds all through `loop`. Nothing if more rows would not speed the loop up: a barrier
// already interleaves blocks, and accesses lane by lane are bound by their number rather than by latency.
std::optional<unsigned> registers_per_row(const llvm::Loop& loop, const Divergence& divergence) {
  llvm::SmallPtrSet<const llvm::Value*, 16> held;
  for (const llvm::PHINode& phi : loop.getHeader()->phis()) held.insert(&phi);
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
      if (primitive_of(instruction) || instruction.isAtomic() || (pointer && divergence.shape_of(pointer).varying)) {
        return std::nullopt;
      }
      for (const llvm::Value* operand : instruction.operands()) {
        if (loop.isLoopInvariant(operand)) held.insert(operand);
      }
    }
  }
  unsigned registers = 2;
  for (const llvm::Value* value : held) {
    const Shape shape = divergence.shape_of(value);
    if (shape.varying && shape.per_row) registers += value->getType()->getScalarSizeInBits() > 32 ? 2 : 1;
  }
  return registers;
}

// The processor overlaps consecutive blocks by itself, unless a loop keeps the next one out of its sight.
bool rows_pay(llvm::Function& item, const BlockOrder& order, const LaneLayout& layout, unsigned registers) {
  if (item.getInstructionCount() * layout.rows > kInstructionBudget) return false;
  const Divergence divergence(order, argument_shapes(item, layout), layout.width);
  unsigned most = 0;
  for (const llvm::Loop* loop : order.loops().getLoopsInPreorder()) {
    if (loop->isInnermost()) most = std::max(most, registers_per_row(*loop, divergence).value_or(0));
  }
  // Values that a loop only reads cost little to keep in memory.
  return most != 0 && most * layout.rows <= registers + registers / 2;
}

}  // namespace

BlockShape choose_block_shape(llvm::Function& item, const Extent& local_size, unsigned max_width, unsigned registers) {
  const unsigned along = lane_dimension(local_size);
  const auto size = static_cast<unsigned>(local_size.at(along));
  BlockShape shape{.lanes = {.width = std::min(max_width, std::bit_ceil(size)),
                             .lane_argument = kLocalIdX + along,
                             .row_argument = kLocalIdX + along,
                             .lane_limit = size,
                             .spare_argument = kSpare}};
  if (shape.lanes.width > 1) {
    const BlockOrder order(item);
    for (unsigned rows = kMostRows; rows > 1 && !order.loops().empty(); rows /= 2) {
      const std::optional<LaneLayout> layout = with_rows(shape.lanes, local_size, rows);
      if (layout && rows_pay(item, order, *layout, registers)) {
        shape.lanes = *layout;
        break;
      }
    }
  }
  shape.step.at(along) = shape.lanes.width;
  shape.step.at(shape.lanes.row_argument - kLocalIdX) *= shape.lanes.rows;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    shape.count.at(dimension) = llvm::divideCeil(local_size.at(dimension), shape.step.at(dimension));
  }
  return shape;
}

}  // namespace teracl::compiler::cpu
