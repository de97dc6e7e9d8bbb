#include "kmd_shim/virtual/submission.h"

#include "kmd_shim/virtual/refusal.h"

namespace teracl::vgpu {

Region Relocation::to_read(std::uint64_t offset, std::uint64_t size) const {
  if (offset > buffer->size() || size > buffer->size() - offset) {
    refuse("bounds", "{} bytes at offset {} lie outside buffer {}, of {} bytes", size, offset, buffer->handle(),
           buffer->size());
  }
  return {buffer.get(), offset, size};
}

Region Relocation::to_write(std::uint64_t offset, std::uint64_t size) const {
  if (!written) refuse("write-domain", "buffer {} is written, but listed without a write domain", buffer->handle());
  return to_read(offset, size);
}

}  // namespace teracl::vgpu
