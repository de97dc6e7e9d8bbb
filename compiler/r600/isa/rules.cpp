#include "compiler/r600/isa/rules.h"

#include <algorithm>

namespace teracl::r600 {
namespace {

using Cycles = std::array<std::uint8_t, 3>;
constexpr std::array<Cycles, 6> kVectorCycles{{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}}};
constexpr std::array<Cycles, 4> kTransCycles{{{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}}};

unsigned swizzle_count(unsigned slot) { return slot == kTransSlot ? kTransCycles.size() : kVectorCycles.size(); }

// Counts distinct keys among a group's sources.
class KeySet {
 public:
  void add(std::uint64_t key) {
    if (std::find(keys_.begin(), keys_.begin() + size_, key) == keys_.begin() + size_) keys_[size_++] = key;
  }
  [[nodiscard]] unsigned size() const { return size_; }

 private:
  std::array<std::uint64_t, 15> keys_{};
  unsigned size_ = 0;
};

// Slot t loads these through the ports of its first cycles.
unsigned constants_of_any_kind(const AluInstruction& instruction) {
  return std::ranges::count_if(instruction.sources(), [](const Source& source) {
    return source.kind != Source::Kind::Gpr && !source.is_previous() && !source.is_queue();
  });
}

// Which register each channel's port reads in each cycle.
class Ports {
 public:
  bool reserve(const AluInstruction& instruction, unsigned slot, unsigned swizzle) {
    const unsigned first_cycle = slot == kTransSlot ? constants_of_any_kind(instruction) : 0;
    const auto sources = instruction.sources();
    for (unsigned i = 0; i < sources.size(); ++i) {
      const Source& source = sources[i];
      const unsigned cycle = read_cycle(slot, swizzle, i);
      if (source.kind != Source::Kind::Gpr) {
        if (source.is_previous() && cycle < first_cycle) return false;
        continue;
      }
      if (cycle < first_cycle) return false;
      const bool shares_first = i == 1 && slot != kTransSlot && sources[0].kind == Source::Kind::Gpr &&
                                key(sources[0]) == key(source) && sources[0].channel == source.channel;
      if (shares_first) continue;
      std::uint32_t& port = registers_[cycle][source.channel % kChannels];
      if (port != 0 && port != key(source)) return false;
      port = key(source);
    }
    return true;
  }

 private:
  static std::uint32_t key(const Source& source) { return source.value * 2 + (source.relative ? 2 : 1); }

  std::array<std::array<std::uint32_t, kChannels>, 3> registers_{};
};

// LLVM reads a queue only in the first cycle, and Mesa gives LDS instructions no other swizzle than the first.
bool is_proven_swizzle(const AluInstruction& instruction, unsigned slot, unsigned swizzle) {
  if (info(instruction.op).encoding == AluEncoding::Lds && swizzle != 0) return false;
  const auto sources = instruction.sources();
  for (unsigned i = 0; i < sources.size(); ++i) {
    if (sources[i].is_queue() && read_cycle(slot, swizzle, i) != 0) return false;
  }
  return true;
}

// Slot t has the fewest choices, so the search starts there and walks down. `remaining` slots are still open.
bool search_swizzles(AluGroup& group, unsigned remaining, const Ports& ports) {
  while (remaining != 0 && !group.slots[remaining - 1]) --remaining;
  if (remaining == 0) return true;
  const unsigned slot = remaining - 1;
  AluInstruction& instruction = *group.slots[slot];
  unsigned tried = 0;  // swizzles that differ only in the cycles of other sources than registers are alike
  for (unsigned swizzle = 0; swizzle < swizzle_count(slot); ++swizzle) {
    Ports next = ports;
    if (!is_proven_swizzle(instruction, slot, swizzle) || !next.reserve(instruction, slot, swizzle)) continue;
    unsigned pattern = 0;
    for (unsigned i = 0; i < instruction.sources().size(); ++i) {
      if (instruction.src[i].kind == Source::Kind::Gpr) pattern = pattern * 3 + read_cycle(slot, swizzle, i);
    }
    if ((tried >> pattern & 1) != 0) continue;
    tried |= 1U << pattern;
    if (search_swizzles(group, slot, next)) {
      instruction.bank_swizzle = swizzle;
      return true;
    }
  }
  return false;
}

bool same_buffer(const KcacheSet& set, const Source& constant) {
  return set.lines != 0 && set.bank == constant.bank && set.bank_index == constant.bank_index;
}

}  // namespace

