#pragma once

#include <array>
#include <optional>
#include <span>

#include "compiler/builtins/library/image_descriptor.h"
#include "compiler/kernel_info.h"
#include "runtime/radeon/packets.h"

// Images as the texture units see them. The state is Mesa's for a linear texture without mipmaps.
namespace teracl::runtime::radeon {

// A texture starts at a multiple of the memory's interleave, which is this or half of it.
inline constexpr std::uint64_t kTextureAlignment = 512;
// The kernel driver wants a whole pitch inside the buffer object, which for a lone row may end this far past the image.
inline constexpr std::uint64_t kTextureOverhang = 1024;

struct Texture {
  const drm::BufferObject* buffer = nullptr;
  std::array<std::uint32_t, 8> words{};
};

// None if the texture units cannot read pixels that lie so, or lack their format.
[[nodiscard]] std::optional<Texture> describe_texture(const compiler::ArgumentInfo& argument,
                                                      const compiler::ImageDescriptor& image, Location pixels,
                                                      r600::Family family);

// Binds them from abi::kFirstTexture on, with every sampler that a kernel may name.
void bind_textures(PacketWriter& out, std::span<const Texture> textures);

}  // namespace teracl::runtime::radeon
