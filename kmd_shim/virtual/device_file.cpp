#include "kmd_shim/virtual/device_file.h"

#include <bit>
#include <cstring>
#include <string_view>

#include "kmd_shim/virtual/control.h"
#include "kmd_shim/virtual/refusal.h"

namespace teracl::vgpu {
namespace {

constexpr std::uint32_t kRadeonHd4870 = 0x9440;
constexpr std::uint64_t kVisibleVramBytes = 256 << 20;
// The pool that holds every client's command buffers.
constexpr std::size_t kMaxStreamDwords = (1 << 20) / 4;
constexpr std::uint32_t kCardDomains = RADEON_GEM_DOMAIN_GTT | RADEON_GEM_DOMAIN_VRAM;

template <typename Target>
Target& user_object(std::uint64_t address) {
  if (address == 0) fail_silently(EFAULT);
  return *reinterpret_cast<Target*>(address);
}

template <typename Element>
std::span<const Element> user_array(std::uint64_t address, std::size_t count) {
  if (count == 0) return {};
  return {&user_object<const Element>(address), count};
}

struct Argument {
  unsigned long request;
  void* address;

  template <typename Request>
  [[nodiscard]] Request& as() const {
    if (_IOC_SIZE(request) != sizeof(Request)) refuse("unknown-ioctl", "request {:#x} has the wrong size", request);
    return *static_cast<Request*>(address);
  }
};

void describe_driver(const Card& card, drm_version& version) {
  const auto give = [](std::string_view text, char* to, auto& length) {
    if (to) text.copy(to, length);
    length = text.size();
  };
  version.version_major = 2;
  version.version_minor = card.has_fault(FaultKind::OldKernel) ? 43 : 50;
  version.version_patchlevel = 0;
  give("radeon", version.name, version.name_len);
  give("20080528", version.date, version.date_len);
  give("ATI Radeon", version.desc, version.desc_len);
}

// `input` is what the client left in the result.
std::uint32_t small_info(const Card& card, std::uint32_t request, std::uint32_t input) {
  const r600::Chip& chip = card.chip();
  switch (request) {
    case RADEON_INFO_DEVICE_ID: return card.has_fault(FaultKind::OtherChip) ? kRadeonHd4870 : chip.pci_id;
    case RADEON_INFO_ACCEL_WORKING2: return 1;
    // 8 banks, a pipe interleave of 256 bytes and rows of 2 KiB.
    case RADEON_INFO_TILING_CONFIG: return 0x1010 | std::countr_zero(chip.tile_pipes);
    case RADEON_INFO_CLOCK_CRYSTAL_FREQ: return kCrystalKilohertz;
    case RADEON_INFO_NUM_BACKENDS: return chip.backends;
    case RADEON_INFO_NUM_TILE_PIPES: return chip.tile_pipes;
    case RADEON_INFO_BACKEND_MAP: return 0x76543210 & (0x11111111 * (chip.backends - 1));
    case RADEON_INFO_MAX_PIPES: return chip.pipes;
    case RADEON_INFO_MAX_SE: return chip.engines;
    case RADEON_INFO_MAX_SCLK: return chip.clock_mhz * 1000;
    case RADEON_INFO_ACTIVE_CU_COUNT: return chip.simds;
    case RADEON_INFO_VA_UNMAP_WORKING: return 1;
    case RADEON_INFO_GPU_RESET_COUNTER: return card.reset_count();
    case RADEON_INFO_RING_WORKING: return input <= RADEON_CS_RING_DMA;
    default: fail_silently(EINVAL);
  }
}

void answer_info(const Card& card, const drm_radeon_info& info) {
  const auto give = [&](auto value) { std::memcpy(&user_object<std::byte>(info.value), &value, sizeof value); };
  switch (info.request) {
    case RADEON_INFO_TIMESTAMP: return give(crystal_ticks());
    case RADEON_INFO_VRAM_USAGE: return give(card.bytes_allocated(RADEON_GEM_DOMAIN_VRAM));
    case RADEON_INFO_GTT_USAGE: return give(card.bytes_allocated(RADEON_GEM_DOMAIN_GTT));
    default: return give(small_info(card, info.request, user_object<std::uint32_t>(info.value)));
  }
}

Ring ring_of(std::span<const std::uint32_t> flags) {
  const std::uint32_t options = flags.empty() ? 0 : flags[0];
  if (options & RADEON_CS_USE_VM) refuse("submission", "the card has no virtual memory");
  const std::uint32_t ring = flags.size() > 1 ? flags[1] : RADEON_CS_RING_GFX;
  if (ring == RADEON_CS_RING_DMA) return Ring::Dma;
  if (ring != RADEON_CS_RING_GFX && ring != RADEON_CS_RING_COMPUTE) refuse("submission", "there is no ring {}", ring);
  if (!(options & RADEON_CS_KEEP_TILING_FLAGS)) refuse("submission", "the flags lack KEEP_TILING_FLAGS");
  return Ring::Graphics;
}

}  // namespace

DeviceFile::DeviceFile(Card& card) : card_(card) {
  if (card.has_fault(FaultKind::NoPermission)) fail_silently(EACCES);
}

void DeviceFile::ioctl(int file, unsigned long request, void* argument) {
  if (card_.is_unplugged()) fail_silently(ENODEV);
  if (!argument) fail_silently(EFAULT);
  const Argument given{request, argument};

  // Like Linux, go by the number alone: libdrm sets the direction bits by how it is called.
  switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION): return describe_driver(card_, given.as<drm_version>());
    case _IOC_NR(DRM_IOCTL_GET_CAP): given.as<drm_get_cap>().value = 0; return;
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): return close(given.as<drm_gem_close>());
    case _IOC_NR(DRM_IOCTL_RADEON_INFO): return answer_info(card_, given.as<drm_radeon_info>());
    case _IOC_NR(DRM_IOCTL_RADEON_GEM_INFO):
      given.as<drm_radeon_gem_info>() = {kGttBytes, card_.vram_bytes(),
                                         std::min(card_.vram_bytes(), kVisibleVramBytes)};
      return;
    case _IOC_NR(DRM_IOCTL_RADEON_GEM_CREATE): return create(given.as<drm_radeon_gem_create>());
    case _IOC_NR(DRM_IOCTL_RADEON_GEM_USERPTR): return wrap_client_memory(given.as<drm_radeon_gem_userptr>());
    case _IOC_NR(DRM_IOCTL_RADEON_GEM_MMAP): return map(file, given.as<drm_radeon_gem_mmap>());
    case _IOC_NR(DRM_IOCTL_RADEON_GEM_WAIT_IDLE):
      return card_.wait(*lookup(given.as<drm_radeon_gem_wait_idle>().handle));
    case _IOC_NR(DRM_IOCTL_RADEON_GEM_BUSY): {
      drm_radeon_gem_busy& busy = given.as<drm_radeon_gem_busy>();
      const std::shared_ptr<Buffer> buffer = lookup(busy.handle);
      busy.domain = buffer->domain();
      if (!card_.poll(*buffer)) fail_silently(EBUSY);
      return;
    }
    case _IOC_NR(DRM_IOCTL_RADEON_CS): return submit(given.as<drm_radeon_cs>());
    case _IOC_NR(kInjectFaultRequest): return card_.inject(parse_fault(static_cast<const char*>(argument)));
    default: refuse("unknown-ioctl", "the card does not know request {:#x}", request);
  }
}

