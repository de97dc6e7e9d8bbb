#include "compiler/r600/machine/liveness.h"

#include <algorithm>
#include <utility>

namespace teracl::r600::machine {
namespace {

constexpr unsigned kNoBlock = ~0U;

std::vector<std::vector<unsigned>> predecessors_of(const Shader& shader) {
  struct OpenLoop {
    unsigned header;
    std::vector<unsigned> breaks;
  };
  std::vector<std::vector<unsigned>> predecessors(shader.blocks.size() + 1);
  std::vector<unsigned> skipping;  // for each open if, the block that jumps over the current arm
  std::vector<OpenLoop> loops;
  for (unsigned block = 0; block < shader.blocks.size(); ++block) {
    std::vector<unsigned>& next = predecessors[block + 1];
    switch (shader.blocks[block].exit) {
      case Exit::If:
        next = {block};
        skipping.push_back(block);
        break;
      case Exit::Else:
        next = {skipping.back()};
        skipping.back() = block;
        break;
      case Exit::EndIf:
        next = {block, skipping.back()};
        skipping.pop_back();
        break;
      case Exit::Loop:
        next = {block};
        loops.push_back({block + 1, {}});
        break;
      case Exit::Break:
        next = {block};
        loops.back().breaks.push_back(block);
        break;
      case Exit::EndLoop:
        predecessors[loops.back().header].push_back(block);
        next = std::move(loops.back().breaks);
        loops.pop_back();
        break;
      case Exit::End: break;
    }
  }
  return predecessors;
}

// The blocks that read a variable before they define it, and those that define it, in order.
struct Mentions {
  std::vector<unsigned> exposed;
  std::vector<unsigned> defining;
};

std::vector<Mentions> mentions_of(const Shader& shader) {
  std::vector<Mentions> mentions(shader.variables.size());
  for (unsigned block = 0; block < shader.blocks.size(); ++block) {
    const auto ends_here = [&](const std::vector<unsigned>& blocks) {
      return !blocks.empty() && blocks.back() == block;
    };
    for (const Instruction& instruction : shader.blocks[block].instructions) {
      instruction.for_each_read([&](Variable source) {
        Mentions& entry = mentions[source];
        if (!ends_here(entry.defining) && !ends_here(entry.exposed)) entry.exposed.push_back(block);
      });
      instruction.for_each_result([&](Variable result) {
        if (!ends_here(mentions[result].defining)) mentions[result].defining.push_back(block);
      });
    }
  }
  return mentions;
}

void prepend(std::vector<Range>& reversed, Range range) {
  if (!reversed.empty() && reversed.back().begin == range.end && reversed.back().holds == range.holds) {
    reversed.back().begin = range.begin;
  } else {
    reversed.push_back(range);
  }
}

// Each block also has a position of its own at its start, so that an empty one has an extent. The last is the end.
std::vector<Position> block_starts(const Shader& shader) {
  std::vector<Position> starts{0};
  for (const Block& block : shader.blocks) {
    const unsigned groups = std::ranges::count(block.instructions, false, &Instruction::joins_group);
    starts.push_back(starts.back() + (2 * (groups + 1)));
  }
  return starts;
}

}  // namespace

std::vector<LiveSets> live_sets(const Shader& shader) {
  const auto predecessors = predecessors_of(shader);
  std::vector<Mentions> mentions = mentions_of(shader);
  std::vector<LiveSets> sets(shader.blocks.size());
  std::vector<Variable> defined_here(shader.blocks.size(), kNoVariable);
  for (Variable variable = 0; variable < mentions.size(); ++variable) {
    auto& [pending, defining] = mentions[variable];
    if (pending.empty()) continue;
    const auto add = [&](std::vector<Variable>& set) {
      if (!set.empty() && set.back() == variable) return false;
      set.push_back(variable);
      return true;
    };
    // Structuring adds paths that no work-item takes. They end here, instead of reaching back to the entry.
    unsigned first = defining.empty() ? kNoBlock : defining.front();
    if (shader.variables[variable].is_input) first = 0;
    for (const unsigned block : defining) defined_here[block] = variable;
    while (!pending.empty()) {
      const unsigned block = pending.back();
      pending.pop_back();
      if (!add(sets[block].in)) continue;
      for (const unsigned predecessor : predecessors[block]) {
        if (predecessor < first || !add(sets[predecessor].out)) continue;
        if (defined_here[predecessor] != variable) pending.push_back(predecessor);
      }
    }
  }
  return sets;
}

std::vector<std::vector<Position>> read_positions(const Shader& shader) {
  const std::vector<Position> starts = block_starts(shader);
  std::vector<std::vector<Position>> positions(shader.blocks.size());
  for (unsigned block = 0; block < shader.blocks.size(); ++block) {
    Position position = starts[block];
    for (const Instruction& instruction : shader.blocks[block].instructions) {
      if (!instruction.joins_group) position += 2;
      positions[block].push_back(position);
    }
  }
  return positions;
}

std::vector<std::vector<Range>> live_ranges(const Shader& shader) {
  const std::vector<LiveSets> sets = live_sets(shader);
  const std::vector<Position> starts = block_starts(shader);
  const auto positions = read_positions(shader);
  const std::vector<unsigned> definitions = definition_counts(shader);

  std::vector<std::vector<Range>> ranges(shader.variables.size());
  std::vector<Position> live_until(shader.variables.size());  // 0 while it is dead
  std::vector<unsigned> read_in(shader.variables.size(), kNoBlock);
  for (unsigned block = shader.blocks.size(); block-- > 0;) {
    for (const Variable variable : sets[block].out) live_until[variable] = starts[block + 1];
    const std::vector<Instruction>& instructions = shader.blocks[block].instructions;
    for (unsigned index = instructions.size(); index-- > 0;) {
      const Instruction& instruction = instructions[index];
      const Position written = positions[block][index] + 1;
      instruction.for_each_result([&](Variable result) {
        // A copy that is read in this block keeps its own name, which is what copies of it will hold.
        const bool mirrors =
            instruction.is_copy() && definitions[instruction.sources[0].value] == 1 && read_in[result] != block;
        const Position end = std::max(std::exchange(live_until[result], 0), written + 1);
        prepend(ranges[result], {written, end, mirrors ? instruction.sources[0].value : result});
      });
      instruction.for_each_read([&](Variable source) {
        live_until[source] = std::max(live_until[source], written);
        read_in[source] = block;
      });
    }
    for (const Variable variable : sets[block].in) {
      prepend(ranges[variable], {starts[block], std::exchange(live_until[variable], 0), variable});
    }
  }
  for (std::vector<Range>& reversed : ranges) std::ranges::reverse(reversed);
  return ranges;
}

unsigned peak_pressure(const Shader& shader) {
  std::vector<int> changes(block_starts(shader).back() + 1);
  for (const std::vector<Range>& ranges : live_ranges(shader)) {
    for (const Range& range : ranges) {
      ++changes[range.begin];
      --changes[range.end];
    }
  }
  int live = 0;
  int peak = 0;
  for (const int change : changes) peak = std::max(peak, live += change);
  return peak;
}

}  // namespace teracl::r600::machine
