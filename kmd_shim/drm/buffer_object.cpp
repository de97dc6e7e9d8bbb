#include "kmd_shim/drm/buffer_object.h"

#include <radeon_drm.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace teracl::drm {
namespace {

constexpr std::uint64_t kPageBytes = 4096;

}  // namespace

// Delegating makes the destructor run if the mapping fails.
BufferObject::BufferObject(const Card& card, std::uint64_t size, Placement placement) : BufferObject() {
  size_ = (size + kPageBytes - 1) / kPageBytes * kPageBytes;
  placement_ = placement;
  drm_radeon_gem_create creation{};
  creation.size = size_;
  creation.alignment = kPageBytes;
  creation.initial_domain = domain();
  creation.flags = placement == Placement::Vram ? RADEON_GEM_NO_CPU_ACCESS : 0;
  card.request(DRM_RADEON_GEM_CREATE, creation, "allocating the card's memory");
  card_ = &card;
  handle_ = creation.handle;
  if (placement == Placement::Vram) return;

  drm_radeon_gem_mmap window{};
  window.handle = handle_;
  window.size = size_;
  card.request(DRM_RADEON_GEM_MMAP, window, "mapping the card's memory");
  void* address =
      mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, card.descriptor(), static_cast<off_t>(window.addr_ptr));
  if (address == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mapping the card's memory");
  mapping_ = {static_cast<std::byte*>(address), size_};
}

BufferObject& BufferObject::operator=(BufferObject&& other) noexcept {
  BufferObject(std::move(other)).swap(*this);
  return *this;
}

BufferObject::~BufferObject() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
  if (card_ != nullptr) drmCloseBufferHandle(card_->descriptor(), handle_);
}

std::uint32_t BufferObject::domain() const {
  return placement_ == Placement::Gtt ? RADEON_GEM_DOMAIN_GTT : RADEON_GEM_DOMAIN_VRAM;
}

void BufferObject::wait_until_idle() const {
  drm_radeon_gem_wait_idle arguments{.handle = handle_, .pad = 0};
  int result = -EBUSY;  // The kernel gives up after 30 s.
  while (result == -EBUSY) {
    result = drmCommandWrite(card_->descriptor(), DRM_RADEON_GEM_WAIT_IDLE, &arguments, sizeof arguments);
  }
  if (result != 0) throw std::system_error(-result, std::generic_category(), "waiting for the card");
}

void BufferObject::swap(BufferObject& other) noexcept {
  std::swap(card_, other.card_);
  std::swap(size_, other.size_);
  std::swap(handle_, other.handle_);
  std::swap(placement_, other.placement_);
  std::swap(mapping_, other.mapping_);
}

}  // namespace teracl::drm
