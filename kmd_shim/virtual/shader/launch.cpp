#include "kmd_shim/virtual/shader/launch.h"

#include <algorithm>

namespace teracl::vgpu {
namespace {

constexpr unsigned kMaxGroupItems = 1024;
constexpr unsigned kIdGprs = 2;

unsigned count_items(const std::array<std::uint32_t, 3>& size) {
  const double items = static_cast<double>(size[0]) * size[1] * size[2];
  if (items < 1 || items > kMaxGroupItems) {
    fault("a group of {} x {} x {} items is not between 1 and {} [group-size]", size[0], size[1], size[2],
          kMaxGroupItems);
  }
  return items;
}

}  // namespace

void Window::fail_outside(std::uint64_t offset) const {
  fault("it reaches byte {} of a buffer of {} bytes [submitted-buffers]", start + offset,
        buffer->mapping().bytes.size());
}

Launch::Launch(const r600::Chip& chip, const CoreOptions& options, const Dispatch& dispatch, Memory& memory)
    : chip(chip),
      options(options),
      dispatch(dispatch),
      memory(memory),
      group_items(count_items(dispatch.group_size)),
      shape{.waves = (group_items + chip.wave_size - 1) / chip.wave_size,
            .gprs = std::max(bit_field(dispatch.program_resources, 0, 8), kIdGprs),
            .lds_bytes = bit_field(dispatch.lds_alloc, 0, 14) * 4},
      stack_size(bit_field(dispatch.program_resources, 8, 8)),
      float_mode{.approximate = options.holds(Caution::Approximations),
                 .clamp_nan_to_zero = bit_field(dispatch.program_resources, 21, 1) != 0,
                 .double_denormal_inputs = bit_field(dispatch.program_resources_2, 6, 1) != 0,
                 .double_denormal_results = bit_field(dispatch.program_resources_2, 7, 1) != 0,
                 .conversions_truncate = chip.family == r600::Family::Cayman} {
  if (shape.lds_bytes > chip.lds_bytes) {
    fault("SQ_LDS_ALLOC asks for {} bytes, but {} has {} [lds-size]", shape.lds_bytes, chip.display_name,
          chip.lds_bytes);
  }
  if (const unsigned stated = dispatch.lds_alloc >> 14; stated < shape.waves) {
    fault("SQ_LDS_ALLOC states {} waves for a group that has {} [group-waves]", stated, shape.waves);
  }
  if (bit_field(dispatch.program_resources_2, 0, 4) != 0) {
    fault("the virtual card rounds only to nearest even [unsupported]");
  }
  if (shape.waves * shape.gprs > simd_gprs(chip)) {
    throw ShaderHang(fmt::format("a group of {} waves with {} registers each never fits the {} of a SIMD [group-gprs]",
                                 shape.waves, shape.gprs, simd_gprs(chip)));
  }
  for (const MappedBuffer& mapping : dispatch.buffers) {
    buffers_.push_back(
        {&memory.track(mapping), SparseArray<std::uint64_t>(mapping.bytes.size() / kCacheLineBytes / 64)});
  }
}

Window Launch::window(std::uint64_t address, std::string_view what) const {
  for (const Buffer& buffer : buffers_) {
    const MappedBuffer& mapping = buffer.tracked->mapping();
    if (address - mapping.address < mapping.bytes.size()) {
      return {buffer.tracked, &buffer.fetched_lines, address - mapping.address};
    }
  }
  fault("{} at {:#x} is in no buffer of this submission [submitted-buffers]", what, address);
}

std::uint32_t Launch::read_constant(const r600::Source& source, unsigned bank) const {
  if (bank >= dispatch.constant_buffers.size() || dispatch.constant_buffers[bank].size == 0) {
    fault("constant buffer {} is read but not bound [unbound]", bank);
  }
  const ConstantBufferRegisters& registers = dispatch.constant_buffers[bank];
  const std::uint64_t offset = (source.value * r600::kChannels + source.channel) * 4;
  if (offset >= std::uint64_t{registers.size} << 8) return out_of_range_value(offset);
  const Window constants = window(std::uint64_t{registers.base} << 8, "a constant buffer");
  std::uint32_t value = 0;
  std::memcpy(&value, constants.buffer->view(constants.locate(offset, 4), memory.cached(ReadCache::Constant)), 4);
  return value;
}

void Launch::bind(const Kernel& bound) {
  kernel = &bound;
  for (const r600::Source& source : bound.constants) {
    constants.push_back(source.bank_index == r600::IndexMode::None ? read_constant(source, source.bank) : 0);
  }
}

}  // namespace teracl::vgpu
