#include "runtime/radeon/packets.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/r600/abi.h"
#include "runtime/radeon/preamble.h"
#include "runtime/radeon/registers.h"

namespace teracl::runtime::radeon {
namespace {

// More than the preamble, two dispatches, the most textures and the end of a submission take together.
constexpr std::size_t kReservedWords = 3072;

// CP_DMA.
constexpr std::uint32_t kSourceIsData = 2U << 29;
constexpr std::uint32_t kSync = 1U << 31;

// SURFACE_SYNC's actions.
constexpr std::uint32_t kFlushColorTargets = 0x12000000 | (0xFF << 6) | (0xF << 15);
constexpr std::uint32_t kFlushDepthTarget = (1 << 26) | (1 << 20) | (1 << 14);
constexpr std::uint32_t kInvalidateTextures = 1 << 23;
constexpr std::uint32_t kInvalidateVertices = 1 << 24;
constexpr std::uint32_t kInvalidateShaders = 1 << 27;  // Their code and constants.

// WAIT_UNTIL.
constexpr std::uint32_t k3dAndDmaIdle = (1 << 15) | (1 << 8);

struct RegisterSpace {
  std::uint32_t start;
  Opcode opcode;
};
constexpr auto kSpacesFromTop = std::to_array<RegisterSpace>({{0x3CFF0, Opcode::SetCtlConst},
                                                              {0x3C000, Opcode::SetSampler},
                                                              {0x3A200, Opcode::SetLoopConst},
                                                              {0x30000, Opcode::SetResource},
                                                              {0x28000, Opcode::SetContextReg},
                                                              {0x08000, Opcode::SetConfigReg}});

}  // namespace

bool PacketWriter::has_room() const { return submission_.words().size() + kReservedWords < drm::Submission::kMaxWords; }

void PacketWriter::header(Opcode opcode, std::size_t body_words, Pipe pipe) {
  submission_.words().push_back((3U << 30) | ((body_words - 1) << 16) | (static_cast<std::uint32_t>(opcode) << 8) |
                                static_cast<std::uint32_t>(pipe));
}

void PacketWriter::packet(Opcode opcode, std::initializer_list<std::uint32_t> body, Pipe pipe) {
  header(opcode, body.size(), pipe);
  submission_.words().insert(submission_.words().end(), body);
}

void PacketWriter::register_header(std::uint32_t address, std::size_t count, Pipe pipe) {
  const RegisterSpace& space =
      *std::ranges::find_if(kSpacesFromTop, [&](const RegisterSpace& one) { return one.start <= address; });
  header(space.opcode, count + 1, pipe);
  submission_.words().push_back((address - space.start) / 4);
}

void PacketWriter::set(std::uint32_t address, std::initializer_list<std::uint32_t> values, Pipe pipe) {
  register_header(address, values.size(), pipe);
  submission_.words().insert(submission_.words().end(), values);
}

void PacketWriter::set_resource(unsigned resource, const std::array<std::uint32_t, 8>& words) {
  constexpr std::uint32_t kFirstComputeResource = 816;
  register_header(reg::kSqFetchResource0 + ((kFirstComputeResource + resource) * sizeof words), words.size(),
                  Pipe::Compute);
  submission_.words().insert(submission_.words().end(), words.begin(), words.end());
}

void PacketWriter::set_to_zero(std::uint32_t address, unsigned count) {
  register_header(address, count, Pipe::Graphics);
  submission_.words().resize(submission_.words().size() + count);
}

void PacketWriter::relocate(const drm::BufferObject& buffer, bool written, Pipe pipe) {
  packet(Opcode::Nop, {submission_.use(buffer, written)}, pipe);
}

void PacketWriter::event(std::uint32_t code) { packet(Opcode::EventWrite, {code}); }

void PacketWriter::start() {
  if (empty()) write_preamble(*this);
}

void PacketWriter::invalidate_fetch_caches(std::uint32_t other_actions) {
  constexpr std::uint32_t kAllMemory = 0xFFFFFFFF;
  constexpr std::uint32_t kPollInterval = 10;
  const std::uint32_t actions = other_actions | kInvalidateTextures | (chip_.vertex_cache ? kInvalidateVertices : 0);
  packet(Opcode::SurfaceSync, {actions, kAllMemory, 0, kPollInterval});
  has_unseen_transfer_ = false;
  if ((actions & kInvalidateShaders) != 0) has_stale_constants_ = false;
}

// This is how Mesa ends a submission, with the invalidations that it sends after a dispatch.
void PacketWriter::flush_caches() {
  if (chip_.family == r600::Family::Cayman) {
    event(events::kPsPartialFlush);
  } else {
    set(reg::kWaitUntil, {k3dAndDmaIdle});
  }
  event(events::kFlushColorMetadata);
  event(events::kFlushDepthMetadata);
  event(events::kCacheFlushAndInvalidate);
  invalidate_fetch_caches(kFlushColorTargets | kFlushDepthTarget | kInvalidateShaders);
}

void PacketWriter::make_stores_visible() {
  if (std::exchange(has_unflushed_stores_, false)) flush_caches();
}

// Every buffer is under 4 GiB, so the high bits of both addresses are zero until the kernel relocates them.
void PacketWriter::transfer(std::uint32_t source, std::uint32_t source_flags, Location to, std::uint64_t bytes) {
  start();
  make_stores_visible();
  has_unseen_transfer_ = true;
  has_stale_constants_ = true;
  open_transfer_ = submission_.words().size() + 2;
  packet(Opcode::CpDma,
         {source, source_flags, static_cast<std::uint32_t>(to.offset), 0, static_cast<std::uint32_t>(bytes)});
}

void PacketWriter::copy(Location from, Location to, std::uint64_t bytes) {
  transfer(from.offset, 0, to, bytes);
  relocate(*from.buffer, false);
  relocate(*to.buffer, true);
}

void PacketWriter::clear(Location to, std::uint64_t bytes, std::uint32_t value) {
  transfer(value, kSourceIsData, to, bytes);
  relocate(*to.buffer, true);
}

void PacketWriter::end_transfer() {
  if (!open_transfer_) return;
  submission_.words()[*open_transfer_] |= kSync;
  open_transfer_.reset();
  packet(Opcode::PfpSyncMe, {0});
}

void PacketWriter::begin_dispatch(unsigned constant_buffers) {
  start();
  make_stores_visible();
  if (has_stale_constants_ && constant_buffers != 0) invalidate_fetch_caches(kInvalidateShaders);
  if (has_unseen_transfer_) invalidate_fetch_caches();
  write_compute_mode(*this);
  // The card may preload whatever is bound.
  for (unsigned index = constant_buffers; index < constant_buffers_; ++index) {
    set(reg::kAluConstBufferSizeLs0 + (4 * (r600::abi::kFirstBufferBank + index)), {0}, Pipe::Compute);
  }
  constant_buffers_ = constant_buffers;
}

void PacketWriter::dispatch(std::uint32_t groups_x, std::uint32_t groups_y, std::uint32_t groups_z) {
  constexpr std::uint32_t kComputeShaderEnable = 1;
  packet(Opcode::DispatchDirect, {groups_x, groups_y, groups_z, kComputeShaderEnable}, Pipe::Compute);
  // Without these Cayman hangs at the next flush of a colour target. Evergreen waits in flush_caches, as Mesa does.
  if (chip_.family == r600::Family::Cayman) {
    event(events::kCsPartialFlush);
    packet(Opcode::DeallocState, {0}, Pipe::Compute);
  }
  has_unflushed_stores_ = true;
}

drm::Submission& PacketWriter::finish() {
  end_transfer();
  flush_caches();
  return submission_;
}

void PacketWriter::reset() {
  submission_.clear();
  open_transfer_.reset();
  has_unflushed_stores_ = false;
  has_unseen_transfer_ = false;
  has_stale_constants_ = false;
  constant_buffers_ = 0;
}

}  // namespace teracl::runtime::radeon