std::uint32_t DeviceFile::new_handle() {
  const std::scoped_lock lock(mutex_);
  return ++last_handle_;
}

void DeviceFile::add(const std::shared_ptr<Buffer>& buffer) {
  const std::scoped_lock lock(mutex_);
  buffers_.emplace(buffer->handle(), buffer);
}

std::shared_ptr<Buffer> DeviceFile::lookup(std::uint32_t handle) {
  const std::scoped_lock lock(mutex_);
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) throw Refusal(ENOENT, fmt::format("no buffer has handle {} [handle]", handle));
  return found->second;
}

void DeviceFile::create(drm_radeon_gem_create& request) {
  if (request.size == 0) refuse("allocation", "a buffer cannot be empty");
  const std::uint32_t domain =
      request.initial_domain & RADEON_GEM_DOMAIN_VRAM ? RADEON_GEM_DOMAIN_VRAM : RADEON_GEM_DOMAIN_GTT;
  const std::shared_ptr<Buffer> buffer = card_.allocate(new_handle(), request.size, domain);
  add(buffer);
  request.size = buffer->size();
  request.handle = buffer->handle();
}

void DeviceFile::wrap_client_memory(drm_radeon_gem_userptr& request) {
  constexpr std::uint32_t kNeededToWrite = RADEON_GEM_USERPTR_ANONONLY | RADEON_GEM_USERPTR_REGISTER;
  const bool read_only = request.flags & RADEON_GEM_USERPTR_READONLY;
  if ((request.addr | request.size) % kPageBytes != 0) fail_silently(EINVAL);
  if (!read_only && (request.flags & kNeededToWrite) != kNeededToWrite) fail_silently(EACCES);
  if (request.size == 0) refuse("allocation", "a buffer cannot be empty");
  if (request.size > kGttBytes) fail_silently(ENOMEM);
  request.handle = new_handle();
  add(std::make_shared<Buffer>(request.handle, std::span(&user_object<std::byte>(request.addr), request.size),
                               read_only));
}

