#pragma once

#include <bitset>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/kernel_info.h"
#include "compiler/passes/known_words.h"
#include "compiler/r600/abi.h"
#include "compiler/r600/host_steps.h"

namespace teracl::r600 {

// The most work-items in a group.
inline constexpr std::uint32_t kMaxGroupSize = 256;

// The most private memory for one work-item, spills aside.
inline constexpr std::uint32_t kMaxPrivateBytes = 512 * 1024;

inline constexpr std::uint32_t kMostItemsPerThread = 4;
inline constexpr std::uint32_t kAmpleWaves = 32;  // For one SIMD: more would hardly change which code is best.

// Which work-items one thread runs together.
enum class Merging : std::uint8_t {
  None,
  WithinGroups,  // Neighbours along x. A dispatched group is narrower by their number.
  AcrossGroups,  // Those at one place in neighbouring groups along x. Fewer groups are dispatched, rounded up.
};

// What a kernel's code may assume of its launches.
struct Variant {
  bool one_heap = true;          // Every buffer and the constant data lie in heap 0.
  bool disjoint_buffers = true;  // No buffer parameter overlaps another.
  bool local_fits = true;        // The group's local memory fits in LDS. Otherwise the rest lies in scratch.
  std::optional<compiler::Extent> local_size{};
  std::vector<compiler::KnownWord> known_words{};
  std::vector<std::uint32_t> textures{};       // The image arguments that the texture units read, in order.
  Merging merging = Merging::None;             // The most that the launch's shape allows.
  std::uint32_t waves_per_simd = kAmpleWaves;  // That the launch has without merging, roughly.

  auto operator<=>(const Variant&) const = default;
};

// What a launch must provide for a kernel's code.
struct KernelLayout {
  // The dword of the argument block at which each parameter starts, and then where they end. A buffer is a pointer,
  // and a local parameter an offset in local memory.
  std::vector<std::uint32_t> parameter_words;
  std::vector<HostStep> host_steps;  // They give the dwords after that.
  std::vector<std::byte> constant_data;
  std::uint32_t local_bytes = 0;  // Of its own variables, which come first in local memory.
  std::uint32_t private_bytes = 0;
  std::bitset<abi::kWindowCount> windows{};  // Those that it reads or writes.
  std::uint32_t items_per_thread = 1;
  Merging merging = Merging::None;

  // How many times fewer threads than work-items a group has.
  [[nodiscard]] std::uint32_t narrowing() const { return merging == Merging::WithinGroups ? items_per_thread : 1; }
};

}  // namespace teracl::r600
