#include "tests/kmd_shim/virtual/shader/rig.h"

namespace teracl::vgpu::test {
namespace {

constexpr std::uint32_t kBufferRatInfo = 0x04104134;  // linear, 32-bit unsigned

std::array<std::uint32_t, 8> buffer_resource(const MappedBuffer& buffer, unsigned stride, bool uncached) {
  constexpr std::uint32_t kIdentitySelect = 0x3440;
  return {static_cast<std::uint32_t>(buffer.address),
          static_cast<std::uint32_t>(buffer.bytes.size() - 1),
          stride << 8,
          kIdentitySelect | (uncached ? 4 : 0),
          0,
          0,
          0,
          3U << 30};
}

MappedBuffer mapped(std::uint64_t address, Words& words) { return {address, std::as_writable_bytes(std::span(words))}; }

}  // namespace

CoreOptions waiving(std::initializer_list<Caution> cautions) {
  CoreOptions options;
  for (const Caution caution : cautions) options.waived.set(static_cast<std::size_t>(caution));
  return options;
}

CfInstruction load(unsigned to, unsigned address, std::uint8_t resource) {
  return fetches({{.resource = resource,
                   .src_gpr = static_cast<std::uint8_t>(address),
                   .dst_gpr = static_cast<std::uint8_t>(to),
                   .dst_select = {Select::X, Select::Masked, Select::Masked, Select::Masked}}});
}

CfInstruction access(RatOp op, unsigned index, unsigned from, bool marked) {
  return {.op = CfOp::MemRat,
          .rat = {.op = op,
                  .data_gpr = static_cast<std::uint8_t>(from),
                  .index_gpr = static_cast<std::uint8_t>(index),
                  .component_mask = 0xF,
                  .acknowledged = marked,
                  .mark = marked}};
}

Rig::Rig(const Chip& chip, CoreOptions options) : chip(chip), core(chip, std::move(options)) {
  buffers = {mapped(0x100000, code_), mapped(0x200000, constants), mapped(kDataAddress, data),
             mapped(0x400000, returns_)};
  dispatch.buffers = buffers;
  dispatch.program_start = 0x1000;
  dispatch.constant_buffers[0] = {0x2000, 16};
  dispatch.target_mask = 0xF;
  dispatch.rats[0] = {.base = kDataAddress >> 8,
                      .info = kBufferRatInfo,
                      .dim = static_cast<std::uint32_t>(data.size() - 1),
                      .immediate_base = 0x4000};
  dispatch.resources[kCached] = buffer_resource(buffers[2], 1, false);
  dispatch.resources[kUncached] = buffer_resource(buffers[2], 1, true);
  dispatch.resources[kReturns] = buffer_resource(buffers[3], 4, true);
  set_groups(1, 1);
}

void Rig::set_code(const Words& words, ProgramResources resources) {
  std::ranges::copy(words, code_.begin());
  dispatch.program_resources = resources.gprs | resources.stack_size << 8 | 1 << 21;
}

void Rig::set_groups(unsigned groups, unsigned items, unsigned lds_dwords) {
  dispatch.groups = {groups, 1, 1};
  dispatch.group_size = {items, 1, 1};
  dispatch.lds_alloc = lds_dwords | (items + chip.wave_size - 1) / chip.wave_size << 14;
}

DispatchCounts Rig::run(std::vector<CfInstruction> cf) {
  const Program code = program(chip, std::move(cf));
  set_code(assemble(code, chip.family), required_resources(code, chip));
  return core.run(dispatch);
}

std::string Rig::fault_of(std::vector<CfInstruction> cf) {
  try {
    run(std::move(cf));
  } catch (const ShaderFault& fault) {
    return fault.what();
  }
  return {};
}

}  // namespace teracl::vgpu::test
