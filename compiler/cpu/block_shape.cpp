#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/InstIterator.h>

#include <bit>

#include "compiler/cpu/host.h"
#include "compiler/cpu/item_function.h"
#include "compiler/cpu/kernel_traits.h"
#include "compiler/passes/divergence.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

constexpr unsigned kMostRows = 4;
// Rows multiply the code, and with it the time to compile.
constexpr unsigned kInstructionBudget = 2400;
constexpr unsigned kSmallGainBudget = 1000;

// Rows in another dimension share the loads that depend only on the lanes, which loops gain from. Straight code gains
// more from running through memory in order.
std::optional<LaneLayout> with_rows(LaneLayout layout, const Extent& local_size, unsigned rows, bool has_loops) {
  layout.rows = rows;
  for (unsigned dimension = 0; dimension < 3 && has_loops; ++dimension) {
    layout.row_argument = kLocalIdX + dimension;
    if (layout.row_argument != layout.lane_argument && local_size.at(dimension) % rows == 0) return layout;
  }
  layout.row_argument = layout.lane_argument;
  layout.row_step = layout.width;
  return layout.lane_limit % (layout.width * rows) == 0 ? std::optional(layout) : std::nullopt;
}

// The registers that one row holds all through `loop`.
unsigned registers_per_row(const llvm::Loop& loop, const Divergence& divergence, bool diverges) {
  llvm::SmallPtrSet<const llvm::Value*, 16> held;
  for (const llvm::PHINode& phi : loop.getHeader()->phis()) held.insert(&phi);
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      for (const llvm::Value* operand : instruction.operands()) {
        if (loop.isLoopInvariant(operand)) held.insert(operand);
      }
    }
  }
  unsigned registers = diverges && !host().unit.has_mask_registers ? 4 : 2;
  for (const llvm::Value* value : held) {
    const Shape shape = divergence.shape_of(value);
    if (shape.varying && shape.per_row) registers += value->getType()->getScalarSizeInBits() > 32 ? 2 : 1;
  }
  return registers;
}

bool has_barrier(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(), [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [](const llvm::Instruction& step) { return primitive_of(step) == Primitive::Barrier; });
  });
}

// The processor overlaps consecutive blocks by itself, unless a loop or a long chain of arithmetic keeps the next one
// out of its sight.
bool rows_pay(llvm::Function& item, const BlockOrder& order, const LaneLayout& layout, unsigned registers) {
  const unsigned size = item.getInstructionCount() * layout.rows;
  if (size > kInstructionBudget) return false;
  if (order.loops().empty()) return size <= kSmallGainBudget && has_long_arithmetic(item);

  const Divergence divergence(order, argument_shapes(item, layout), layout.width);
  unsigned most = 0;
  for (const llvm::Loop* loop : order.loops().getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    const bool diverges = !llvm::all_of(
        loop->blocks(), [&](llvm::BasicBlock* block) { return divergence.shape_of(block->getTerminator()).uniform(); });
    // A barrier interleaves blocks already, and leaves rows only their branches to share.
    if (has_barrier(*loop) && (!diverges || size > kSmallGainBudget)) continue;
    most = std::max(most, registers_per_row(*loop, divergence, diverges));
  }
  // Values that a loop only reads cost little to keep in memory.
  return most != 0 && most * layout.rows <= registers + registers / 2;
}

LaneLayout refine(llvm::Function& item, LaneLayout layout, const Extent& local_size, Lanes lanes) {
  const BlockOrder order(item);
  if (lanes == Lanes::WhereTheyPay && !order.loops().empty() &&
      (waits_for_lock(order) || walks_rows_alone(item, order, layout))) {
    layout.width = 1;
    return layout;
  }
  for (unsigned rows = kMostRows; rows > 1; rows /= 2) {
    const std::optional<LaneLayout> taller = with_rows(layout, local_size, rows, !order.loops().empty());
    if (taller && rows_pay(item, order, *taller, host().registers)) return *taller;
  }
  return layout;
}

}  // namespace

BlockShape choose_block_shape(llvm::Function& item, const Extent& local_size, Lanes lanes) {
  const auto size = static_cast<unsigned>(local_size[0]);
  BlockShape shape{.lanes = {.width = lanes == Lanes::One ? 1 : std::min(host().width, std::bit_ceil(size)),
                             .lane_argument = kLocalIdX,
                             .row_argument = kLocalIdX,
                             .lane_limit = size,
                             .spare_argument = kSpare}};
  if (shape.lanes.width > 1) shape.lanes = refine(item, shape.lanes, local_size, lanes);
  shape.step[0] = shape.lanes.width;
  shape.step.at(shape.lanes.row_argument - kLocalIdX) *= shape.lanes.rows;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    shape.count.at(dimension) = llvm::divideCeil(local_size.at(dimension), shape.step.at(dimension));
  }
  return shape;
}

}  // namespace teracl::compiler::cpu
