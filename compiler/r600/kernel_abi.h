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

// The most groups that one SIMD holds at a time.
inline constexpr std::uint32_t kGroupsPerSimd = 8;

inline constexpr std::uint32_t kMostItemsPerThread = 4;
inline constexpr std::uint32_t kAmpleWaves = 32;  // For one SIMD: more would hardly change which code is best.

// Which work-items one thread runs together.
enum class Merging : std::uint8_t {
  None,
  Neighbours,    // Along x.
  Rows,          // Neighbours along y.
  Spread,        // Those at one place in equal parts of a group's row.
  AcrossGroups,  // Those at one place in neighbouring groups along x.
};

// The work-items among which a launch's shape allows merging. None also for a launch too small to gain by it.
enum class Sharing : std::uint8_t { None, WithinGroups, AcrossGroups };

// The groups that the hardware is given.
struct DispatchShape {
  compiler::Extent threads;  // Of each.
  compiler::Extent groups;
};

// How work-items and work-groups map to the hardware's threads and groups.
struct Arrangement {
  Merging merging = Merging::None;
  std::uint32_t items_per_thread = 1;
  // Work-groups whose items share nothing can be cut or stacked along `axis`. At most one of these exceeds 1.
  std::uint32_t parts = 1;   // Of a work-group. The hardware's group id counts them along z.
  std::uint32_t joined = 1;  // Work-groups in one of the hardware's. Its local id counts them along z.
  std::uint32_t axis = 0;

  // For a box of work-groups. Counts are rounded up, and the code skips the work-groups that do not exist.
  [[nodiscard]] DispatchShape shape(const compiler::Extent& local_size, const compiler::Extent& groups) const;
};

// What a kernel's code may assume of its launches.
struct Variant {
  bool one_heap = true;          // Every buffer and the constant data lie in heap 0.
  bool disjoint_buffers = true;  // No buffer parameter overlaps another.
  bool local_fits = true;        // The group's local memory fits in LDS. Otherwise the rest lies in scratch.
  bool binds_constants = true;   // The buffers that the code wants as constant buffers can be bound as such.
  std::optional<compiler::Extent> local_size{};
  std::vector<compiler::KnownWord> known_words{};
  std::vector<std::uint32_t> textures{};          // The image arguments that the texture units read, in order.
  std::optional<compiler::Extent> global_size{};  // With it, groups are equal and there is no offset.
  bool is_busy = false;                           // It does enough work to be worth a longer compilation.
  bool has_long_rows = false;  // A hint that a loop over an item's part of a buffer has more than a few rounds.
  Sharing sharing = Sharing::None;
  std::uint32_t waves_per_simd = kAmpleWaves;  // That the launch has without merging, roughly.

  auto operator<=>(const Variant&) const = default;
};

// The start of a buffer parameter, which the kernel reads at fixed places and never writes.
struct ConstantBuffer {
  std::uint32_t parameter = 0;
  std::uint32_t bytes = 0;
};

// What a launch must provide for a kernel's code.
struct KernelLayout {
  // The dword of the argument block at which each parameter starts, and then where they end. A buffer is a pointer,
  // and a local parameter an offset in local memory.
  std::vector<std::uint32_t> parameter_words;
  std::vector<HostStep> host_steps;  // They give the dwords after that.
  std::vector<std::byte> constant_data;
  std::vector<ConstantBuffer> constant_buffers;
  std::uint32_t local_bytes = 0;  // Of its own variables, which come first in local memory.
  // Its threads first overwrite the start of local memory, and it reads nothing past abi::kLastLocalWord.
  bool clears_local_memory = false;
  std::uint32_t private_bytes = 0;
  std::bitset<abi::kWindowCount> windows{};  // Those that it reads or writes.
  std::uint32_t frame_registers = 0;         // That hold its private memory instead, a dword in each.
  Arrangement arrangement;
  // The 32-bit integer parameters that decide its branches or addresses, so that knowing them pays.
  std::vector<std::uint32_t> steering_parameters;
  // Of general code: a launch may have any other local size and do the same.
  bool ignores_groups = false;
};

}  // namespace teracl::r600
