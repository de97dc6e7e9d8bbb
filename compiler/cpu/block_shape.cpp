#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/InstIterator.h>

#include <bit>

#include "compiler/cpu/host.h"
#include "compiler/cpu/item_function.h"
#include "compiler/cpu/kernel_traits.h"
#include "compiler/passes/divergence.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

constexpr unsigned kMostRows = 8;
constexpr unsigned kLiveValues = 32;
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

// What a loop does for each row.
struct LoopProfile {
  unsigned carried = 0;  // In registers, as is the next.
  unsigned invariant = 0;
  unsigned size = 0;
  unsigned instructions = 0;
  unsigned gathers = 0;       // And scatters.
  unsigned walks = 0;         // Those of them that move along a row of memory for each lane.
  unsigned loads = 0;         // Of vectors that serve one row.
  unsigned shared_loads = 0;  // Of those that serve all.
  bool diverges = false;
  bool has_slow_steps = false;  // Division or atomics.
  bool carries_longs = false;
  bool has_barrier = false;
};

bool is_scattered(const Shape& address, unsigned rows) {
  constexpr std::int64_t kFarStride = 32;
  return (address.per_row || rows == 1) && (address.varying || std::abs(address.stride) >= kFarStride);
}

LoopProfile profile_of(const llvm::Loop& loop, const Divergence& divergence, unsigned rows,
                       llvm::ScalarEvolution& evolution) {
  const auto registers_for = [&](const llvm::Value* value) -> unsigned {
    const Shape shape = divergence.shape_of(value);
    return !shape.varying || !shape.per_row ? 0 : value->getType()->getScalarSizeInBits() > 32 ? 2 : 1;
  };
  LoopProfile profile{.has_barrier = llvm::any_of(loop.blocks(), has_barrier)};
  for (const llvm::PHINode& phi : loop.getHeader()->phis()) {
    profile.carried += registers_for(&phi);
    profile.carries_longs |= registers_for(&phi) > 1;
  }
  llvm::SmallPtrSet<const llvm::Value*, 16> seen;
  for (llvm::BasicBlock* block : loop.blocks()) {
    profile.diverges |= !divergence.shape_of(block->getTerminator()).uniform();
    profile.instructions += block->size();
    for (llvm::Instruction& instruction : *block) {
      profile.size += registers_for(&instruction);
      profile.has_slow_steps |= (instruction.isIntDivRem() || llvm::isa<llvm::AtomicCmpXchgInst>(instruction)) &&
                                divergence.shape_of(&instruction).varying;
      const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
      if (llvm::isa<llvm::LoadInst>(instruction) && !divergence.shape_of(address).same_in_lanes())
        ++(divergence.shape_of(address).per_row ? profile.loads : profile.shared_loads);
      if (address != nullptr && is_scattered(divergence.shape_of(address), rows)) {
        ++profile.gathers;
        profile.walks += walks_a_row(instruction, loop, divergence, evolution) ? 1 : 0;
      }
      for (const llvm::Value* operand : instruction.operands()) {
        if (loop.isLoopInvariant(operand) && seen.insert(operand).second) profile.invariant += registers_for(operand);
      }
    }
  }
  return profile;
}

// Whether the loop's own instructions far outnumber those of the loops inside it.
bool is_hot(const llvm::Loop& loop) {
  constexpr std::size_t kTimesMore = 4;
  std::size_t own = 0;
  std::size_t inner = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    const bool is_inner = llvm::any_of(loop, [&](const llvm::Loop* child) { return child->contains(block); });
    (is_inner ? inner : own) += block->size();
  }
  return own >= kTimesMore * inner;
}

// Of the hot loops, or of all.
llvm::SmallVector<LoopProfile> profiles_of(PassRunner& passes, const Divergence& divergence, unsigned rows,
                                           bool only_hot) {
  llvm::SmallVector<LoopProfile> profiles;
  for (const llvm::Loop* loop : passes.get<llvm::LoopAnalysis>().getLoopsInPreorder()) {
    if (only_hot && !is_hot(*loop)) continue;
    profiles.push_back(profile_of(*loop, divergence, rows, passes.get<llvm::ScalarEvolutionAnalysis>()));
  }
  return profiles;
}

