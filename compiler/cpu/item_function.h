#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>

#include "compiler/cpu/abi.h"
#include "compiler/passes/block_order.h"
#include "compiler/passes/widen.h"
#include "compiler/sizes.h"

namespace llvm {
class ScalarEvolution;
}  // namespace llvm

namespace teracl::compiler {
class Divergence;
class PassRunner;
}  // namespace teracl::compiler

// The steps from a lowered kernel to a GroupFunction, in the order in which they run.
namespace teracl::compiler::cpu {

// The arguments of the item function: the kernel with no primitive left but the barrier.
enum ItemArgument : unsigned {
  kLaunch,
  kLocalArena,
  kPrivateArena,
  kFrame,  // This block's share of the saved values.
  kSpare,
  kGroupX,
  kLocalIdX = kGroupX + 3,
  kItemArgumentCount = kLocalIdX + 3,
};

// Where a phi's pointers all lie in one object, makes it a phi of offsets, as a loop that counts would have.
void index_pointer_phis(llvm::Function& kernel);

// Where a loop that only reads needs one component of a vector, loads the others once it has ended.
void load_late_components_after_loops(llvm::Function& kernel);

// Rewrites each address as a root, an i32 index and a constant, so that an index which counts up through the items is
// seen to do so whatever integer types it passed through. That is exact for objects of up to kSmallBufferBytes;
// `small_buffers` says that global memory is among them. Other indices are made 64 bits wide.
void narrow_addresses(llvm::Function& kernel, bool small_buffers);

// Replaces the kernel by its item function, which reads parameters and sizes from the launch block. Sets
// `arenas.local`. Its local id arguments range over `lane_space`: the local size, or all its items in one dimension.
[[nodiscard]] llvm::Function* bind_to_launch(llvm::Function& kernel, const KernelInfo& info, const Variant& variant,
                                             const Extent& lane_space, ArenaSizes& arenas);

// How a group is cut into blocks of items that run in lock step.
struct BlockShape {
  LaneLayout lanes;
  Extent step{1, 1, 1};   // A block's size.
  Extent count{1, 1, 1};  // Blocks in a group.
  // Whether lanes pay depends on the data: on how often they part, and how well branches are predicted without them.
  bool is_doubtful = false;

  [[nodiscard]] std::uint64_t blocks() const { return volume(count); }
};

enum class Lanes : std::uint8_t {
  One,
  WhereTheyPay,
  WhereTheyMayNot,  // The opposite of that, unless only one way is right.
  Always,
};

[[nodiscard]] BlockShape choose_block_shape(llvm::Function& item, const Extent& local_size, Lanes lanes);

// Whether the loops do little but walk along rows that are quicker done one item at a time: rows whose ends are read
// from memory, as in a sparse matrix, or rows whose elements can themselves fill the lanes.
[[nodiscard]] bool walks_rows_alone(PassRunner& passes, const BlockOrder& order, const Divergence& divergence);

// Whether the access has a row of memory for each lane, and moves along it by an element each time round the loop.
[[nodiscard]] bool walks_a_row(llvm::Instruction& access, const llvm::Loop& loop, const Divergence& divergence,
                               llvm::ScalarEvolution& evolution);

// Whether a loop tries the same exchange until it succeeds.
[[nodiscard]] bool waits_for_lock(const BlockOrder& order);

// Where each lane walks along a row of its own, unrolls the loop, so that merge_accesses() finds several steps at once.
// Returns whether there was such a loop.
bool unroll_row_walks(llvm::Function& item, const LaneLayout& lanes);

// Joins an item's accesses to neighbouring addresses into vectors, where those of neighbouring items are far apart.
void merge_accesses(llvm::Function& item, const LaneLayout& lanes);

// Moves allocas to the private arena, interleaved by lane where that is possible, and returns its size.
[[nodiscard]] std::uint64_t place_private_arrays(llvm::Function& item, const BlockShape& shape);

// Answers the questions that only the arenas' addresses can: a generic pointer's address space and, in a module with
// 32-bit pointers, what a pointer looks like in memory or as an integer.
void resolve_pointer_values(llvm::Function& item, const KernelInfo& info, unsigned address_bits,
                            std::uint64_t private_bytes);

// Turns each loop that retries a compare-and-exchange into a call, which widening makes for one lane after another.
void outline_retry_loops(llvm::Function& item);

// Where a loop's items leave it by their position, runs the rounds that they all take in a copy without masks.
void split_off_full_rounds(llvm::Function& item, const LaneLayout& lanes);

// Gives the function of one block. If guards or clamps keep the items within an edge, it calls a copy without them
// where all its items are within, and otherwise the original, a row at a time. `widen_item` replaces a function as
// widen() does.
using Widening = llvm::function_ref<llvm::Function*(llvm::Function&, const LaneLayout&)>;
[[nodiscard]] llvm::Function* widen_interior_apart(llvm::Function& item, const LaneLayout& lanes, Widening widen_item);

// Inlines and deletes every other function of the module.
void inline_helpers(llvm::Function& block);

// Marks the vector accesses that need no shuffles, with kInMemoryOrder.
void keep_memory_order(llvm::Function& item, const LaneLayout& lanes);

// Runs LLVM's vectorisers, for items that run one at a time.
void vectorize_loops(llvm::Function& item);

// Computes once what the steps above wrote out several times.
void merge_common_values(llvm::Function& item);

// Makes integer division by zero, and overflowing division, give some value rather than a signal. It follows widening,
// which may leave anything in the idle lanes of a divisor.
void guard_divisions(llvm::Function& block);

// Replaces the function of one block by the GroupFunction, and sets `arenas.saved`.
[[nodiscard]] llvm::Function* loop_over_groups(llvm::Function& block, const BlockShape& shape, ArenaSizes& arenas);

void avoid_llvm_faults(llvm::Function& group);

// Makes plain accesses of atomics that only one thread can see, and lets buffers lie at any address.
void settle_accesses(llvm::Function& group);

// The vector accesses to buffers that ask for a line which a later group will need.
enum class FetchAhead : std::uint8_t { Nowhere, OutsideLoops, Everywhere };

void optimize_group_function(llvm::Function& group, const BlockShape& shape, FetchAhead fetch_ahead);

// Returns whether any access got a prefetch.
bool fetch_for_later_groups(PassRunner& passes, const BlockShape& shape, FetchAhead where);

// Has a loop that updates a row of a buffer in place ask to own the lines ahead. Returns whether there was one.
bool fetch_for_updates(PassRunner& passes);

// Gives the addresses in innermost loops 64-bit counters. Returns whether there were any.
bool widen_counters(PassRunner& passes);

// For a processor without mask registers: keeps each mask as a vector of words. The old masks are left unused.
void keep_masks_in_words(llvm::Function& group);

// Marks the load of a pointer parameter through which alone its memory is reached.
inline constexpr const char* kDistinctBuffer = "teracl.distinct";

// Helpers of those steps.
[[nodiscard]] llvm::SmallVector<llvm::CallInst*> barriers_of(llvm::Function& function);
[[nodiscard]] llvm::Value* load_from_launch(llvm::IRBuilderBase& builder, llvm::Type* type, std::size_t offset);

}  // namespace teracl::compiler::cpu
