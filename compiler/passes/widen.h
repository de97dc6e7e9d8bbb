#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "compiler/passes/shape.h"
#include "compiler/passes/vector_unit.h"

namespace llvm {
class AtomicRMWInst;
class Function;
}  // namespace llvm

namespace teracl::compiler {

inline constexpr unsigned kSpareBytes = 128;

// Marks a vector load or store whose values may stay in memory order: one item's vector after another.
inline constexpr const char* kInMemoryOrder = "teracl.memory_order";
// Marks a store that should go past the caches where it fills whole lines. Its caller then needs a store fence.
inline constexpr const char* kPastCaches = "teracl.past_caches";
// Marks an access to an array that only this thread can reach, in which each lane's element lies beside the others'.
inline constexpr const char* kInterleaved = "teracl.interleaved";
// Marks a load from memory that nothing writes during the launch. One that all lanes share keeps the mark.
inline constexpr const char* kUnchanging = "teracl.unchanging";

// Whether no other thread can reach what the atomic updates.
[[nodiscard]] bool is_private_to_thread(const llvm::AtomicRMWInst& atomic);

// The work-items that one call of a widened function runs: `rows` interleaved rows of `width` SIMD lanes.
struct LaneLayout {
  unsigned width = 1;
  unsigned rows = 1;
  // The i32 arguments that count items. The first goes up by one from lane to lane, and the second, which may be the
  // same, by `row_step` from row to row. A call gives those of its first item, which are multiples of the block's size.
  unsigned lane_argument = 0;
  unsigned row_argument = 0;
  unsigned row_step = 1;
  // Lanes at which the lane argument reaches this do nothing. Every row has at least one lane below it.
  unsigned lane_limit = 1;
  // An argument that points to kSpareBytes which idle lanes may read and write in place of their own addresses.
  unsigned spare_argument = 0;
};

// The shapes of `function`'s arguments under `layout`.
[[nodiscard]] llvm::SmallVector<Shape> argument_shapes(const llvm::Function& function, const LaneLayout& layout);

// Replaces `function`, which runs one work-item and obeys the contract of a lowered kernel, by one with the same
// signature that runs a block of them in lock step. Idle lanes divide too, by whatever they hold.
[[nodiscard]] llvm::Function* widen(llvm::Function& function, const LaneLayout& layout, const VectorUnit& unit);

}  // namespace teracl::compiler
