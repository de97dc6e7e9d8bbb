#include "runtime/radeon/dispatch.h"

#include <algorithm>

#include "compiler/sizes.h"
#include "runtime/radeon/registers.h"

namespace teracl::runtime::radeon {
namespace {

namespace abi = r600::abi;

constexpr unsigned kFullTargets = 8;  // The other four have fewer registers.
constexpr unsigned kTargets = 12;
constexpr std::uint32_t kFullTargetStride = 0x3C;
constexpr std::uint32_t kShortTargetStride = 0x1C;

enum class Caching : std::uint8_t { Cached = 0, Uncached = 1 << 2 };

void bind_resource(PacketWriter& out, unsigned resource, const Binding& binding, std::uint32_t stride,
                   Caching caching) {
  constexpr std::uint32_t kSelectXyzw = 0x3440;
  constexpr std::uint32_t kValidBuffer = 0xC0000000;
  out.set_resource(resource, {0, binding.size - 1, stride << 8, kSelectXyzw | static_cast<std::uint32_t>(caching), 0, 0,
                              0, kValidBuffer});
  out.relocate(*binding.buffer, false, Pipe::Compute);
}

void bind_rat(PacketWriter& out, unsigned rat, const Binding& binding) {
  constexpr std::uint32_t kLargestPitch = 0x7FF;
  constexpr std::uint32_t kLinearUint32Rat = 0x04104134;
  constexpr std::uint32_t kNotForDisplay = 0x10;
  out.set(reg::kCbColor0Base + (rat * kFullTargetStride),
          {0, kLargestPitch, 0, 0, kLinearUint32Rat, kNotForDisplay, (binding.size / 4) - 1}, Pipe::Compute);
  // The base and the attributes each take one.
  out.relocate(*binding.buffer, true);
  out.relocate(*binding.buffer, true);
}

void bind_memory(PacketWriter& out, const Dispatch& dispatch) {
  std::uint32_t target_mask = 0;
  for (unsigned rat = 0; rat < kTargets; ++rat) {
    if (rat >= abi::kWindowCount || dispatch.windows.at(rat).buffer == nullptr) {
      out.set(rat < kFullTargets ? reg::kCbColor0Info + (rat * kFullTargetStride)
                                 : reg::kCbColor8Info + ((rat - kFullTargets) * kShortTargetStride),
              {0}, Pipe::Compute);
      continue;
    }
    const auto window = static_cast<abi::Window>(rat);
    const Binding& binding = dispatch.windows.at(rat);
    target_mask |= 0xF << (4 * rat);
    bind_rat(out, rat, binding);
    bind_resource(out, abi::cached_resource(window), binding, 1, Caching::Cached);
    bind_resource(out, abi::uncached_resource(window), binding, 1, Caching::Uncached);
    if (dispatch.return_buffer.buffer != nullptr) {
      out.set(reg::kCbImmed0Base + (4 * rat), {0}, Pipe::Compute);
      out.relocate(*dispatch.return_buffer.buffer, true);
    }
  }
  out.set(reg::kCbTargetMask, {target_mask}, Pipe::Compute);
  if (dispatch.return_buffer.buffer != nullptr) {
    bind_resource(out, abi::kReturnResource, dispatch.return_buffer, 4, Caching::Uncached);
  }
}

void bind_constants(PacketWriter& out, unsigned bank, const ConstantRange& range) {
  out.set(reg::kAluConstBufferSizeLs0 + (4 * bank),
          {static_cast<std::uint32_t>(divide_up(range.bytes, kConstantBufferUnit))}, Pipe::Compute);
  out.set(reg::kAluConstCacheLs0 + (4 * bank), {static_cast<std::uint32_t>(range.start.offset / kConstantBufferUnit)},
          Pipe::Compute);
  out.relocate(*range.start.buffer, false, Pipe::Compute);
}

void bind_program(PacketWriter& out, const Dispatch& dispatch) {
  constexpr std::uint32_t kDx10Clamp = 1 << 21;
  constexpr std::uint32_t kKeepDoubleDenormals = 3 << 6;  // Which OpenCL demands. Rounding is to nearest even.
  bind_constants(out, abi::kArgumentBank, dispatch.arguments);
  unsigned bank = abi::kFirstBufferBank;
  for (const ConstantRange& range : dispatch.constant_buffers) bind_constants(out, bank++, range);
  out.set(reg::kSqPgmStartLs,
          {0, dispatch.kernel->gprs | (dispatch.kernel->stack_entries << 8) | kDx10Clamp,
           out.chip().fp64 ? kKeepDoubleDenormals : 0},
          Pipe::Compute);
  out.relocate(*dispatch.code, false, Pipe::Compute);
}

void set_group_shape(PacketWriter& out, const Dispatch& dispatch) {
  const auto size = [&](unsigned axis) { return static_cast<std::uint32_t>(dispatch.local_size.at(axis)); };
  const auto items = static_cast<std::uint32_t>(volume(dispatch.local_size));
  // As Mesa counts them, which differs from the wave size only on Caicos.
  const auto waves = static_cast<std::uint32_t>(divide_up(items, 16 * out.chip().pipes));
  out.set(reg::kVgtNumIndices, {items});
  out.set_to_zero(reg::kVgtComputeStartX, 3);
  out.set(reg::kVgtComputeThreadGroupSize, {items});
  out.set(reg::kSpiComputeNumThreadX, {size(0), size(1), size(2)}, Pipe::Compute);
  out.set(reg::kSqLdsAlloc, {static_cast<std::uint32_t>(divide_up(dispatch.lds_bytes, 4)) | (waves << 14)},
          Pipe::Compute);
}

}  // namespace

drm::BufferObject upload_code(const drm::Card& card, const r600::CompiledKernel& kernel) {
  const std::span<const std::byte> words = std::as_bytes(std::span(kernel.code));
  drm::BufferObject code(card, words.size(), drm::Placement::MappedVram);
  std::ranges::copy(words, code.bytes().begin());
  return code;
}

void write_dispatch(PacketWriter& out, const Dispatch& dispatch) {
  out.begin_dispatch(dispatch.constant_buffers.size());
  bind_memory(out, dispatch);
  bind_textures(out, dispatch.textures);
  bind_program(out, dispatch);
  set_group_shape(out, dispatch);
  out.dispatch(dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
}

}  // namespace teracl::runtime::radeon
