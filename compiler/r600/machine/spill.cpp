// A spilled variable lives in its slot: each definition is stored at once, and a block loads it when it first needs it.
// What a block has loaded or defined stays in a register until something that is needed sooner wants the room.

#include <algorithm>
#include <limits>
#include <queue>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/error.h"
#include "compiler/r600/machine/liveness.h"
#include "compiler/r600/machine/passes.h"

namespace teracl::r600::machine {
namespace {

// The index of the instruction that next reads a variable. Those that only later blocks read lie past all of them,
// the further the less they are used.
using Distance = std::uint64_t;
constexpr Distance kDead = std::numeric_limits<Distance>::max();
constexpr Distance kLaterBlock = Distance{1} << 62;

constexpr unsigned kDwordBytes = 4;
constexpr unsigned kMaxFetchOffset = 0xFFFF;

class Spiller {
 public:
  Spiller(Shader& shader, Family family, unsigned budget)
      : shader_(shader), family_(family), budget_(budget), sets_(live_sets(shader)), states_(shader.variables.size()) {
    const std::vector<unsigned> depths = loop_depths(shader);
    for (unsigned block = 0; block < shader.blocks.size(); ++block) {
      const auto weigh = [&](Variable variable) {
        states_[variable].weight += Distance{1} << (3 * std::min(depths[block], 8U));
      };
      for (const Instruction& instruction : shader.blocks[block].instructions) {
        instruction.for_each_read(weigh);
        instruction.for_each_result(weigh);
      }
    }
  }

  unsigned run() {
    for (unsigned block = 0; block < shader_.blocks.size(); ++block) walk(block);
    const unsigned slots = assign_slots();
    if (slots == 0) return 0;
    rewriting_ = true;
    spill_address_ = shader_.add_variable();
    for (unsigned block = 0; block < shader_.blocks.size(); ++block) walk(block);
    return (slots + kChannels - 1) / kChannels * abi::kMaxAccessBytes;
  }

 private:
  struct State {
    Distance weight = 0;
    bool is_spilled = false;
    unsigned slot = 0;
    Distance next_read = kDead;    // kDead while it is not in a register
    Variable piece = kNoVariable;  // what stands for a spilled variable in a register
  };

  // When each of an instruction's sources and results is next read.
  struct NextReads {
    std::vector<Distance> sources;
    std::array<Distance, kChannels> results{};
  };

  std::vector<NextReads> next_reads(unsigned block, std::unordered_map<Variable, Distance>& next) const {
    for (const Variable variable : sets_[block].out) next[variable] = kLaterBlock - states_[variable].weight;
    const auto next_of = [&](Variable variable) { return next.try_emplace(variable, kDead).first->second; };
    const std::vector<Instruction>& instructions = shader_.blocks[block].instructions;
    std::vector<NextReads> all(instructions.size());
    for (unsigned index = instructions.size(); index-- > 0;) {
      const Instruction& instruction = instructions[index];
      for (unsigned lane = 0; lane < kChannels; ++lane) all[index].results[lane] = next_of(instruction.results[lane]);
      instruction.for_each_result([&](Variable result) { next[result] = kDead; });
      for (const Operand& source : instruction.sources) {
        all[index].sources.push_back(source.is_variable() ? next_of(source.value) : kDead);
      }
      instruction.for_each_read([&](Variable source) { next[source] = index; });
    }
    return all;
  }

  // The first walk chooses what to spill. The second makes room only among what was chosen, and writes the code.
  void walk(unsigned block) {
    std::unordered_map<Variable, Distance> first_reads;
    const std::vector<NextReads> next = next_reads(block, first_reads);
    for (const Variable variable : sets_[block].in) {
      if (!states_[variable].is_spilled) hold(variable, first_reads.at(variable));
    }
    std::vector<Instruction>& instructions = shader_.blocks[block].instructions;
    for (unsigned index = 0; index < instructions.size(); ++index) step(instructions[index], index, next[index]);
    for (const Variable variable : sets_[block].out) hold(variable, kDead);
    if (rewriting_) instructions = std::exchange(output_, {});
  }

  void step(const Instruction& original, unsigned index, const NextReads& next) {
    original.for_each_read([&](Variable source) {
      if (states_[source].next_read != kDead) return;
      hold(source, index);
      if (rewriting_) reload(states_[source]);
    });
    make_room(index);
    for (unsigned source = 0; source < original.sources.size(); ++source) {
      if (original.sources[source].is_variable()) hold(original.sources[source].value, next.sources[source]);
    }
    for (unsigned lane = 0; lane < kChannels; ++lane) {
      if (original.results[lane] != kNoVariable) hold(original.results[lane], next.results[lane]);
    }
    make_room(index);
    if (rewriting_) rewrite(original);
  }