// Rows hide the time that each iteration waits for the one before. That is worth more than registers: a unit with 16
// gains from as many rows as one with 32 does, although it keeps some of their values on the stack.
bool has_room(const LoopProfile& loop, unsigned rows) {
  constexpr unsigned kLongestLatencyBoundLoop = 8;
  if (rows == kMostRows &&
      (loop.diverges || loop.gathers != 0 || loop.size > kLongestLatencyBoundLoop || loop.loads > loop.shared_loads)) {
    return false;
  }
  // Each row of 64-bit values compares in two halves, and there are only seven mask registers.
  if (rows > 2 && loop.diverges && loop.carries_longs && host().unit.has_mask_registers) return false;
  const unsigned registers = rows == kMostRows ? host().registers : kLiveValues;
  const unsigned scratch = rows == kMostRows ? 0 : 2;
  // Values that a loop only reads cost little to keep in memory.
  return loop.carried * rows <= registers &&
         (loop.carried + loop.invariant + scratch) * rows <= registers + registers / 2;
}

// The processor overlaps consecutive blocks by itself, unless a loop or a long chain of arithmetic keeps the next one
// out of its sight.
bool rows_pay_without_loops(const llvm::Function& item, unsigned rows) {
  // A chain of arithmetic keeps a few values alive, and a row of doubles takes two registers for each.
  constexpr unsigned kValuesPerChain = 4;
  const bool has_doubles = llvm::any_of(llvm::instructions(item),
                                        [](const llvm::Instruction& step) { return step.getType()->isDoubleTy(); });
  return rows < kMostRows && rows * kValuesPerChain * (has_doubles ? 2 : 1) <= host().registers &&
         item.getInstructionCount() * rows <= kSmallGainBudget && has_long_arithmetic(item);
}

bool rows_pay_in_loops(PassRunner& passes, const Divergence& divergence, unsigned rows) {
  const unsigned size = passes.function().getInstructionCount() * rows;
  bool gains = false;
  for (const LoopProfile& profile : profiles_of(passes, divergence, rows, true)) {
    if (profile.has_barrier && 2 * profile.carried * rows > host().registers) return false;
    // A barrier interleaves blocks already, and leaves rows only their branches and loads to share. The loop over the
    // blocks shares those loads too, as long as they fit the registers.
    const bool shares = profile.diverges || profile.shared_loads > host().registers * 3 / 4;
    if (profile.has_barrier && (!shares || size > kSmallGainBudget)) continue;
    // More rows would be more streams of memory than the processor can follow, with no gather's latency to hide.
    if (profile.walks != 0 && profile.walks == profile.gathers) return false;
    if (!has_room(profile, rows)) return false;
    gains |= rows < kMostRows || profile.carried != 0;
  }
  return gains;
}

// Whether some lanes may leave a loop and come round to a barrier in it that the others reach by staying. The standard
// does not allow that in source code, but an optimiser can make it.
bool may_meet_out_of_step(const BlockOrder& order, const Divergence& divergence) {
  return llvm::any_of(order.loops().getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    return !loop->isOutermost() && llvm::any_of(loop->blocks(), has_barrier) &&
           divergence.route(order.index_of(loop->getLoopLatch())).skip_to.has_value();
  });
}

// Lanes that have parted pay in full for what the unit does slowly. Without scatters, even those that stay together may
// lose to a processor that runs several scalar instructions in a cycle.
bool may_be_quicker_alone(const LoopProfile& loop) {
  constexpr unsigned kInstructionsPerGather = 6;
  if (loop.has_barrier) return false;
  if (loop.diverges) return loop.gathers != 0 || loop.has_slow_steps;
  return !host().unit.has_scatter && (loop.gathers - loop.walks) * kInstructionsPerGather >= loop.instructions;
}

