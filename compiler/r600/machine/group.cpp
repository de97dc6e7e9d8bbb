#include "compiler/r600/machine/group.h"

#include <algorithm>
#include <limits>

#include "compiler/r600/isa/rules.h"

namespace teracl::r600::machine {
namespace {

constexpr unsigned kReadCycles = 3;

bool is_lds(const Instruction& instruction) { return info(instruction.op()).encoding == AluEncoding::Lds; }
// A group has one of these at most, and then no predicate.
bool is_exclusive(const Instruction& instruction) {
  return is_lds(instruction) || instruction.is_pop() || instruction.uses_frame();
}

// The fewest slots that it takes from the group.
unsigned width_of(const Instruction& instruction, Family family) {
  if (instruction.op() == AluOp::GroupBarrier) return kTransSlot + 1;
  return std::popcount(filled_slots(instruction.op(), family, 0));
}

// A quick test that spares most hopeless searches for bank swizzles.
bool has_few_enough_reads(const AluGroup& group) {
  std::array<std::array<std::uint32_t, kReadCycles>, kChannels> registers{};
  std::array<unsigned, kChannels> counts{};
  for (const auto& slot : group.slots) {
    if (!slot) continue;
    for (const Source& source : slot->src) {
      if (source.kind != Source::Kind::Gpr) continue;
      const auto seen = std::span(registers[source.channel]).first(counts[source.channel]);
      if (std::ranges::find(seen, source.value) != seen.end()) continue;
      if (seen.size() == kReadCycles) return false;
      registers[source.channel][counts[source.channel]++] = source.value;
    }
  }
  return true;
}

}  // namespace

unsigned GroupBuilder::capacity() const { return family_ == Family::Cayman || has_lds_ ? kChannels : kMaxMembers; }

SlotMask GroupBuilder::choices_of(const Instruction& instruction) const {
  const AluOp op = instruction.op();
  if (op == AluOp::GroupBarrier || op == AluOp::MovaInt || is_lds(instruction)) return 1;
  if (instruction.writes == kFrameDomain) return 1U << kFrameChannel;
  const Variable result = instruction.results[0];
  const SlotMask channels = result == kNoVariable ? kAllChannels : shader_.variables[result].channels;
  switch (slot_class(op, family_)) {
    case Slots::Any: return is_exclusive(instruction) ? channels : channels | kTransMask;
    case Slots::Trans: return kTransMask;
    case Slots::Four: return 1;
    case Slots::Pair: return result != kNoVariable ? channels : shader_.variables[instruction.results[1]].channels >> 1;
    default: return channels;
  }
}

bool GroupBuilder::has_room_for(const Instruction& instruction, bool any_in_trans) const {
  if (empty()) return true;
  if (has_exclusive_ && (is_exclusive(instruction) || instruction.is_predicate())) return false;
  if (is_lds(instruction) && in_trans_) return false;
  const unsigned width = width_of(instruction, family_);
  if (width_ + width > capacity()) return false;
  if (slot_class(instruction.op(), family_) == Slots::Trans) return !has_lds_;
  return any_in_trans || width_ - (in_trans_ ? 1 : 0) + width <= kChannels;
}

// The cheapest way to seat the members in the vector slots, but for one in t. Without costs, the first.
std::optional<GroupBuilder::Assignment> GroupBuilder::assign(std::optional<unsigned> in_trans,
                                                             std::span<const ChannelCosts> costs) const {
  std::optional<Assignment> best;
  unsigned best_cost = std::numeric_limits<unsigned>::max();
  Assignment current{};
  const auto search = [&](const auto& self, unsigned member, SlotMask taken, unsigned cost) {
    if (cost >= best_cost) return;
    if (member == count_) {
      best = current;
      best_cost = cost;
      return;
    }
    for (SlotMask rest = members_[member].choices & (member == in_trans ? kTransMask : kAllChannels); rest != 0;
         rest &= rest - 1) {
      const unsigned slot = std::countr_zero(rest);
      const SlotMask filled = filled_slots(members_[member].instruction->op(), family_, slot);
      if ((filled & taken) != 0) continue;
      current[member] = slot;
      self(self, member + 1, taken | filled, costs.empty() || slot == kTransSlot ? cost : cost + costs[member][slot]);
    }
  };
  search(search, 0, 0, 0);
  return best;
}

AluGroup GroupBuilder::render(const Assignment& assignment) const {
  AluGroup group;
  for (unsigned member = 0; member < count_; ++member) {
    fill_slots(group, *members_[member].instruction, assignment[member], shader_, family_);
  }
  return group;
}

bool GroupBuilder::fits_with(std::optional<unsigned> in_trans) {
  const std::optional<Assignment> assignment = assign(in_trans, {});
  if (!assignment) return false;
  AluGroup group = render(*assignment);
  if (!has_few_enough_reads(group) || literal_count(group) > kMaxGroupLiterals || !constant_ports_fit(group) ||
      !assign_bank_swizzles(group)) {
    return false;
  }
  in_trans_ = in_trans;
  return true;
}

bool GroupBuilder::try_add(Instruction& instruction, bool any_in_trans) {
  KcacheSets kcache = clause_.kcache;
  if (!has_room_for(instruction, any_in_trans) || !lock_arguments(kcache, instruction, shader_)) return false;

  for (Operand& source : instruction.sources) {
    const auto* slot = std::ranges::find(clause_.previous, source.value);
    if (!source.is_variable() || slot == clause_.previous.end()) continue;
    source.kind = Operand::Kind::Previous;
    source.value = slot - clause_.previous.begin();
  }
  const SlotMask choices = choices_of(instruction);
  const unsigned added = count_++;
  members_[added] = {&instruction, choices};

  bool fits = fits_with(choices == kTransMask ? added : in_trans_);
  if (any_in_trans && !has_lds_ && !is_lds(instruction) && choices != kTransMask) {
    for (unsigned member = count_; member-- > 0 && !fits;) {
      if (member != in_trans_ && (members_[member].choices & kTransMask) != 0) fits = fits_with(member);
    }
  }
  if (!fits) {
    --count_;
    for (Operand& source : instruction.sources) {
      if (source.kind != Operand::Kind::Previous) continue;
      source.kind = Operand::Kind::Variable;
      source.value = clause_.previous[source.value];
    }
    return false;
  }
  clause_.kcache = kcache;
  width_ += width_of(instruction, family_);
  has_lds_ |= is_lds(instruction);
  has_exclusive_ |= is_exclusive(instruction);
  return true;
}

// What could stand in a vector slot reaches t only if that slot is taken, so a channel that is taken spares a filler.
unsigned GroupBuilder::trans_channel(const ChannelCosts& costs, const Assignment& assignment) const {
  const Instruction& instruction = *members_[*in_trans_].instruction;
  const AluGroup group = render(assignment);
  const bool could_be_vector = slot_class(instruction.op(), family_) == Slots::Any;
  return std::ranges::min({0U, 1U, 2U, 3U}, {}, [&](unsigned channel) {
    const bool is_allowed = (shader_.variables[instruction.results[0]].channels & (1U << channel)) != 0;
    return std::tuple(!is_allowed, could_be_vector && !group.slots[channel], costs[channel]);
  });
}

void GroupBuilder::close(std::span<const ChannelCosts> costs, bool forward) {
  const Assignment assignment = *assign(in_trans_, costs);
  clause_.previous.fill(kNoVariable);
  for (unsigned member = 0; member < count_; ++member) {
    Instruction& instruction = *members_[member].instruction;
    const unsigned slot = instruction.slot = assignment[member];
    const unsigned lanes = lane_count(instruction.op(), family_);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const Variable result = instruction.results[lane];
      if (result == kNoVariable) continue;
      const unsigned channel = slot == kTransSlot ? trans_channel(costs[member], assignment) : slot + lane;
      shader_.variables[result].channels = 1U << channel;
      // No compiler is known to forward the results of operations on several slots' sources.
      if (forward && lanes == 1) clause_.previous[slot] = result;
    }
  }
  clause_.slots += clause_slots(render(assignment));
}

}  // namespace teracl::r600::machine
