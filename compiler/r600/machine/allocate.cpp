// The scheduler has chosen each variable's channel. This finds the lowest register that is free there for its whole
// life.

#include <algorithm>
#include <bitset>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/r600/machine/liveness.h"
#include "compiler/r600/machine/passes.h"

namespace teracl::r600::machine {
namespace {

// Variables that share a register.
struct Unit {
  // In the order of allocation: the more a unit demands, the sooner it chooses.
  enum class Kind : std::uint8_t { Input, AcrossBlocks, Tuple, AcrossClauses, WithinClause };

  std::vector<Variable> members;
  Kind kind = Kind::WithinClause;
  Position start = ~Position{0};
};

class Allocator {
 public:
  explicit Allocator(Shader& shader) : shader_(shader), ranges_(live_ranges(shader)), avoid_(shader.variables.size()) {
    const auto positions = read_positions(shader);
    for (unsigned block = 0; block < shader.blocks.size(); ++block) {
      survey(shader.blocks[block].instructions, positions[block]);
    }
    for (unsigned index = 0; index < shader.frame_registers; ++index) {
      taken_[kKernelInputGprs + index][kFrameChannel].emplace(~Position{0}, 0);
    }
  }

  bool run(unsigned gprs, bool use_clause_temporaries) {
    return std::ranges::all_of(units(), [&](const Unit& unit) {
      if (unit.kind == Unit::Kind::Input) {
        occupy(unit, shader_.variables[unit.members.front()].gpr);
        return true;
      }
      if (unit.kind == Unit::Kind::WithinClause && use_clause_temporaries &&
          place(unit, kFirstClauseTemporary, kGprs, {})) {
        return true;
      }
      return place(unit, 0, gprs, registers_to_avoid(unit)) || place(unit, 0, gprs, {});
    });
  }

 private:
  struct Place {
    unsigned block = 0;
    unsigned alu_clause = 0;  // 0 outside any
  };

  void survey(std::span<const Instruction> instructions, std::span<const Position> positions) {
    ++blocks_;
    unsigned clause_start = 0;
    for (unsigned index = 0; index < instructions.size(); ++index) {
      const Instruction& instruction = instructions[index];
      if (!instruction.joins_clause) {
        clause_start = index;
        ++clauses_;
      }
      places_.resize((positions[index] / 2) + 1);
      places_.back() = {blocks_, instruction.is<Alu>() ? clauses_ : 0};
      if (!instruction.is<Load>()) continue;
      // A fetch clause must be split where an address lies in a register that it has written, in whichever channel.
      for (const Instruction& earlier : instructions.subspan(clause_start, index - clause_start)) {
        earlier.for_each_result([&](Variable result) {
          instruction.for_each_read([&](Variable address) {
            avoid_[result].push_back(address);
            avoid_[address].push_back(result);
          });
        });
      }
    }
  }

  [[nodiscard]] Place place_at(Position position) const {
    return position / 2 < places_.size() ? places_[position / 2] : Place{};
  }

  [[nodiscard]] Unit::Kind kind_of(Variable variable) const {
    if (shader_.variables[variable].is_input) return Unit::Kind::Input;
    const Place first = place_at(ranges_[variable].front().begin);
    const Place last = place_at(ranges_[variable].back().end - 1);
    if (first.block == 0 || first.block != last.block || ends_block(ranges_[variable].back())) {
      return Unit::Kind::AcrossBlocks;
    }
    if (shader_.variables[variable].tuple != kNoVariable) return Unit::Kind::Tuple;
    return first.alu_clause != 0 && first.alu_clause == last.alu_clause ? Unit::Kind::WithinClause
                                                                        : Unit::Kind::AcrossClauses;
  }

  [[nodiscard]] bool ends_block(const Range& range) const {
    return range.end % 2 == 0 && place_at(range.end).block == 0;
  }

  [[nodiscard]] std::vector<Unit> units() const {
    std::vector<Unit> all;
    std::unordered_map<Variable, unsigned> unit_of_tuple;
    for (Variable variable = 0; variable < ranges_.size(); ++variable) {
      if (ranges_[variable].empty()) continue;
      const Variable tuple = shader_.variables[variable].tuple;
      const std::size_t index =
          tuple == kNoVariable ? all.size() : unit_of_tuple.try_emplace(tuple, all.size()).first->second;
      Unit& unit = index == all.size() ? all.emplace_back() : all[index];
      unit.members.push_back(variable);
      unit.kind = std::min(unit.kind, kind_of(variable));
      unit.start = std::min(unit.start, ranges_[variable].front().begin);
    }
    std::ranges::sort(all, {}, [](const Unit& unit) { return std::tuple(unit.kind, unit.start, unit.members[0]); });
    return all;
  }

  [[nodiscard]] std::bitset<kGprs> registers_to_avoid(const Unit& unit) const {
    std::bitset<kGprs> registers;
    for (const Variable member : unit.members) {
      for (const Variable other : avoid_[member]) {
        if (shader_.variables[other].gpr != VariableInfo::kUnallocated) registers.set(shader_.variables[other].gpr);
      }
    }
    return registers;
  }

  [[nodiscard]] bool is_free(const Unit& unit, unsigned gpr) const {
    return std::ranges::all_of(unit.members, [&](Variable member) {
      const auto& taken = taken_[gpr][shader_.variables[member].channel()];
      return std::ranges::all_of(ranges_[member], [&](const Range& range) {
        const auto next = taken.upper_bound(range.begin);
        return next == taken.end() || next->second >= range.end;
      });
    });
  }

  bool place(const Unit& unit, unsigned first, unsigned end, const std::bitset<kGprs>& avoided) {
    for (unsigned gpr = first; gpr < end; ++gpr) {
      if (avoided[gpr] || !is_free(unit, gpr)) continue;
      occupy(unit, gpr);
      return true;
    }
    return false;
  }

  void occupy(const Unit& unit, unsigned gpr) {
    for (const Variable member : unit.members) {
      VariableInfo& variable = shader_.variables[member];
      variable.gpr = gpr;
      for (const Range& range : ranges_[member]) taken_[gpr][variable.channel()].emplace(range.end, range.begin);
    }
  }

  Shader& shader_;
  std::vector<std::vector<Range>> ranges_;
  std::vector<std::vector<Variable>> avoid_;
  std::vector<Place> places_;  // for each pair of positions; a block's own start is in block 0
  unsigned blocks_ = 0;
  unsigned clauses_ = 0;
  std::array<std::array<std::map<Position, Position>, kChannels>, kGprs> taken_;  // from each range's end to its begin
};

}  // namespace

bool allocate_registers(Shader& shader, unsigned gprs, bool use_clause_temporaries) {
  return Allocator(shader).run(gprs, use_clause_temporaries);
}

}  // namespace teracl::r600::machine