// Straight code that moves along bytes or shorts, and computes nothing wider, can fill the registers with them.
bool fills_registers_with_narrow_values(llvm::Function& item, const Divergence& divergence, unsigned width) {
  // A block at an edge moves each lane by itself.
  constexpr unsigned kMostLaneAccesses = 512;
  unsigned accesses = 0;
  for (llvm::Instruction& instruction : llvm::instructions(item)) {
    if (is_barrier(instruction) || instruction.isAtomic() || llvm::isa<llvm::AllocaInst>(instruction)) return false;
    const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
    const bool moves = address != nullptr && !divergence.shape_of(address).same_in_lanes();
    const llvm::Type* type = moves ? llvm::getLoadStoreType(&instruction) : instruction.getType();
    if (!moves && (type->isVoidTy() || !divergence.shape_of(&instruction).varying)) continue;
    if (!type->isIntegerTy() || width * type->getIntegerBitWidth() > 32 * host().width) return false;
    if (!moves) continue;
    const Shape place = divergence.shape_of(address);
    if (place.varying || place.stride * 8 != type->getIntegerBitWidth()) return false;
    ++accesses;
  }
  return width * accesses <= kMostLaneAccesses;
}

// Each width needs an analysis of its own: `i & 15` counts up through 16 lanes, and not through 32.
unsigned width_for_narrow_values(llvm::Function& item, const BlockOrder& order, LaneLayout lanes) {
  const unsigned widest = 4 * host().width;
  for (lanes.width *= 2; lanes.width <= widest && lanes.lane_limit % lanes.width == 0; lanes.width *= 2) {
    const Divergence divergence(order, argument_shapes(item, lanes), lanes.width);
    if (!fills_registers_with_narrow_values(item, divergence, lanes.width)) break;
  }
  return lanes.width / 2;
}

void refine(llvm::Function& item, BlockShape& shape, const Extent& local_size, Lanes lanes) {
  const BlockOrder order(item);
  const auto divergence_for = [&](const LaneLayout& layout) {
    return Divergence(order, argument_shapes(item, layout), layout.width);
  };
  const bool has_loops = !order.loops().empty();
  std::optional<PassRunner> passes;
  if (has_loops) passes.emplace(item);
  bool runs_alone = lanes == Lanes::WhereTheyMayNot;
  if (lanes != Lanes::Always && has_loops) {
    const Divergence divergence = divergence_for(shape.lanes);
    const bool is_forced = waits_for_lock(order) || may_meet_out_of_step(order, divergence);
    const bool is_better_alone = walks_rows_alone(*passes, order, divergence);
    shape.is_doubtful = !is_forced && (is_better_alone ||
                                       llvm::any_of(profiles_of(*passes, divergence, 1, false), may_be_quicker_alone));
    runs_alone = is_forced || is_better_alone != runs_alone;
  }
  if (runs_alone) {
    shape.lanes.width = 1;
    return;
  }
  if (lanes != Lanes::Always && !has_loops && !host().unit.has_mask_registers)
    shape.lanes.width = width_for_narrow_values(item, order, shape.lanes);
  const auto pays = [&](const LaneLayout& layout) {
    if (!has_loops) return rows_pay_without_loops(item, layout.rows);
    if (item.getInstructionCount() * layout.rows > (layout.rows == kMostRows ? kSmallGainBudget : kInstructionBudget))
      return false;
    const Divergence divergence = divergence_for(layout);
    return rows_pay_in_loops(*passes, divergence, layout.rows) && !may_meet_out_of_step(order, divergence);
  };
  for (unsigned rows = kMostRows; rows > 1; rows /= 2) {
    if (const auto taller = with_rows(shape.lanes, local_size, rows, has_loops); taller && pays(*taller)) {
      shape.lanes = *taller;
      return;
    }
  }
}

}  // namespace

BlockShape choose_block_shape(llvm::Function& item, const Extent& local_size, Lanes lanes) {
  const auto size = static_cast<unsigned>(local_size[0]);
  BlockShape shape{.lanes = {.width = lanes == Lanes::One ? 1 : std::min(host().width, std::bit_ceil(size)),
                             .lane_argument = kLocalIdX,
                             .row_argument = kLocalIdX,
                             .lane_limit = size,
                             .spare_argument = kSpare}};
  if (shape.lanes.width > 1) refine(item, shape, local_size, lanes);
  shape.step[0] = shape.lanes.width;
  shape.step.at(shape.lanes.row_argument - kLocalIdX) *= shape.lanes.rows;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    shape.count.at(dimension) = llvm::divideCeil(local_size.at(dimension), shape.step.at(dimension));
  }
  return shape;
}

}  // namespace teracl::compiler::cpu
