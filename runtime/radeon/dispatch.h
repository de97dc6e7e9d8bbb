#pragma once

#include <array>

#include "compiler/r600/backend.h"
#include "runtime/radeon/textures.h"

namespace teracl::runtime::radeon {

// A constant buffer starts at a multiple of this, and is counted in it.
inline constexpr std::uint32_t kConstantBufferUnit = 256;

// The most groups along one axis of a dispatch.
inline constexpr std::uint64_t kMaxGroupsPerAxis = 65535;

// The first `size` bytes of a buffer object.
struct Binding {
  const drm::BufferObject* buffer = nullptr;
  std::uint32_t size = 0;
};

// From a multiple of kConstantBufferUnit on.
struct ConstantRange {
  Location start{};
  std::uint32_t bytes = 0;
};

struct Dispatch {
  const r600::CompiledKernel* kernel = nullptr;
  const drm::BufferObject* code = nullptr;
  ConstantRange arguments{};
  std::span<const ConstantRange> constant_buffers{};
  std::array<Binding, r600::abi::kWindowCount> windows{};  // Without a buffer where the kernel uses none.
  Binding return_buffer{};
  std::span<const Texture> textures{};
  compiler::Extent local_size{};
  compiler::Extent groups{};
  std::uint32_t lds_bytes = 0;
  bool clears_its_lds = false;  // All that it can read, so it needs no wipe.
};

[[nodiscard]] drm::BufferObject upload_code(const drm::Card& card, const r600::CompiledKernel& kernel);

void write_dispatch(PacketWriter& out, const Dispatch& dispatch);

}  // namespace teracl::runtime::radeon
