// Blocks are scheduled one by one, and a short one is mostly a chain with empty slots beside it. Those slots can do the
// work of later blocks for nothing.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/r600/machine/passes.h"
#include "compiler/r600/machine/slots.h"

namespace teracl::r600::machine {
namespace {

// Each guest may keep a register busy until its own block comes.
constexpr unsigned kMaxGuests = 12;
constexpr unsigned kMaxHosts = 4;

// A rough schedule of one block: each operation stands in the first group that follows its sources and has room.
struct Sketch {
  std::vector<unsigned> free_slots;  // for each group
  unsigned first_open = 0;
  unsigned next_lds_group = 0;
  std::vector<Instruction> guests;

  // Perhaps past the end.
  [[nodiscard]] unsigned find_room(unsigned earliest, unsigned width) const {
    unsigned group = std::max(earliest, first_open);
    while (group < free_slots.size() && free_slots[group] < width) ++group;
    return group;
  }

  void take(unsigned group, unsigned width) {
    if (group >= free_slots.size()) free_slots.resize(group + 1, kChannels);
    free_slots[group] -= width;
    constexpr unsigned kMemory = 64;  // Looking further back would take quadratic time.
    if (group > first_open + kMemory) first_open = group - kMemory;
  }
};

class Hoister {
 public:
  Hoister(Shader& shader, Family family)
      : shader_(shader),
        family_(family),
        definitions_(definition_counts(shader)),
        is_copied_(shader.variables.size()),
        births_(shader.variables.size()),
        sketches_(shader.blocks.size()) {
    for (const Block& block : shader.blocks) {
      for (const Instruction& instruction : block.instructions) {
        if (instruction.is_copy() && block.exit != Exit::Loop) is_copied_[instruction.sources[0].value] = true;
      }
    }
  }

  void run() {
    for (unsigned block = 0; block < shader_.blocks.size(); ++block) {
      std::vector<Instruction> staying;
      for (Instruction& instruction : shader_.blocks[block].instructions) {
        if (!shader_.blocks[block].is_rare && try_hoisting(instruction)) continue;
        sketch(instruction, block);
        staying.push_back(std::move(instruction));
      }
      shader_.blocks[block].instructions = std::move(staying);
      leave(block);
    }
    for (unsigned block = 0; block < shader_.blocks.size(); ++block) {
      std::vector<Instruction>& instructions = shader_.blocks[block].instructions;
      const bool branches = !instructions.empty() && instructions.back().is_predicate();
      instructions.insert(instructions.end() - (branches ? 1 : 0), sketches_[block].guests.begin(),
                          sketches_[block].guests.end());
    }
  }

 private:
  struct Birth {
    unsigned block = 0;
    unsigned readable_from = 0;  // a group of that block
  };

  // An open if or loop.
  struct Scope {
    std::size_t hosts;  // before it
    std::size_t first_host;
  };

  void leave(unsigned block) {
    if (!sketches_[block].free_slots.empty()) hosts_.push_back(block);
    const Exit exit = shader_.blocks[block].exit;
    if (exit == Exit::If || exit == Exit::Loop) scopes_.push_back({hosts_.size(), first_host_});
    if (exit == Exit::Loop) first_host_ = hosts_.size();
    if (exit == Exit::Else || exit == Exit::EndIf || exit == Exit::EndLoop) {
      hosts_.resize(scopes_.back().hosts);
      first_host_ = scopes_.back().first_host;
      if (exit != Exit::Else) scopes_.pop_back();
    }
  }

  // Nothing if a source is defined after the block.
  [[nodiscard]] std::optional<unsigned> earliest_group(const Instruction& instruction, unsigned block) const {
    unsigned earliest = 0;
    for (const Operand& source : instruction.sources) {
      if (!source.is_variable()) continue;
      const Birth& birth = births_[source.value];
      if (birth.block > block) return std::nullopt;
      if (birth.block == block) earliest = std::max(earliest, birth.readable_from);
    }
    return earliest;
  }

  [[nodiscard]] unsigned width_of(const Instruction& instruction) const {
    return std::popcount(filled_slots(instruction.op(), family_, 0));
  }

  void sketch(const Instruction& instruction, unsigned block) {
    Sketch& sketch = sketches_[block];
    unsigned ready = earliest_group(instruction, block).value_or(0);
    // Coalescing removes most copies.
    if (instruction.is<Alu>() && !instruction.is_copy()) {
      const bool is_lds = instruction.reads != 0 || instruction.writes != 0;
      const unsigned group =
          sketch.find_room(is_lds ? std::max(ready, sketch.next_lds_group) : ready, width_of(instruction));
      sketch.take(group, width_of(instruction));
      ready = group + 1;
      if (info(instruction.op()).has(kFillsQueueA)) sketch.take(sketch.find_room(ready++, 1), 1);
      if (is_lds) sketch.next_lds_group = ready;
    }
    instruction.for_each_result([&](Variable result) { births_[result] = {block, ready}; });
  }

  // What becomes a phi stays where it is, so that it can share the phi's register. A loop's first values can anyway.
  [[nodiscard]] bool can_move(const Instruction& instruction) const {
    bool can = instruction.is<Alu>() && instruction.op() != AluOp::Mov && !instruction.is_predicate() &&
               (instruction.reads | instruction.writes) == 0;
    instruction.for_each_read([&](Variable source) { can &= definitions_[source] <= 1; });
    instruction.for_each_result([&](Variable result) { can &= definitions_[result] == 1 && !is_copied_[result]; });
    return can;
  }

  bool try_hoisting(Instruction& instruction) {
    if (!can_move(instruction)) return false;
    const std::size_t first = std::max(first_host_, hosts_.size() - std::min<std::size_t>(hosts_.size(), kMaxHosts));
    for (const unsigned host : std::span(hosts_).subspan(first)) {
      Sketch& sketch = sketches_[host];
      const std::optional<unsigned> earliest = earliest_group(instruction, host);
      if (!earliest || sketch.guests.size() == kMaxGuests) continue;
      const unsigned group = sketch.find_room(*earliest, width_of(instruction));
      if (group >= sketch.free_slots.size()) continue;
      sketch.take(group, width_of(instruction));
      instruction.for_each_result([&](Variable result) { births_[result] = {host, group + 1}; });
      sketch.guests.push_back(std::move(instruction));
      return true;
    }
    return false;
  }

  Shader& shader_;
  Family family_;
  std::vector<unsigned> definitions_;
  std::vector<bool> is_copied_;
  std::vector<Birth> births_;
  std::vector<Sketch> sketches_;
  std::vector<unsigned> hosts_;  // the blocks that every item runs before the current one
  std::size_t first_host_ = 0;   // the first of them in the current loop
  std::vector<Scope> scopes_;
};

}  // namespace

void hoist_into_empty_slots(Shader& shader, Family family) {
  if (shader.blocks.size() > 1) Hoister(shader, family).run();
}

}  // namespace teracl::r600::machine
