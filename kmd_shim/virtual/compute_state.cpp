#include "kmd_shim/virtual/compute_state.h"

#include <algorithm>

#include "kmd_shim/virtual/refusal.h"
#include "kmd_shim/virtual/registers.h"
#include "kmd_shim/virtual/shader/descriptors.h"
#include "kmd_shim/virtual/shader/row.h"

namespace teracl::vgpu {
namespace {

constexpr std::uint32_t kFirstComputeResource = 816;
constexpr std::uint32_t kFirstComputeSampler = 90;
constexpr std::uint32_t kMaxGroupItems = 1024;
constexpr std::uint32_t kAll = ~0U;

// From an address register to the end of its buffer, or to `limit` bytes if that comes first.
Region reach(const StateWord& base, std::uint64_t limit = ~std::uint64_t{0}) {
  const Region first = base.relocation->to_read(std::uint64_t{base.value} << 8, 1);
  return {first.buffer, first.offset, std::min(limit, first.buffer->size() - first.offset)};
}

Region writable_reach(const StateWord& base) {
  const Region region = reach(base);
  return base.relocation->to_write(region.offset, region.size);
}

}  // namespace

void ComputeState::set(std::uint32_t address, const StateWord& word) {
  words_[address] = word;
  const std::uint32_t channel = (address - reg::kBorderColorRed) / 4;
  if (channel >= 4) return;
  const std::uint32_t sampler = required(reg::kBorderColorIndex).value;
  if (sampler >= border_colors_.size()) refuse("dispatch-state", "compute has no sampler {}", sampler);
  border_colors_[sampler][channel] = word.effective;
}

void ComputeState::forget_unless(std::uint32_t address, const StateWord& same) {
  const StateWord* word = find(address);
  if (word && (word->value != same.value || word->relocation != same.relocation)) words_.erase(address);
}

const StateWord* ComputeState::find(std::uint32_t address) const {
  const auto found = words_.find(address);
  return found == words_.end() ? nullptr : &found->second;
}

const StateWord& ComputeState::required(std::uint32_t address) const {
  const StateWord* word = find(address);
  if (!word) {
    refuse("unset-register", "this stream has not set {} ({:#x}){}", find_register(chip_.family, address)->name,
           address, address >= kFirstContextRegister ? " in compute mode" : "");
  }
  return *word;
}

void ComputeState::expect(std::uint32_t address, std::uint32_t mask, std::uint32_t value,
                          std::string_view meaning) const {
  const std::uint32_t actual = required(address).value;
  if ((actual & mask) != value) {
    refuse("dispatch-state", "{} is {:#x}, but must {}", find_register(chip_.family, address)->name, actual, meaning);
  }
}

void ComputeState::check_compute_mode() const {
  expect(reg::kPrimitiveType, kAll, 1, "be 1, a list of points");
  expect(reg::kGsMode, kAll, 0x24000, "set COMPUTE_MODE and PARTIAL_THD_AT_EOI alone");
  expect(reg::kShaderStagesEnable, kAll, 2, "be 2, compute on the LS stage");
  expect(reg::kComputeInputControl, kAll, 7, "be 7, for unpacked local and group ids");
  expect(reg::kGprResourceMgmt1, 0xF0000000, 0x40000000, "reserve 4 clause temporaries");
  expect(reg::kSqConfig, 1, chip_.vertex_cache ? 1 : 0, "set VC_ENABLE only on a chip with a vertex cache");
}

void ComputeState::check_evergreen_budgets(std::uint32_t waves) const {
  const std::uint32_t program = required(reg::kProgramResources).value;
  if (bit_field(required(reg::kDynGprControl).value, 8, 1)) {
    constexpr std::uint32_t kEveryLimit240 = 0x3DEF7BDE;
    if (const std::uint32_t limits = required(reg::kDynGprLimit).value; limits != kEveryLimit240) {
      refuse("dynamic-gpr-limit", "SQ_DYN_GPR_RESOURCE_LIMIT_1 is {:#x}, but each field must be 0x1e", limits);
    }
  } else if (const std::uint32_t gprs = bit_field(required(reg::kGprResourceMgmt3).value, 16, 8);
             gprs < waves * bit_field(program, 0, 8)) {
    refuse("stage-budget", "the LS stage has {} GPRs, too few for {} waves of {}", gprs, waves,
           bit_field(program, 0, 8));
  }
  if (const std::uint32_t limit = bit_field(required(reg::kThreadResourceMgmt2).value, 8, 8); limit < waves) {
    refuse("stage-budget", "the LS stage has room for {} waves, but a group has {}", limit, waves);
  }
  if (const std::uint32_t entries = bit_field(required(reg::kStackResourceMgmt3).value, 16, 12);
      entries < waves * bit_field(program, 8, 8)) {
    refuse("stage-budget", "the LS stage has {} stack entries, too few for {} waves of {}", entries, waves,
           bit_field(program, 8, 8));
  }
}

void ComputeState::check_group() const {
  std::uint32_t items = 1;
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    items *= std::min(required(reg::kNumThread + 4 * axis).value, kMaxGroupItems + 1);
  }
  if (items == 0 || items > kMaxGroupItems) refuse("group-size", "a group must have 1 to {} items", kMaxGroupItems);
  expect(reg::kNumIndices, kAll, items, "be the number of items in a group");
  expect(reg::kThreadGroupSize, kAll, items, "be the number of items in a group");
  // Mesa counts 16 lanes to a pipe, also on Caicos, where LLVM has waves twice as wide.
  const std::uint32_t lanes = 16 * chip_.pipes;
  const std::uint32_t waves = (items + lanes - 1) / lanes;
  expect(reg::kLdsAlloc, kAll << 14, waves << 14, "count the waves of a group from bit 14 on");

