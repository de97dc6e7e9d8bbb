#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/kernel_info.h"

// What the runtime and a compiled kernel agree on.
namespace teracl::compiler::cpu {

// How a launch's buffers compare with the caches.
enum class Footprint : std::uint8_t {
  Small,
  Large,     // They may well be in no cache when the launch starts.
  Streamed,  // What it writes could not stay there, and no host is watching it.
};

// What a kernel is specialised on. Variants of one kernel give the same results, bit for bit.
struct Variant {
  Extent local_size{1, 1, 1};
  // Dimensions in which the last group reaches past LaunchHeader::item_count. Only for kernels that ignore groups.
  std::array<bool, 3> ragged{};
  bool aligned_start = false;  // Each LaunchHeader::first_item is a multiple of kStartAlignment.
  bool small_buffers = false;  // No buffer or arena is larger than kSmallBufferBytes, and each is given by its start.

  bool private_tallies = false;  // Each thread is given its own copy of every Tally.
  Footprint footprint = Footprint::Small;
  // The dimension that SIMD lanes run along. It changes places with the first in the fields above, in the launch header
  // and in the arguments of the GroupFunction.
  std::uint8_t lane_axis = 0;

  auto operator<=>(const Variant&) const = default;
};

inline constexpr std::uint64_t kStartAlignment = 64;
inline constexpr std::uint64_t kSmallBufferBytes = (std::uint64_t{1} << 31) - (std::uint64_t{1} << 24);

// The launch block is this header and then a slot for each parameter.
struct LaunchHeader {
  Extent first_item;   // The global id of group 0's first item.
  Extent item_count;   // In this box of groups.
  Extent first_group;  // The id of group 0.
  Extent global_offset;
  Extent global_size;
  Extent num_groups;
  Extent enqueued_local_size;
  std::uint64_t dimensions;
  std::uint64_t local_bytes;
};

// The slot of a Buffer. That of a Local is its 64-bit offset in local memory, and that of a Value is its bytes.
struct BufferSlot {
  std::byte* address;
  // For modules with 32-bit pointers: the whole allocation, and its place in their address space.
  std::byte* allocation;
  std::uint64_t allocation_size;
  std::uint64_t allocation_address32;
};

// The 32-bit address space has null and its neighbours, then constants, local memory, private memory and buffers.
inline constexpr std::uint32_t kConstantAddress32 = 0x0010'0000;
inline constexpr std::uint32_t kLocalAddress32 = 0x0800'0000;
inline constexpr std::uint32_t kPrivateAddress32 = 0x1000'0000;
inline constexpr std::uint32_t kBufferAddress32 = 0x2000'0000;

// Of the launch block and of the three arenas.
inline constexpr std::size_t kBlockAlignment = 128;

// Code reads a table of up to this size as whole registers, but gathers from one that crosses a page.
inline constexpr std::uint64_t kLargestTableBytes = 1024;

struct LaunchLayout {
  explicit LaunchLayout(const KernelInfo& kernel);

  std::vector<std::size_t> slot_offsets;
  std::size_t size = 0;
};

// Which of two ways to run a kernel's items: the one that looks quicker, or else the other.
enum class Choice : std::uint8_t { Likelier, Rival };

// The memory that a worker lends to the groups that it runs. Local arguments come after the kernel's own `local`.
struct ArenaSizes {
  std::uint64_t local = 0;
  std::uint64_t private_arrays = 0;
  std::uint64_t alignment = kBlockAlignment;  // Of those two.
  std::uint64_t saved = 0;                    // Values that live across a barrier.
};

// Runs the groups from `first_x` up to `end_x`, which is larger, of one row of the launch.
using GroupFunction = void (*)(const std::byte* launch, std::byte* local, std::byte* private_arrays, std::byte* saved,
                               std::uint64_t first_x, std::uint64_t end_x, std::uint64_t y, std::uint64_t z);

}  // namespace teracl::compiler::cpu
