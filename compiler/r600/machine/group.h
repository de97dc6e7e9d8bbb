#pragma once

#include <array>
#include <optional>
#include <span>

#include "compiler/r600/machine/ir.h"
#include "compiler/r600/machine/slots.h"

namespace teracl::r600::machine {

// What an ALU clause has used so far.
struct ClauseState {
  KcacheSets kcache{};
  unsigned slots = 0;
  // The variable that each slot of the last group offers to the next.
  std::array<Variable, kTransSlot + 1> previous{kNoVariable, kNoVariable, kNoVariable, kNoVariable, kNoVariable};
};

// Collects the instructions of one group. Their slots stay open to change until it is closed.
class GroupBuilder {
 public:
  using ChannelCosts = std::array<unsigned, kChannels>;

  GroupBuilder(Shader& shader, Family family, ClauseState& clause)
      : shader_(shader), family_(family), clause_(clause) {}

  // Whether the instruction could find slots, at a glance. Without `any_in_trans`, slot t is kept for what needs it.
  [[nodiscard]] bool has_room_for(const Instruction& instruction, bool any_in_trans) const;

  // Adds the instruction if slots, ports, literals and the constant cache allow. It must outlive the builder.
  [[nodiscard]] bool try_add(Instruction& instruction, bool any_in_trans);

  // Settles the slots, and with them the results' channels, at the lowest cost. `costs` is in the order of adding.
  // With `forward`, the next group may read these results from PV and PS.
  void close(std::span<const ChannelCosts> costs, bool forward);

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] bool full() const { return width_ >= capacity(); }

 private:
  static constexpr unsigned kMaxMembers = kTransSlot + 1;
  using Assignment = std::array<std::uint8_t, kMaxMembers>;  // each member's Instruction::slot

  struct Member {
    Instruction* instruction = nullptr;
    SlotMask choices = 0;  // for Instruction::slot
  };

  [[nodiscard]] unsigned capacity() const;
  [[nodiscard]] SlotMask choices_of(const Instruction& instruction) const;
  [[nodiscard]] std::optional<Assignment> assign(std::optional<unsigned> in_trans,
                                                 std::span<const ChannelCosts> costs) const;
  [[nodiscard]] AluGroup render(const Assignment& assignment) const;
  [[nodiscard]] bool fits_with(std::optional<unsigned> in_trans);
  [[nodiscard]] unsigned trans_channel(const ChannelCosts& costs, const Assignment& assignment) const;

  Shader& shader_;
  Family family_;
  ClauseState& clause_;
  std::array<Member, kMaxMembers> members_{};
  unsigned count_ = 0;
  unsigned width_ = 0;
  std::optional<unsigned> in_trans_;
  bool has_lds_ = false;        // which leaves slot t empty
  bool has_exclusive_ = false;  // that, a pop or a use of the frame
};

}  // namespace teracl::r600::machine
