#pragma once

// A fetch from a small table needs a clause of its own, where a read of local memory is part of the arithmetic. So each
// of the hardware's groups can copy the tables there first.

#include <vector>

#include "compiler/r600/legalize/legalize.h"

namespace teracl::r600::legalize {

// A stretch of a buffer or of the constant data. Both ends are multiples of 16.
struct Table {
  std::uint32_t pointer_word = 0;  // Of the argument block.
  std::uint32_t start = 0;         // In bytes from that pointer.
  std::uint32_t end = 0;
};

// Marks the lookups of a prepared kernel: its cached fetches from a small table, at an index that is more than a sum of
// ids and counters. Returns a guess at how many of those that suit local memory each work-item runs.
unsigned mark_lookups(llvm::Function& kernel);

// Makes the lookups of a prepared kernel without local memory read from there, where the returned tables must lie in a
// row. Changes nothing, and returns none, if together they are too large.
[[nodiscard]] std::vector<Table> read_tables_locally(LegalFunction& legal, const Chip& chip);

// Makes a finished and regrouped kernel start by copying them, with all `threads` of the hardware's group.
void copy_tables(LegalFunction& legal, const std::vector<Table>& tables, const Chip& chip,
                 const compiler::Extent& threads);

}  // namespace teracl::r600::legalize