  void hold(Variable variable, Distance next_read) {
    State& state = states_[variable];
    if (state.next_read != kDead) {
      --held_;
      evictable_.erase({state.next_read, variable});
    }
    state.next_read = next_read;
    if (next_read == kDead) return;
    ++held_;
    if (rewriting_ ? state.is_spilled : can_spill(variable)) evictable_.emplace(next_read, variable);
  }

  [[nodiscard]] bool can_spill(Variable variable) const {
    return !shader_.variables[variable].is_input && !before_spill_index_[variable];
  }

  void make_room(unsigned index) {
    while (held_ > budget_ && !evictable_.empty() && evictable_.rbegin()->first > index) {
      const Variable victim = evictable_.rbegin()->second;
      states_[victim].is_spilled = true;
      hold(victim, kDead);
    }
  }

  // Variables whose lives do not overlap share a slot.
  unsigned assign_slots() {
    const auto ranges = live_ranges(shader_);
    std::vector<std::pair<Position, Variable>> by_start;
    for (Variable variable = 0; variable < states_.size(); ++variable) {
      if (states_[variable].is_spilled) by_start.emplace_back(ranges[variable].front().begin, variable);
    }
    std::ranges::sort(by_start);
    using Lease = std::pair<Position, unsigned>;  // when a slot is free again
    std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
    for (const auto& [start, variable] : by_start) {
      unsigned slot = leases.size();
      if (!leases.empty() && leases.top().first <= start) {
        slot = leases.top().second;
        leases.pop();
      }
      states_[variable].slot = slot;
      leases.emplace(ranges[variable].back().end, slot);
    }
    return leases.size();
  }

  void rewrite(const Instruction& original) {
    Instruction instruction = original;
    for (Operand& source : instruction.sources) {
      if (source.is_variable() && states_[source.value].is_spilled) source.value = states_[source.value].piece;
    }
    for (Variable& result : instruction.results) {
      if (result != kNoVariable && states_[result].is_spilled) result = states_[result].piece = shader_.add_variable();
    }
    output_.push_back(std::move(instruction));
    original.for_each_result([&](Variable result) {
      if (states_[result].is_spilled) store(states_[result]);
      if (result == shader_.spill_index) {
        output_.push_back(make_alu(AluOp::LshlInt, spill_address_, {Operand::variable(result), Operand::immediate(2)}));
      }
    });
  }

  Operand add(Variable base, unsigned offset) {
    const Variable sum = shader_.add_variable();
    output_.push_back(make_alu(AluOp::AddInt, sum, {Operand::variable(base), Operand::immediate(offset)}));
    return Operand::variable(sum);
  }

  void store(const State& state) {
    const Operand index = add(shader_.spill_index, state.slot);
    output_.push_back(
        make_store(plain_store(family_), abi::Window::Scratch, index, {Operand::variable(state.piece)}, kSpillDomain));
    output_.back().spill_slot = state.slot;
  }

  void reload(State& state) {
    const unsigned offset = state.slot * kDwordBytes;
    const Operand address =
        offset <= kMaxFetchOffset ? Operand::variable(spill_address_) : add(spill_address_, offset & ~kMaxFetchOffset);
    Instruction load = make_load(abi::uncached_resource(abi::Window::Scratch), kDwordBytes, address,
                                 offset & kMaxFetchOffset, kSpillDomain, true);
    load.spill_slot = state.slot;
    load.results[0] = state.piece = shader_.add_variable();
    output_.push_back(std::move(load));
  }

  // What is defined before the spill area is known cannot be stored there.
  [[nodiscard]] std::vector<bool> find_early_variables() const {
    std::vector<bool> early(shader_.variables.size());
    for (const Instruction& instruction : shader_.blocks.front().instructions) {
      instruction.for_each_result([&](Variable result) { early[result] = true; });
      if (early[shader_.spill_index]) break;
    }
    return early;
  }

  Shader& shader_;
  Family family_;
  unsigned budget_;
  std::vector<LiveSets> sets_;
  std::vector<State> states_;
  std::vector<bool> before_spill_index_ = find_early_variables();
  Variable spill_address_ = kNoVariable;
  bool rewriting_ = false;
  unsigned held_ = 0;
  std::set<std::pair<Distance, Variable>> evictable_;
  std::vector<Instruction> output_;
};

}  // namespace

unsigned spill_variables(Shader& shader, Family family, unsigned budget) {
  if (peak_pressure(shader) <= budget) return 0;
  if (shader.spill_index == kNoVariable) {
    throw compiler::CompileError("the shader needs more registers than it may have, and has no memory to spill to");
  }
  return Spiller(shader, family, budget).run();
}

}  // namespace teracl::r600::machine
