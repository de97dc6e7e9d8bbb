#pragma once

#include <cstdint>

// What compiled kernels and the driver that launches them agree on.
namespace teracl::r600::abi {

// The buffers that a kernel can reach. A window's number is also the number of the RAT that writes it.
// Heaps hold a context's buffers. Scratch holds each work-item's private frame and spills.
enum class Window : std::uint8_t { Heap0, Heap1, Heap2, Scratch };
inline constexpr unsigned kHeapCount = 3;
inline constexpr unsigned kWindowCount = 4;

// A RAT is R32_UINT, indexed in dwords.
[[nodiscard]] constexpr unsigned rat(Window window) { return static_cast<unsigned>(window); }

// Fetch resources, as BUFFER_ID names them. These have a stride of 1, so an index is a byte address, and leave the
// format to the instruction. Only the uncached one sees stores of the same launch.
[[nodiscard]] constexpr unsigned cached_resource(Window window) { return 1 + (2 * rat(window)); }
[[nodiscard]] constexpr unsigned uncached_resource(Window window) { return 2 + (2 * rat(window)); }

// All RATs return atomics' old values through one buffer. This uncached resource reads it, with a stride of 4.
inline constexpr unsigned kReturnResource = 9;

// The resources from this one on are Variant::textures.
inline constexpr unsigned kFirstTexture = 16;
inline constexpr unsigned kMaxTextures = 128;

// A kernel with textures has a sampler for each way to address and to filter. Whether coordinates are normalised is up
// to the instruction.
enum class Addressing : std::uint8_t { Edge, Border, Repeat };
inline constexpr unsigned kAddressingCount = 3;
[[nodiscard]] constexpr unsigned sampler(Addressing addressing, bool linear) {
  return (2 * static_cast<unsigned>(addressing)) + (linear ? 1 : 0);
}

// The constant buffer that holds the argument block.
inline constexpr unsigned kArgumentBank = 0;
inline constexpr unsigned kMaxArgumentWords = 16384;

// The constant buffers from this one on are KernelLayout::constant_buffers. A clause locks only two at a time.
inline constexpr unsigned kFirstBufferBank = 1;
inline constexpr unsigned kMaxBufferBanks = 3;

// The dwords at the start of the argument block. Those that describe the grid are three each: x, y and z.
enum ArgumentWord : unsigned {
  kIdBase = 0,  // The global id of the dispatch's first item.
  kWorkDim = 3,
  kEnqueuedLocalSize = 4,
  kConstantData = 7,  // A pointer to the kernel's constant data.
  kLocalSize = 8,
  kScratchStride = 11,  // Bytes for each item: its private frame, then its spills.
  kWindowLimit = 12,    // For each window, the largest dword index at which a store may start.
  kGlobalSize = 16,
  kLocalOverflow = 19,  // Where in the scratch window the groups' overflow of local memory starts.
  kGlobalOffset = 20,
  kLocalOverflowStride = 23,
  kNumGroups = 24,
  kLastLocalWord = 27,   // The byte address of the last dword of a group's local memory.
  kFirstGroup = 28,      // The group id of the dispatch's first group.
  kDispatchGroups = 32,  // How many groups this dispatch has.
  kFirstParameter = 36,
};

// A pointer, as memory and integer casts show it, is a 2-bit tag and a 30-bit offset. Tags 0 to 2 are the heaps.
inline constexpr unsigned kTagShift = 30;
inline constexpr std::uint32_t kOffsetMask = (1U << kTagShift) - 1;
inline constexpr std::uint32_t kLocalBase = 0xC0000000;
inline constexpr std::uint32_t kPrivateBase = 0xE0000000;

// Nothing lives at the start of a window. So null differs from every buffer, and a pointer less a fetch instruction's
// offset never wraps.
inline constexpr std::uint32_t kGuardBytes = 4096;

// What unwritten local memory shows. Not zero, so that a kernel which forgets to initialise it does not seem to work.
inline constexpr std::uint32_t kWipedWord = 0xDEADBEEF;

// About what it takes to fill all local memory with that, before a submission first uses it.
inline constexpr std::uint32_t kWipeClocks = 640;

// For each thread, in a kernel with KernelLayout::clears_local_memory. A group must have at least that much.
inline constexpr std::uint32_t kClearedBytes = 16;

// The widest store, and the room that a window keeps free at its end for stores through wild pointers.
inline constexpr std::uint32_t kMaxAccessBytes = 16;

}  // namespace teracl::r600::abi