void DeviceFile::map(int file, drm_radeon_gem_mmap& request) {
  const std::shared_ptr<Buffer> buffer = lookup(request.handle);
  if (buffer->is_client_memory()) fail_silently(EPERM);
  // The memfd is sparse, and no buffer reaches 1 GiB.
  request.addr_ptr = std::uint64_t{request.handle} << 30;
  card_.share(*buffer, file, request.addr_ptr);
}

void DeviceFile::close(const drm_gem_close& request) {
  const std::shared_ptr<Buffer> buffer = lookup(request.handle);
  // The client is about to free these pages, and Linux would then wait for the card.
  if (buffer->is_client_memory()) card_.wait(*buffer);
  const std::scoped_lock lock(mutex_);
  buffers_.erase(request.handle);
}

std::vector<Relocation> DeviceFile::relocations(std::span<const std::uint32_t> words) {
  std::vector<Relocation> result;
  for (; words.size() >= 4; words = words.subspan(4)) {
    const drm_radeon_cs_reloc entry{words[0], words[1], words[2], words[3]};
    std::shared_ptr<Buffer> buffer = lookup(entry.handle);
    const std::uint32_t domains = entry.write_domain ? entry.write_domain : entry.read_domains;
    if (domains == 0 || (domains & ~kCardDomains)) {
      refuse("domain", "buffer {} is listed in domains {:#x}, not in GTT or VRAM", entry.handle, domains);
    }
    if (buffer->is_client_memory() && !(domains & RADEON_GEM_DOMAIN_GTT)) {
      refuse("domain", "buffer {} is the client's memory, and can only be in GTT", entry.handle);
    }
    if (buffer->is_read_only() && entry.write_domain) refuse("write-domain", "buffer {} is read-only", entry.handle);
    result.push_back({std::move(buffer), entry.write_domain != 0});
  }
  return result;
}

void DeviceFile::submit(const drm_radeon_cs& request) {
  Stream stream;
  std::span<const std::uint32_t> flags;
  for (const std::uint64_t address : user_array<std::uint64_t>(request.chunks, request.num_chunks)) {
    const auto& chunk = user_object<const drm_radeon_cs_chunk>(address);
    const auto words = user_array<std::uint32_t>(chunk.chunk_data, chunk.length_dw);
    switch (chunk.chunk_id) {
      case RADEON_CHUNK_ID_IB: stream.words = words; break;
      case RADEON_CHUNK_ID_RELOCS: stream.relocations = relocations(words); break;
      case RADEON_CHUNK_ID_FLAGS: flags = words; break;
      default: refuse("submission", "the card does not know chunk {}", chunk.chunk_id);
    }
  }
  stream.ring = ring_of(flags);
  if (stream.words.empty() || stream.words.size() > kMaxStreamDwords || stream.words.size() % 8 != 0) {
    refuse("submission", "a stream of {} dwords is not a multiple of 8 from 8 to {}", stream.words.size(),
           kMaxStreamDwords);
  }
  card_.submit(std::move(stream));
}

}  // namespace teracl::vgpu
