#pragma once

// The limits that a scheduler works within. The validator asks the same functions. None of them allocates.

#include "compiler/r600/isa/program.h"

namespace teracl::r600 {

inline constexpr unsigned kMaxAluClauseSlots = 128;
inline constexpr unsigned kMaxClauseFetches = 16;
inline constexpr unsigned kMaxGroupLiterals = 4;
inline constexpr unsigned kMaxQueuedLdsResults = 4;  // as many as Mesa queues; the true depth is not known

// Whether an instruction with this opcode can stand in the slot, alone or as part of a wider operation.
[[nodiscard]] bool fits_slot(AluOp op, Family family, unsigned slot);

// Distinct literal values.
[[nodiscard]] unsigned literal_count(const AluGroup& group);

// The hardware sends an instruction to slot t only if it fits nowhere else or its channel's vector slot is taken, so
// the assembler fills that slot with a NOP when it must.
[[nodiscard]] bool needs_filler(const AluGroup& group);

// How many of a clause's slots the group takes: instructions, the filler and pairs of literals.
[[nodiscard]] unsigned clause_slots(const AluGroup& group);

// At most two (constant, xy or zw) pairs in the group, and two constants of any kind in slot t.
[[nodiscard]] bool constant_ports_fit(const AluGroup& group);

// The cycle, 0 to 2, in which a slot reads a source. The swizzle must exist: 0 to 5, or 0 to 3 in slot t.
[[nodiscard]] unsigned read_cycle(unsigned slot, unsigned bank_swizzle, unsigned source);

// Whether the GPR reads fit the ports under the bank swizzles that the instructions have.
[[nodiscard]] bool read_ports_fit(const AluGroup& group);

// Searches for bank swizzles under which they do. On failure the group is unchanged. Only the equality of register
// numbers matters, so before allocation they may be any numbers that stand for registers.
[[nodiscard]] bool assign_bank_swizzles(AluGroup& group);

// The set that holds a constant source, if any.
[[nodiscard]] std::optional<unsigned> find_kcache_set(const KcacheSets& sets, const Source& constant);

// Makes the first `usable_sets` (2, or 4 with ALU_EXTENDED) hold a constant source. On failure they are unchanged.
[[nodiscard]] bool lock_constant(KcacheSets& sets, const Source& constant, unsigned usable_sets = 2);

// What is on the control-flow stack.
struct StackDepth {
  unsigned loops = 0;
  unsigned pushes = 0;

  bool operator==(const StackDepth&) const = default;
};

// The STACK_SIZE that covers this depth, by Mesa's rule.
[[nodiscard]] unsigned stack_size(const Chip& chip, StackDepth depth);

// Whether ALU_PUSH_BEFORE is clear of the chip's erratum. `depth` includes the push itself.
[[nodiscard]] bool can_push_before(const Chip& chip, StackDepth depth);

}  // namespace teracl::r600
