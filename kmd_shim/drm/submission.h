#pragma once

#include <cstdint>
#include <vector>

#include "kmd_shim/drm/buffer_object.h"

namespace teracl::drm {

// Packets for the graphics ring, and the buffers that they name. A card runs submissions in order.
class Submission {
 public:
  // The length that Mesa stays under.
  static constexpr std::size_t kMaxWords = 16 * 1024;

  [[nodiscard]] std::vector<std::uint32_t>& words() { return words_; }
  [[nodiscard]] const std::vector<std::uint32_t>& words() const { return words_; }

  // Lists a buffer, and returns the value by which a relocation names it. Its handle is read only by submit(), so
  // another buffer may be moved into its place until then.
  std::uint32_t use(const BufferObject& buffer, bool written);

  void submit(const Card& card);
  void clear();

 private:
  struct Use {
    const BufferObject* buffer;
    bool written;
  };
  std::vector<std::uint32_t> words_;
  std::vector<Use> uses_;
};

}  // namespace teracl::drm
