#pragma once

#include <radeon_drm.h>
#include <unistd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "kmd_shim/virtual/card.h"

namespace teracl::vgpu {

// One open of a render node: the radeon kernel driver's ioctls, and the handles that they deal in.
class DeviceFile {
 public:
  // Throws a Refusal if the node may not be opened.
  explicit DeviceFile(Card& card);

  [[nodiscard]] Card& card() const { return card_; }
  [[nodiscard]] pid_t opener() const { return opener_; }

  // `file` is a descriptor of the memfd that stands for the node. Throws a Refusal in place of returning an error.
  void ioctl(int file, unsigned long request, void* argument);

 private:
  [[nodiscard]] std::uint32_t new_handle();
  void add(const std::shared_ptr<Buffer>& buffer);
  [[nodiscard]] std::shared_ptr<Buffer> lookup(std::uint32_t handle);
  [[nodiscard]] std::vector<Relocation> relocations(std::span<const std::uint32_t> words);

  void create(drm_radeon_gem_create& request);
  void wrap_client_memory(drm_radeon_gem_userptr& request);
  void map(int file, drm_radeon_gem_mmap& request);
  void close(const drm_gem_close& request);
  void submit(const drm_radeon_cs& request);

  Card& card_;
  const pid_t opener_ = getpid();
  std::mutex mutex_;
  std::map<std::uint32_t, std::shared_ptr<Buffer>> buffers_;
  std::uint32_t last_handle_ = 0;  // handles are never reused, so a stale one is always caught
};

}  // namespace teracl::vgpu