bool fits_slot(AluOp op, Family family, unsigned slot) {
  switch (info(op).slots(family)) {
    case Slots::None: return false;
    case Slots::Any: return slot <= kTransSlot;
    case Slots::Trans: return slot == kTransSlot;
    default: return slot < kTransSlot;
  }
}

unsigned literal_count(const AluGroup& group) {
  KeySet values;
  for (const auto& instruction : group.slots) {
    if (!instruction) continue;
    for (const Source& source : instruction->sources()) {
      if (source.kind == Source::Kind::Literal) values.add(source.value);
    }
  }
  return values.size();
}

bool needs_filler(const AluGroup& group) {
  const auto& trans = group.slots[kTransSlot];
  return trans && info(trans->op).evergreen != Slots::Trans && !group.slots[trans->dst.channel % kChannels];
}

unsigned clause_slots(const AluGroup& group) {
  const unsigned instructions = std::ranges::count_if(group.slots, [](const auto& slot) { return slot.has_value(); });
  return instructions + (needs_filler(group) ? 1 : 0) + (literal_count(group) + 1) / 2;
}

bool constant_ports_fit(const AluGroup& group) {
  KeySet halves;
  for (const auto& instruction : group.slots) {
    if (!instruction) continue;
    for (const Source& source : instruction->sources()) {
      if (source.kind != Source::Kind::Constant) continue;
      halves.add(std::uint64_t{source.value} << 16 | source.bank << 8 | static_cast<unsigned>(source.bank_index) << 1 |
                 source.channel / 2);
    }
  }
  const auto& trans = group.slots[kTransSlot];
  return halves.size() <= 2 && (!trans || constants_of_any_kind(*trans) <= 2);
}

unsigned read_cycle(unsigned slot, unsigned bank_swizzle, unsigned source) {
  return (slot == kTransSlot ? kTransCycles[bank_swizzle] : kVectorCycles[bank_swizzle])[source];
}

bool read_ports_fit(const AluGroup& group) {
  Ports ports;
  for (unsigned slot = 0; slot < group.slots.size(); ++slot) {
    const auto& instruction = group.slots[slot];
    if (!instruction) continue;
    if (instruction->bank_swizzle >= swizzle_count(slot)) return false;
    if (!ports.reserve(*instruction, slot, instruction->bank_swizzle)) return false;
  }
  return true;
}

bool assign_bank_swizzles(AluGroup& group) { return search_swizzles(group, group.slots.size(), Ports{}); }

std::optional<unsigned> find_kcache_set(const KcacheSets& sets, const Source& constant) {
  const unsigned line = constant.value / kKcacheLineVec4s;
  for (unsigned i = 0; i < sets.size(); ++i) {
    if (same_buffer(sets[i], constant) && line - sets[i].line < sets[i].lines) return i;
  }
  return std::nullopt;
}

bool lock_constant(KcacheSets& sets, const Source& constant, unsigned usable_sets) {
  if (find_kcache_set(sets, constant)) return true;
  const unsigned line = constant.value / kKcacheLineVec4s;
  if (line > UINT8_MAX) return false;
  const auto usable = std::span(sets).first(usable_sets);
  for (KcacheSet& set : usable) {
    if (same_buffer(set, constant) && set.lines == 1 && (line == set.line + 1U || line + 1 == set.line)) {
      set.line = std::min<unsigned>(set.line, line);
      set.lines = 2;
      return true;
    }
  }
  const auto unused = std::ranges::find(usable, 0, &KcacheSet::lines);
  if (unused == usable.end()) return false;
  *unused = {constant.bank, static_cast<std::uint8_t>(line), 1, constant.bank_index};
  return true;
}

unsigned stack_size(const Chip& chip, StackDepth depth) {
  if (depth == StackDepth{}) return 0;
  const unsigned spare = (depth.pushes != 0 ? 1 : 0) + (chip.family == Family::Cayman ? 2 : 0);
  return (depth.loops * chip.stack_entry_elements + depth.pushes + spare + 3) / 4;
}

bool can_push_before(const Chip& chip, StackDepth depth) {
  switch (chip.push_erratum) {
    case PushErratum::None: return true;
    case PushErratum::NestedLoops: return depth.loops < 2;
    // Mesa avoids the last element of each entry and the one before; LLVM all that lies past the first entry.
    case PushErratum::EntryBoundary: return depth.pushes + 1 < chip.stack_entry_elements;
  }
  return false;
}

}  // namespace teracl::r600
