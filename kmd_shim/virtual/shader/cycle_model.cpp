#include "kmd_shim/virtual/shader/cycle_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace teracl::vgpu {
namespace {

constexpr double kGroupIssueClocks = 4;
constexpr double kGroupLatencyClocks = 8;
constexpr double kFetchIssueClocks = 16;
constexpr double kClauseSwitchClocks = 40;
constexpr double kNearLatencyClocks = 120;
constexpr double kFarLatencyClocks = 450;
constexpr double kCompletePathCost = 96.0 / 18.0;
constexpr unsigned kGroupsPerSimd = 8;

unsigned resident_groups(const r600::Chip& chip, GroupShape shape) {
  const unsigned wave_slots = chip.waves_per_engine * chip.engines / chip.simds;
  unsigned groups = std::min({kGroupsPerSimd, simd_gprs(chip) / shape.gprs / shape.waves, wave_slots / shape.waves});
  if (shape.lds_bytes != 0) groups = std::min(groups, chip.lds_bytes / shape.lds_bytes);
  return std::max(groups, 1U);
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  for (const auto sum : {&DispatchCounts::alu_groups, &DispatchCounts::alu_slots, &DispatchCounts::alu_move_slots,
                         &DispatchCounts::lds_operations, &DispatchCounts::fetches, &DispatchCounts::stores,
                         &DispatchCounts::clauses, &DispatchCounts::cf_instructions, &DispatchCounts::fetched_bytes,
                         &DispatchCounts::stored_bytes, &DispatchCounts::waves}) {
    counts.*sum += other.counts.*sum;
  }
  for (const auto sum : {&Tally::near_fetch_clauses, &Tally::far_waits, &Tally::lds_clocks, &Tally::second_level_lines,
                         &Tally::memory_lines, &Tally::fast_path_bursts, &Tally::complete_path_bursts}) {
    this->*sum += other.*sum;
  }
  return *this;
}

unsigned simd_gprs(const r600::Chip& chip) { return chip.family == r600::Family::Cayman ? 248 : 240; }

DispatchCounts estimate(const r600::Chip& chip, const Tally& tally, GroupShape shape, std::uint64_t groups) {
  DispatchCounts counts = tally.counts;
  const unsigned resident = resident_groups(chip, shape);
  counts.gprs = shape.gprs;
  counts.waves_per_simd = resident * shape.waves;
  if (groups == 0) return counts;

  // The busiest SIMD's share of the work, and the waves among which it can hide latency.
  const std::uint64_t busiest = (groups + chip.simds - 1) / chip.simds;
  const double share = static_cast<double>(busiest) / groups;
  const double waves = std::min<std::uint64_t>(busiest, resident) * shape.waves;

  const double fetch = counts.fetches * kFetchIssueClocks;
  const double serial = counts.alu_groups * kGroupLatencyClocks + fetch + counts.cf_instructions * kClauseSwitchClocks +
                        tally.near_fetch_clauses * kNearLatencyClocks + tally.far_waits * kFarLatencyClocks;
  const double simd = share * std::max<double>({counts.alu_groups * kGroupIssueClocks, fetch,
                                                static_cast<double>(tally.lds_clocks), serial / waves});

  const std::uint64_t direct_bytes = tally.memory_lines * kCacheLineBytes + tally.fast_path_bursts * kBurstBytes;
  const std::uint64_t complete_bytes = tally.complete_path_bursts * kBurstBytes;
  const double bytes_per_clock = static_cast<double>(chip.memory_megabytes_per_second) / chip.clock_mhz;
  const double memory = (direct_bytes + complete_bytes * kCompletePathCost) / bytes_per_clock;
  const double second_level = static_cast<double>(tally.second_level_lines) / chip.tile_pipes;

  counts.memory_bytes = direct_bytes + complete_bytes;
  counts.memory_cycles = std::ceil(counts.memory_bytes / bytes_per_clock);
  counts.cycles = std::ceil(std::max({simd, memory, second_level}));
  return counts;
}

std::string json_members(const DispatchCounts& counts) {
  return fmt::format(
      R"("cycles":{},"memory_cycles":{},"alu_groups":{},"alu_slots":{},"alu_move_slots":{},"lds_operations":{},)"
      R"("fetches":{},"stores":{},"clauses":{},"cf_instructions":{},"fetched_bytes":{},"stored_bytes":{},)"
      R"("memory_bytes":{},"waves":{},"gprs":{},"waves_per_simd":{})",
      counts.cycles, counts.memory_cycles, counts.alu_groups, counts.alu_slots, counts.alu_move_slots,
      counts.lds_operations, counts.fetches, counts.stores, counts.clauses, counts.cf_instructions,
      counts.fetched_bytes, counts.stored_bytes, counts.memory_bytes, counts.waves, counts.gprs, counts.waves_per_simd);
}

}  // namespace teracl::vgpu
