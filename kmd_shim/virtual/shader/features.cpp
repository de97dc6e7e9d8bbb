#include "kmd_shim/virtual/shader/features.h"

#include <fmt/format.h>

#include "kmd_shim/virtual/shader/descriptors.h"

namespace teracl::vgpu {
namespace {

using r600::AluInstruction;
using r600::CfInstruction;
using r600::Fetch;
using r600::IndexMode;
using r600::Source;
using r600::Special;

constexpr std::array kNumberNames{"unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "srgb", "float"};
constexpr std::array kDimensionNames{"1d", "2d", "3d", "cube", "1d-array", "2d-array", "2d-msaa", "2d-array-msaa"};
constexpr std::array kAddressNames{"wrap",   "mirror",       "edge", "mirror-edge", "half-border", "mirror-half-border",
                                   "border", "mirror-border"};

// Told of each feature. If it answers true, that feature is to be corrupted.
using Meet = std::function<bool(const std::string&)>;

template <typename T>
void meet_modifier(const Meet& meet, const char* name, T& field) {
  if (field != T{} && meet(name)) field = T{};
}

const char* source_feature(const Source& source) {
  switch (source.kind) {
    case Source::Kind::Gpr: return source.value >= r600::kFirstClauseTemporary ? "source.temporary" : nullptr;
    case Source::Kind::Literal: return "source.literal";
    case Source::Kind::Constant: return "source.constant";
    case Source::Kind::Special: break;
  }
  switch (static_cast<Special>(source.value)) {
    case Special::PreviousVector: return "source.PV";
    case Special::PreviousScalar: return "source.PS";
    case Special::QueueA: return "source.queue-a";
    case Special::QueueB: return "source.queue-b";
    case Special::PopQueueA: return "source.pop-queue-a";
    case Special::PopQueueB: return "source.pop-queue-b";
    case Special::WaveId: return "source.wave-id";
    case Special::SimdId: return "source.simd-id";
    case Special::EngineId: return "source.engine-id";
    default: return source.value < static_cast<unsigned>(Special::Zero) ? "source.inline-double" : "source.inline";
  }
}

std::string opcode_feature(const AluInstruction& in) { return fmt::format("alu.{}", info(in.op).name); }

void meet_alu(const Meet& meet, AluInstruction& in) {
  if (in.op == r600::AluOp::Nop) return;
  meet(opcode_feature(in));
  meet_modifier(meet, "result.clamp", in.clamp);
  meet_modifier(meet, "result.scale", in.output_modifier);
  meet_modifier(meet, "result.relative", in.dst.relative);
  meet_modifier(meet, "result.predicated", in.predication);
  meet_modifier(meet, "lds.offset", in.lds_offset);
  for (Source& source : std::span(in.src).first(in.sources().size())) {
    meet_modifier(meet, "source.neg", source.neg);
    meet_modifier(meet, "source.abs", source.abs);
    meet_modifier(meet, "source.relative", source.relative);
    meet_modifier(meet, "source.indexed-bank", source.bank_index);
    const char* feature = source_feature(source);
    if (feature == nullptr || !meet(feature)) continue;
    // A pop must stay one, or the queue would fall out of step.
    if (source.is_queue()) {
      source.neg = !source.neg;
    } else {
      source = Source::literal(0x7FC0DEAD);
    }
  }
}

bool meet_format(const Meet& meet, std::string_view unit, TexelFormat format) {
  if (format.layout == nullptr) return false;
  const bool layout = meet(fmt::format("{}.format.{}", unit, format.layout->name));
  const bool number =
      !format.is_raw() && meet(fmt::format("{}.number.{}", unit, kNumberNames[static_cast<unsigned>(format.number)]));
  return layout || number;
}

// Whether its result is to be corrupted.
bool meet_fetch(const Meet& meet, Fetch& fetch, const Dispatch& dispatch) {
  bool corrupt = meet(fmt::format("fetch.{}", info(fetch.op).name));
  meet_modifier(meet, "fetch.indexed-resource", fetch.resource_index);
  meet_modifier(meet, "fetch.offset", fetch.vertex.offset);
  meet_modifier(meet, "texture.offset", fetch.texture.offset);
  if (fetch.resource >= dispatch.resources.size()) return corrupt;
  const ResourceWords& words = dispatch.resources[fetch.resource];
  if (fetch.op == r600::FetchOp::Vfetch) {
    const BufferResource resource(words);
    corrupt |= meet_format(meet, "fetch", resource.format_for(fetch.vertex));
    corrupt |= resource.uncached && meet("fetch.uncached");
  }
  if (info(fetch.op).kind != r600::FetchKind::Texture || fetch.op == r600::FetchOp::GetTextureResinfo) return corrupt;
  const TextureResource texture(words);
  corrupt |= meet_format(meet, "texture", texture.format);
  corrupt |= meet(fmt::format("texture.{}", kDimensionNames[static_cast<unsigned>(texture.dimension)]));
  if (fetch.op == r600::FetchOp::Ld || fetch.texture.sampler >= dispatch.samplers.size()) return corrupt;
  const Sampler sampler(dispatch.samplers[fetch.texture.sampler]);
  corrupt |= meet(fmt::format("sampler.{}", kAddressNames[static_cast<unsigned>(sampler.address[0])]));
  corrupt |= meet(sampler.linear[0] ? "sampler.linear" : "sampler.point");
  corrupt |= meet(fetch.texture.normalized[0] ? "sampler.normalized" : "sampler.unnormalized");
  return corrupt;
}

bool meet_rat(const Meet& meet, r600::RatAccess& access, const Dispatch& dispatch) {
  bool corrupt = meet(fmt::format("rat.{}", info(access.op).name));
  meet_modifier(meet, "rat.indexed-target", access.rat_index);
  meet_modifier(meet, "rat.mark", access.mark);
  if (access.op == r600::RatOp::StoreRaw || access.op == r600::RatOp::StoreDword) {
    corrupt |= meet(fmt::format("rat.mask.{:04b}", access.component_mask));
  } else if (access.op == r600::RatOp::StoreTyped) {
    const Rat rat(dispatch.rats[access.rat]);
    corrupt |= meet_format(meet, "rat", rat.format);
    corrupt |= !rat.is_buffer && meet("rat.image");
  }
  return corrupt;
}

// Fills in only the step's corruption.
Step meet_cf(const Meet& meet, CfInstruction& cf, const Dispatch& dispatch) {
  Step step;
  if (cf.op != r600::CfOp::Nop && cf.op != r600::CfOp::End) step.corrupt = meet(fmt::format("cf.{}", info(cf.op).name));
  if (cf.kcache[2].lines != 0 || cf.kcache[3].lines != 0) step.corrupt |= meet("cf.ALU_EXTENDED");
  if (info(cf.op).kind == r600::CfKind::Rat) step.corrupt |= meet_rat(meet, cf.rat, dispatch);
  for (r600::AluGroup& group : cf.groups) {
    for (auto& in : group.slots) {
      if (in) meet_alu(meet, *in);
    }
  }
  for (unsigned i = 0; i < cf.fetches.size(); ++i) {
    if (meet_fetch(meet, cf.fetches[i], dispatch)) step.corrupt_fetches |= 1U << i;
  }
  return step;
}

}  // namespace

void add_features(const CfInstruction& cf, const Dispatch& dispatch, std::set<std::string>& features) {
  CfInstruction copy = cf;
  const auto record = [&](const std::string& feature) {
    features.insert(feature);
    return false;
  };
  meet_cf(record, copy, dispatch);
}

Kernel translate_corrupted(r600::Program program, r600::Family family, const Dispatch& dispatch,
                           const std::string& feature) {
  std::vector<Step> corruption;
  corruption.reserve(program.cf.size());
  for (CfInstruction& cf : program.cf) {
    corruption.push_back(meet_cf([&](const std::string& met) { return met == feature; }, cf, dispatch));
  }
  Kernel kernel =
      translate(std::move(program), family, [&](const AluInstruction& in) { return opcode_feature(in) == feature; });
  for (std::size_t i = 0; i < corruption.size(); ++i) {
    kernel.steps[i].corrupt = corruption[i].corrupt;
    kernel.steps[i].corrupt_fetches = corruption[i].corrupt_fetches;
  }
  return kernel;
}

}  // namespace teracl::vgpu
