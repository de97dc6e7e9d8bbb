#pragma once

// Turns what a dispatch executed into an estimate of its clocks. docs/hardware.md explains each term and figure.

#include <cstdint>

#include "kmd_shim/virtual/shader/shader_core.h"

namespace teracl::vgpu {

inline constexpr unsigned kCacheLineBytes = 64;
inline constexpr unsigned kFirstLevelLines = 128;
inline constexpr unsigned kBurstBytes = 32;
inline constexpr unsigned kLdsBanks = 32;
inline constexpr unsigned kLdsLanesPerClock = 16;

struct Tally {
  DispatchCounts counts;                 // the plain sums only
  std::uint64_t near_fetch_clauses = 0;  // that the first-level cache answers
  std::uint64_t far_waits = 0;           // the other fetch clauses, and WAIT_ACKs that had to wait
  std::uint64_t lds_clocks = 0;
  std::uint64_t second_level_lines = 0;  // first-level misses
  std::uint64_t memory_lines = 0;        // first touches by cached fetches, and every line of an uncached one
  std::uint64_t fast_path_bursts = 0;    // of MEM_RAT_CACHELESS
  std::uint64_t complete_path_bursts = 0;

  Tally& operator+=(const Tally& other);
};

struct GroupShape {
  unsigned waves = 0;
  unsigned gprs = 0;
  unsigned lds_bytes = 0;
};

// The registers that one SIMD shares among its waves.
[[nodiscard]] unsigned simd_gprs(const r600::Chip& chip);

[[nodiscard]] DispatchCounts estimate(const r600::Chip& chip, const Tally& tally, GroupShape shape,
                                      std::uint64_t groups);

}  // namespace teracl::vgpu
