#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "compiler/r600/isa/chip.h"
#include "kmd_shim/virtual/hazards.h"
#include "kmd_shim/virtual/submission.h"

namespace teracl::vgpu {

// Byte addresses. The config registers lie below them all.
constexpr std::uint32_t kFirstContextRegister = 0x28000;
constexpr std::uint32_t kResourceBase = 0x30000;
constexpr std::uint32_t kSamplerBase = 0x3C000;

constexpr std::uint32_t kResourceWords = 8;
constexpr std::uint32_t kSamplerWords = 3;

// One dword of register space.
struct StateWord {
  std::uint32_t value = 0;                 // as the client wrote it, which is what the rules judge
  std::uint32_t effective = 0;             // after relocation, and after --corrupt
  const Relocation* relocation = nullptr;  // of an address
};

// The registers, resources and samplers that one stream has set for compute. A stream starts with none, because any
// other client may have run before it.
class ComputeState {
 public:
  explicit ComputeState(const r600::Chip& chip) : chip_(chip) {}

  void set(std::uint32_t address, const StateWord& word);
  void forget_unless(std::uint32_t address, const StateWord& same);

  // Refuses state that a dispatch cannot run with. Leaves the group counts and the buffers to the caller.
  [[nodiscard]] std::unique_ptr<Dispatch> describe_dispatch(Footprint& footprint) const;

 private:
  [[nodiscard]] const StateWord* find(std::uint32_t address) const;
  [[nodiscard]] const StateWord& required(std::uint32_t address) const;
  void expect(std::uint32_t address, std::uint32_t mask, std::uint32_t value, std::string_view meaning) const;

  void check_compute_mode() const;
  void check_group() const;
  void check_evergreen_budgets(std::uint32_t waves) const;
  void bind_rats(Dispatch& dispatch, Footprint& footprint) const;
  void bind_constants(Dispatch& dispatch, Footprint& footprint) const;
  void bind_resources(Dispatch& dispatch, Footprint& footprint) const;
  void bind_samplers(Dispatch& dispatch) const;

  const r600::Chip& chip_;
  std::unordered_map<std::uint32_t, StateWord> words_;
  decltype(Dispatch::border_colors) border_colors_{};
};

}  // namespace teracl::vgpu
