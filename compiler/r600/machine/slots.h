#pragma once

// How an ALU operation of the IR stands in the slots of a group.

#include "compiler/r600/machine/ir.h"

namespace teracl::r600::machine {

// One bit for each of x, y, z, w and t.
using SlotMask = unsigned;
inline constexpr SlotMask kTransMask = 1U << kTransSlot;

[[nodiscard]] Slots slot_class(AluOp op, Family family);

// How many slots have sources and results of their own: 1, 2 or 4.
[[nodiscard]] unsigned lane_count(AluOp op, Family family);

// The slots that the operation fills when Instruction::slot is `slot`.
[[nodiscard]] SlotMask filled_slots(AluOp op, Family family, unsigned slot);

// A variable without a register gets a number that stands for one.
[[nodiscard]] Source source_of(const Operand& operand, const Shader& shader);

// Puts the operation into `group`, with Instruction::slot taken as `slot`.
void fill_slots(AluGroup& group, const Instruction& instruction, unsigned slot, const Shader& shader, Family family);

// Locks the instruction's arguments in the constant cache. On failure some of them may be locked.
[[nodiscard]] bool lock_arguments(KcacheSets& sets, const Instruction& instruction, const Shader& shader);

}  // namespace teracl::r600::machine
