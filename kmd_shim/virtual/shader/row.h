#pragma once

// One 32-bit value for each lane of a wave, and the small helpers that every unit of the core uses.

#include <array>
#include <bit>
#include <cstdint>

// Compiles a function once for each width of host SIMD, and picks one at load time.
#define TERACL_HOST_SIMD [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]

namespace teracl::vgpu {

inline constexpr unsigned kLanes = 64;  // a chip with narrower waves leaves the upper lanes inactive

struct alignas(64) Row : std::array<std::uint32_t, kLanes> {};

// A bit for each lane.
using LaneMask = std::uint64_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

template <typename Visit>
[[gnu::always_inline]] inline void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

inline constexpr std::uint32_t kSignBit = 0x80000000;
inline constexpr std::uint32_t kFloatOneBits = 0x3F800000;

constexpr float as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }
constexpr std::uint32_t as_bits(float value) { return std::bit_cast<std::uint32_t>(value); }

constexpr std::uint32_t bit_field(std::uint32_t word, unsigned shift, unsigned width) {
  return word >> shift & static_cast<std::uint32_t>((std::uint64_t{1} << width) - 1);
}

// The finaliser of SplitMix64: the source of every seeded choice.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

}  // namespace teracl::vgpu
