#pragma once

// Where variables are live. A masked work-item's registers are not written, so this is the ordinary liveness of one
// item's path through the blocks.

#include <vector>

#include "compiler/r600/machine/ir.h"

namespace teracl::r600::machine {

struct LiveSets {
  std::vector<Variable> in;
  std::vector<Variable> out;
};

// For each block.
[[nodiscard]] std::vector<LiveSets> live_sets(const Shader& shader);

// A group reads at an even position and writes at the next. An instruction outside any group counts as one.
using Position = unsigned;

// For each block, the position at which each instruction reads.
[[nodiscard]] std::vector<std::vector<Position>> read_positions(const Shader& shader);

struct Range {
  Position begin = 0;
  Position end = 0;  // exclusive
  // The variable itself, or the one that it is known to be a copy of throughout.
  Variable holds = kNoVariable;
};

// For each variable, in order.
[[nodiscard]] std::vector<std::vector<Range>> live_ranges(const Shader& shader);

// The most variables that are live at once.
[[nodiscard]] unsigned peak_pressure(const Shader& shader);

}  // namespace teracl::r600::machine
