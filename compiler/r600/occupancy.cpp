#include "compiler/r600/occupancy.h"

#include <algorithm>

#include "compiler/sizes.h"

namespace teracl::r600 {
namespace {

constexpr unsigned kSmallestStack = 256;  // Of any chip's SIMD, in entries.
constexpr unsigned kEnoughWaves = 10;     // To hide most latencies.

// What a SIMD's waves can share of its 256 registers.
unsigned shared_gprs(const Chip& chip) { return chip.family == Family::Cayman ? 248 : 240; }

DispatchShape shape_of(const Arrangement& arrangement, const Chip& chip, const Variant& variant) {
  const compiler::Extent local = variant.local_size.value_or(compiler::Extent{kMaxGroupSize, 1, 1});
  compiler::Extent groups{divide_up(variant.waves_per_simd * chip.simds * chip.wave_size, volume(local)), 1, 1};
  if (variant.global_size) std::ranges::transform(*variant.global_size, local, groups.begin(), std::divides{});
  return arrangement.shape(local, groups);
}

}  // namespace

Occupancy::Occupancy(const KernelLayout& layout, const Chip& chip, const Variant& variant)
    : chip_(chip),
      local_bytes_(layout.local_bytes),
      frame_registers_(layout.frame_registers),
      shape_(shape_of(layout.arrangement, chip, variant)),
      waves_per_group_(divide_up(volume(shape_.threads), chip.wave_size)),
      launched_waves_(static_cast<double>(divide_up(volume(shape_.groups), chip.simds) * waves_per_group_)) {}

unsigned Occupancy::waves_in_flight(unsigned gprs) const {
  const unsigned wave_slots = chip_.waves_per_engine * chip_.engines / chip_.simds;
  const unsigned waves = std::min(wave_slots, shared_gprs(chip_) / std::max(gprs, 1U));
  const unsigned groups =
      std::min({kGroupsPerSimd, waves / waves_per_group_, chip_.lds_bytes / std::max(local_bytes_, 1U)});
  return std::max(groups, 1U) * waves_per_group_;
}

MachineOptions Occupancy::limits() const {
  const auto wanted_waves = static_cast<unsigned>(std::min<double>(launched_waves_, waves_in_flight(1)));
  return {.max_gprs = std::min(kFirstClauseTemporary, shared_gprs(chip_) / waves_per_group_),
          .free_gprs = shared_gprs(chip_) / std::clamp(wanted_waves, 1U, kEnoughWaves),
          .max_stack_size = kSmallestStack / std::max(waves_per_group_, 2U),
          .frame_registers = frame_registers_};
}

double Occupancy::clocks(const MachineCode& code) const {
  return launched_waves_ * code.cost.among(std::min<double>(launched_waves_, waves_in_flight(code.gprs)));
}

}  // namespace teracl::r600
