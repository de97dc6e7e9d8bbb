#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "compiler/r600/machine/liveness.h"
#include "compiler/r600/machine/passes.h"

namespace teracl::r600::machine {
namespace {

// In `next = i + 1; use(i)`, the two can share a register only if the addition comes second. This moves such
// definitions down, where nothing in between needs them.
void sink_next_values(Block& block, const std::vector<Variable>& replaced) {
  struct Reads {
    unsigned first;
    unsigned last;
  };
  std::unordered_map<Variable, Reads> reads;
  std::vector<Instruction>& instructions = block.instructions;
  const auto replaced_by = [&](const Instruction& instruction) {
    return instruction.results[0] == kNoVariable ? kNoVariable : replaced[instruction.results[0]];
  };
  if (std::ranges::count(instructions, kNoVariable, replaced_by) == std::ssize(instructions)) return;
  for (unsigned index = 0; index < instructions.size(); ++index) {
    instructions[index].for_each_read(
        [&](Variable source) { reads.try_emplace(source, Reads{index, index}).first->second.last = index; });
  }

  std::vector<std::pair<unsigned, unsigned>> order;  // twice the place that it follows or has, and its index
  for (unsigned index = 0; index < instructions.size(); ++index) {
    order.emplace_back(2 * index, index);
    const Instruction& instruction = instructions[index];
    if (!reads.contains(replaced_by(instruction))) continue;
    if (!instruction.is<Alu>() || instruction.op() == AluOp::Mov || (instruction.reads | instruction.writes) != 0) {
      continue;
    }
    const unsigned last_read = reads.at(replaced_by(instruction)).last;
    bool can_sink = last_read > index && !instructions[last_read].is_predicate();
    instruction.for_each_result(
        [&](Variable result) { can_sink &= !reads.contains(result) || reads.at(result).first > last_read; });
    if (can_sink) order.back().first = (2 * last_read) + 1;
  }
  std::ranges::sort(order);
  std::vector<Instruction> sorted;
  sorted.reserve(order.size());
  for (const auto& [place, index] : order) sorted.push_back(std::move(instructions[index]));
  instructions = std::move(sorted);
}

// For each variable that becomes a phi's next value, that phi.
std::vector<Variable> replaced_phis(const Shader& shader) {
  const std::vector<unsigned> definitions = definition_counts(shader);
  std::vector<Variable> phi_of_input(shader.variables.size(), kNoVariable);
  std::vector<Variable> replaced(shader.variables.size(), kNoVariable);
  for (const Block& block : shader.blocks) {
    for (const Instruction& instruction : block.instructions) {
      if (!instruction.is_copy()) continue;
      const Variable source = instruction.sources[0].value;
      const Variable result = instruction.results[0];
      if (definitions[source] > 1) phi_of_input[source] = result;
      if (phi_of_input[result] != kNoVariable) replaced[source] = phi_of_input[result];
    }
  }
  return replaced;
}

// Sets of merged variables, each with the union of its members' ranges.
class Webs {
 public:
  explicit Webs(const Shader& shader) : ranges_(live_ranges(shader)), parents_(shader.variables.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Variable leader(Variable variable) {
    while (parents_[variable] != variable) variable = parents_[variable] = parents_[parents_[variable]];
    return variable;
  }

  void merge_if_compatible(Variable first, Variable second) {
    first = leader(first);
    second = leader(second);
    if (first == second) return;
    if (web(first).size() < web(second).size()) std::swap(first, second);
    Web& large = web(first);
    Web& small = web(second);
    for (const auto& [end, range] : small) {
      for (auto other = large.upper_bound(range.begin); other != large.end() && other->second.begin < end; ++other) {
        if (other->second.holds != range.holds) return;
      }
    }
    for (const auto& [end, range] : small) insert(large, range);
    webs_.erase(second);
    parents_[second] = first;
  }

 private:
  using Web = std::map<Position, Range>;  // disjoint ranges, by their ends

  static void insert(Web& web, Range range) {
    auto other = web.upper_bound(range.begin);
    while (other != web.end() && other->second.begin < range.end) {
      range.begin = std::min(range.begin, other->second.begin);
      range.end = std::max(range.end, other->second.end);
      other = web.erase(other);
    }
    web.emplace_hint(other, range.end, range);
  }

  Web& web(Variable leader) {
    const auto [entry, is_new] = webs_.try_emplace(leader);
    if (is_new) {
      for (const Range& range : ranges_[leader]) entry->second.emplace_hint(entry->second.end(), range.end, range);
    }
    return entry->second;
  }

  std::vector<std::vector<Range>> ranges_;
  std::vector<Variable> parents_;
  std::unordered_map<Variable, Web> webs_;
};

std::vector<const Instruction*> copies_by_loop_depth(const Shader& shader) {
  std::vector<const Instruction*> copies;
  for (const unsigned block : blocks_by_loop_depth(shader)) {
    for (const Instruction& instruction : shader.blocks[block].instructions) {
      if (instruction.is_copy() && !shader.variables[instruction.sources[0].value].is_input) {
        copies.push_back(&instruction);
      }
    }
  }
  return copies;
}

}  // namespace

void coalesce_copies(Shader& shader) {
  const std::vector<Variable> replaced = replaced_phis(shader);
  for (Block& block : shader.blocks) sink_next_values(block, replaced);

  const std::vector<const Instruction*> copies = copies_by_loop_depth(shader);
  if (copies.empty()) return;
  Webs webs(shader);
  for (const Instruction* copy : copies) webs.merge_if_compatible(copy->results[0], copy->sources[0].value);

  for (Block& block : shader.blocks) {
    for (Instruction& instruction : block.instructions) {
      for (Operand& source : instruction.sources) {
        if (source.is_variable()) source.value = webs.leader(source.value);
      }
      for (Variable& result : instruction.results) {
        if (result != kNoVariable) result = webs.leader(result);
      }
    }
    std::erase_if(block.instructions, [](const Instruction& instruction) {
      return instruction.is_copy() && instruction.results[0] == instruction.sources[0].value;
    });
  }
}

}  // namespace teracl::r600::machine
