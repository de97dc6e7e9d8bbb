#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "kmd_shim/drm/submission.h"

namespace teracl::runtime::radeon {

// A byte of a buffer object.
struct Location {
  const drm::BufferObject* buffer = nullptr;
  std::uint64_t offset = 0;

  [[nodiscard]] Location operator+(std::uint64_t bytes) const { return {buffer, offset + bytes}; }
};

enum class Opcode : std::uint8_t {
  Nop = 0x10,
  DeallocState = 0x14,
  DispatchDirect = 0x15,
  ContextControl = 0x28,
  CpDma = 0x41,
  PfpSyncMe = 0x42,
  SurfaceSync = 0x43,
  EventWrite = 0x46,
  SetConfigReg = 0x68,
  SetContextReg = 0x69,
  SetLoopConst = 0x6C,
  SetResource = 0x6D,
  SetSampler = 0x6E,
  SetCtlConst = 0x6F,
};

// Whose copy of the context registers a packet addresses.
enum class Pipe : std::uint8_t { Graphics = 0, Compute = 2 };

// Writes one submission in PM4, and orders its transfers and dispatches: each sees all that came before it.
class PacketWriter {
 public:
  // The most that one copy() or clear() moves.
  static constexpr std::uint64_t kMaxTransferBytes = 1 << 20;

  explicit PacketWriter(const r600::Chip& chip) : chip_(chip) {}

  [[nodiscard]] const r600::Chip& chip() const { return chip_; }
  [[nodiscard]] bool empty() const { return submission_.words().empty(); }
  // Whether one more dispatch or transfer fits.
  [[nodiscard]] bool has_room() const;

  // The pieces of one transfer may run in any order, until end_transfer().
  void copy(Location from, Location to, std::uint64_t bytes);
  // Of whole, aligned dwords.
  void clear(Location to, std::uint64_t bytes, std::uint32_t value);
  void end_transfer();

  // Between these two the caller sets a dispatch's state, with that many constant buffers besides the arguments.
  void begin_dispatch(unsigned constant_buffers);
  void dispatch(std::uint32_t groups_x, std::uint32_t groups_y, std::uint32_t groups_z);

  // Ends the packets and hands them over. reset() starts the next ones.
  [[nodiscard]] drm::Submission& finish();
  void reset();

  void packet(Opcode opcode, std::initializer_list<std::uint32_t> body, Pipe pipe = Pipe::Graphics);
  // Consecutive registers or constants, of whichever kind lies at that address.
  void set(std::uint32_t address, std::initializer_list<std::uint32_t> values, Pipe pipe = Pipe::Graphics);
  // One of compute's fetch resources. Its relocations must follow.
  void set_resource(unsigned resource, const std::array<std::uint32_t, 8>& words);
  void set_to_zero(std::uint32_t address, unsigned count);
  // The kernel adds this buffer's address to the next address field of the packet before.
  void relocate(const drm::BufferObject& buffer, bool written, Pipe pipe = Pipe::Graphics);
  // Makes the buffer busy until the submission has run, whether or not a packet names it.
  void list(const drm::BufferObject& buffer) { submission_.use(buffer, true); }
  void event(std::uint32_t code);

 private:
  void header(Opcode opcode, std::size_t body_words, Pipe pipe);
  void register_header(std::uint32_t address, std::size_t count, Pipe pipe);
  void start();
  void transfer(std::uint32_t source, std::uint32_t source_flags, Location to, std::uint64_t bytes);
  void invalidate_fetch_caches(std::uint32_t other_actions = 0);
  void flush_caches();
  void make_stores_visible();

  const r600::Chip& chip_;
  drm::Submission submission_;
  std::optional<std::size_t> open_transfer_;  // The word of its last packet that holds the sync bit.
  bool has_unflushed_stores_ = false;
  bool has_unseen_transfer_ = false;  // One that the fetch caches may not show.
  bool has_stale_constants_ = false;  // Likewise the constant cache.
  unsigned constant_buffers_ = 0;     // That the last dispatch left bound.
};

}  // namespace teracl::runtime::radeon