  const bool cayman = chip_.family == r600::Family::Cayman;
  const std::uint32_t budget = cayman ? bit_field(required(reg::kLdsMgmt).value, 8, 8) * 32
                                      : bit_field(required(reg::kLdsResourceMgmt).value, 16, 14);
  if (const std::uint32_t dwords = bit_field(required(reg::kLdsAlloc).value, 0, 14); dwords > budget) {
    refuse("stage-budget", "a group takes {} dwords of LDS, but the LS stage has {}", dwords, budget);
  }
  if (!cayman) check_evergreen_budgets(waves);
}

void ComputeState::bind_rats(Dispatch& dispatch, Footprint& footprint) const {
  const StateWord& mask = required(reg::kTargetMask);
  dispatch.target_mask = mask.effective;
  for (unsigned target = 0; target < dispatch.rats.size(); ++target) {
    using enum reg::Color;
    // The mask has no room for the last four targets.
    if (target < 8 && bit_field(mask.value, 4 * target, 4) == 0) continue;
    const StateWord* info = target < 8 ? &required(reg::color(target, Info)) : find(reg::color(target, Info));
    if (!info || bit_field(info->value, 2, 6) == 0) continue;

    const auto word = [&](reg::Color name) { return required(reg::color(target, name)).effective; };
    RatRegisters& rat = dispatch.rats[target];
    rat = {word(Base), word(Pitch), word(Slice), word(View), word(Info), word(Attrib), word(Dim)};
    footprint.writes.push_back(writable_reach(required(reg::color(target, Base))));
    if (const StateWord* results = find(reg::kImmediateBase + 4 * target)) {
      rat.immediate_base = results->effective;
      footprint.writes.push_back(writable_reach(*results));
    }
  }
}

void ComputeState::bind_constants(Dispatch& dispatch, Footprint& footprint) const {
  for (std::uint32_t index = 0; index < dispatch.constant_buffers.size(); ++index) {
    const StateWord* size = find(reg::kConstantBufferSize + 4 * index);
    if (!size || size->value == 0) continue;
    // The card may preload all of it, so all of it must be there.
    const StateWord& base = required(reg::kConstantCache + 4 * index);
    footprint.through(ReadCache::Constant)
        .push_back(base.relocation->to_read(std::uint64_t{base.value} << 8, std::uint64_t{size->value} << 8));
    dispatch.constant_buffers[index] = {base.effective, size->effective};
  }
}

void ComputeState::bind_resources(Dispatch& dispatch, Footprint& footprint) const {
  for (std::uint32_t index = 0; index < dispatch.resources.size(); ++index) {
    const std::uint32_t first = kResourceBase + 4 * kResourceWords * (kFirstComputeResource + index);
    if (!find(first)) continue;
    const auto word = [&](std::uint32_t at) -> const StateWord& { return words_.at(first + 4 * at); };
    for (std::uint32_t at = 0; at < kResourceWords; ++at) dispatch.resources[index][at] = word(at).effective;

    if (static_cast<ResourceType>(word(7).value >> 30) == ResourceType::Texture) {
      footprint.through(ReadCache::Texture).push_back(reach(word(2)));
      continue;
    }
    const Region region = word(0).relocation->to_read(word(0).value, std::uint64_t{word(1).value} + 1);
    if (bit_field(word(3).value, 2, 1)) {
      footprint.uncached_reads.push_back(region);
    } else {
      // The kind of clause picks the cache.
      footprint.through(ReadCache::Texture).push_back(region);
      if (chip_.vertex_cache) footprint.through(ReadCache::Vertex).push_back(region);
    }
  }
}

void ComputeState::bind_samplers(Dispatch& dispatch) const {
  for (std::uint32_t index = 0; index < dispatch.samplers.size(); ++index) {
    for (std::uint32_t at = 0; at < kSamplerWords; ++at) {
      const StateWord* word = find(kSamplerBase + 4 * (kSamplerWords * (kFirstComputeSampler + index) + at));
      if (word) dispatch.samplers[index][at] = word->effective;
    }
  }
  dispatch.border_colors = border_colors_;
}

std::unique_ptr<Dispatch> ComputeState::describe_dispatch(Footprint& footprint) const {
  check_compute_mode();
  check_group();

  auto dispatch = std::make_unique<Dispatch>();
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    dispatch->first_group[axis] = required(reg::kComputeStart + 4 * axis).effective;
    dispatch->group_size[axis] = required(reg::kNumThread + 4 * axis).effective;
  }
  dispatch->program_start = required(reg::kProgramStart).effective;
  dispatch->program_resources = required(reg::kProgramResources).effective;
  dispatch->program_resources_2 = required(reg::kProgramResources2).effective;
  dispatch->lds_alloc = required(reg::kLdsAlloc).effective;
  footprint.through(ReadCache::Constant).push_back(reach(required(reg::kProgramStart)));

  bind_rats(*dispatch, footprint);
  bind_constants(*dispatch, footprint);
  bind_resources(*dispatch, footprint);
  bind_samplers(*dispatch);
  return dispatch;
}

}  // namespace teracl::vgpu
