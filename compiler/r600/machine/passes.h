#pragma once

// The passes after selection, in the order in which they run. Each throws CompileError if it cannot do its job.

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/machine/ir.h"

namespace teracl::r600::machine {

// Removes what neither an effect nor Shader::spill_index depends on.
void remove_dead_code(Shader& shader);

// Moves arithmetic up into blocks that seem to have slots to spare. It needs the variables as selection left them.
void hoist_into_empty_slots(Shader& shader, Family family);

// Merges the two variables of a copy wherever they never need to differ, those of inner loops first.
void coalesce_copies(Shader& shader);

// Keeps variables in memory until at most `budget` are live at once. Returns the bytes that each work-item needs.
unsigned spill_variables(Shader& shader, Family family, unsigned budget);

// Pins variables to the channels and tuples that instructions demand, with copies where demands clash. Afterwards each
// ALU operation fits an empty group, and the scheduler chooses only the channels of variables with one definition.
void constrain_operands(Shader& shader, Family family);

struct ScheduleOptions {
  unsigned pressure_limit = 96;  // no instruction moves up if more variables than this would be live
  bool lacks_registers = false;  // so stores free theirs early
  bool reorder = true;           // otherwise only neighbours share a group
  bool forward = true;           // through PV and PS
  bool pair_local_reads = true;
};

// Orders each block into groups and clauses, and gives every variable a channel.
void schedule(Shader& shader, Family family, const ScheduleOptions& options);

// Gives every variable a register below `gprs`, or a clause temporary. Returns false if they do not fit.
[[nodiscard]] bool allocate_registers(Shader& shader, unsigned gprs, bool use_clause_temporaries);

// Writes out the clauses, the control flow around them and the waits for stores.
[[nodiscard]] Program emit_program(const Shader& shader, const Chip& chip);

// Runs the short arms of ifs under the predicate, even in waves that would have jumped over them.
void predicate_short_arms(Program& program, Family family);

}  // namespace teracl::r600::machine
