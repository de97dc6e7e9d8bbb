#pragma once

// How `teracl vgpu` configures the preloaded library: through the environment, which children inherit.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/r600/isa/chip.h"
#include "kmd_shim/virtual/shader/shader_core.h"

namespace teracl::vgpu {

// Chips, relaxed rules and faults are lists with commas.
constexpr const char* kChipsVariable = "TERACL_VGPU_CHIPS";
constexpr const char* kRelaxVariable = "TERACL_VGPU_RELAX";
constexpr const char* kFaultsVariable = "TERACL_VGPU_FAULTS";
constexpr const char* kVramVariable = "TERACL_VGPU_VRAM";
constexpr const char* kSeedVariable = "TERACL_VGPU_SEED";
constexpr const char* kStatsVariable = "TERACL_VGPU_STATS";
constexpr const char* kCoverageVariable = "TERACL_VGPU_COVERAGE";
constexpr const char* kCorruptVariable = "TERACL_VGPU_CORRUPT";

enum class FaultKind : std::uint8_t { NoMemory, Refuse, Reset, Unplug, NoPermission, OldKernel, OtherChip };

struct Fault {
  FaultKind kind;
  unsigned count;  // which allocation or submission it strikes, from 1
};

struct Settings {
  std::vector<const r600::Chip*> chips;
  std::uint32_t vram_mebibytes = 0;  // of every card; 0 for the usual amount of each
  CoreOptions core;
  // The command processor's own cautious rule: stores reach memory only after the flush event and then a colour sync.
  bool two_step_flush = true;
  std::vector<Fault> faults;  // of the first card
  std::string stats_file;
  std::string coverage_file;
};

// Both throw std::invalid_argument, with a message that lists the choices.
[[nodiscard]] Fault parse_fault(std::string_view text);
[[nodiscard]] Settings read_settings();

}  // namespace teracl::vgpu
