#include "compiler/r600/isa/disassemble.h"

#include <fmt/format.h>

#include <array>

#include "compiler/r600/isa/formats.h"
#include "compiler/r600/isa/rules.h"

namespace teracl::r600 {
namespace {

char channel_name(unsigned channel) { return "xyzw"[channel % kChannels]; }

std::string to_string(const Swizzle& swizzle) {
  std::string text;
  for (const Select select : swizzle) text += "xyzw01?_"[static_cast<unsigned>(select) % 8];
  return text;
}

std::string_view suffix(IndexMode mode) {
  return mode == IndexMode::None ? "" : mode == IndexMode::Index0 ? "+CF_IDX0" : "+CF_IDX1";
}

std::string register_name(unsigned gpr, unsigned channel, bool relative) {
  if (relative) return fmt::format("R[{}+AR].{}", gpr, channel_name(channel));
  return fmt::format("R{}.{}", gpr, channel_name(channel));
}

std::string special_name(const Source& source) {
  switch (static_cast<Special>(source.value)) {
    case Special::QueueA: return "OQA";
    case Special::QueueB: return "OQB";
    case Special::PopQueueA: return "OQA.pop";
    case Special::PopQueueB: return "OQB.pop";
    case Special::WaveId: return "HW_WAVE_ID";
    case Special::SimdId: return "SIMD_ID";
    case Special::EngineId: return "SE_ID";
    case Special::DoubleOneLow: return "1.0_DBL_L";
    case Special::DoubleOneHigh: return "1.0_DBL_M";
    case Special::DoubleHalfLow: return "0.5_DBL_L";
    case Special::DoubleHalfHigh: return "0.5_DBL_M";
    case Special::Zero: return "0";
    case Special::FloatOne: return "1.0";
    case Special::IntOne: return "1";
    case Special::IntMinusOne: return "(-1)";
    case Special::FloatHalf: return "0.5";
    case Special::PreviousVector: return fmt::format("PV.{}", channel_name(source.channel));
    case Special::PreviousScalar: return "PS";
  }
  return fmt::format("SRC{}", source.value);
}

std::string to_string(const Source& source) {
  std::string text;
  switch (source.kind) {
    case Source::Kind::Gpr: text = register_name(source.value, source.channel, source.relative); break;
    case Source::Kind::Literal: text = fmt::format("0x{:08X}", source.value); break;
    case Source::Kind::Special: text = special_name(source); break;
    case Source::Kind::Constant:
      text = fmt::format("CB{}{}[{}].{}", source.bank, suffix(source.bank_index), source.value,
                         channel_name(source.channel));
      break;
  }
  return fmt::format("{0}{1}{2}{1}", source.neg ? "-" : "", source.abs ? "|" : "", text);
}

std::string destination_name(const AluInstruction& in) {
  if (in.op == AluOp::MovaInt) {
    const auto target = static_cast<MovaTarget>(in.dst.gpr);
    return target == MovaTarget::CfIndex0 ? "CF_IDX0" : target == MovaTarget::CfIndex1 ? "CF_IDX1" : "AR";
  }
  return in.writes_gpr() ? register_name(in.dst.gpr, in.dst.channel, in.dst.relative) : "____";
}

void add_flag(std::string& text, bool set, std::string_view flag) {
  if (set) text.append(" ").append(flag);
}

void add_group(std::string& text, const AluGroup& group, unsigned number) {
  std::string label = std::to_string(number);
  for (unsigned slot = 0; slot < group.slots.size(); ++slot) {
    const auto& in = group.slots[slot];
    if (!in) continue;
    text += fmt::format("{:>9}  {}: {}", label, "xyzwt"[slot], to_string(*in));
    if (in->bank_swizzle != 0 && in->bank_swizzle < (slot == kTransSlot ? 4 : 6)) {
      text += slot == kTransSlot ? " SCL_" : " VEC_";
      for (unsigned i = 0; i < 3; ++i) text += std::to_string(read_cycle(slot, in->bank_swizzle, i));
    }
    text += '\n';
    label.clear();
  }
}

std::string describe_alu_clause(const CfInstruction& cf) {
  unsigned slots = 0;
  for (const AluGroup& group : cf.groups) slots += clause_slots(group);
  std::string text = fmt::format(" CNT({})", slots);
  for (unsigned i = 0; i < cf.kcache.size(); ++i) {
    const KcacheSet& set = cf.kcache[i];
    if (set.lines == 0) continue;
    text += fmt::format(" KCACHE{}(CB{}{}:{}-{})", i, set.bank, suffix(set.bank_index), set.line * kKcacheLineVec4s,
                        (set.line + set.lines) * kKcacheLineVec4s - 1);
  }
  return text;
}

std::string describe(const RatAccess& rat) {
  Swizzle components = kIdentitySwizzle;
  for (unsigned i = 0; i < kChannels; ++i) {
    if ((rat.component_mask >> i & 1) == 0) components[i] = Select::Masked;
  }
  std::string text =
      fmt::format(" {} RAT({}{})[{}], R{}.{}", info(rat.op).name, rat.rat, suffix(rat.rat_index),
                  rat.indexed ? fmt::format("R{}", rat.index_gpr) : "0", rat.data_gpr, to_string(components));
  add_flag(text, rat.burst != 1, fmt::format("BURST({})", rat.burst));
  add_flag(text, rat.acknowledged, "ACK");
  add_flag(text, rat.mark, "MARK");
  return text;
}

std::string describe(const Export& exported) {
  constexpr std::array kTypes{"PIX", "POS", "PARAM", "?"};
  std::string text = fmt::format(" {}{}, R{}.{}", kTypes[static_cast<unsigned>(exported.type) % kTypes.size()],
                                 exported.array_base, exported.gpr, to_string(exported.select));
  add_flag(text, exported.burst != 1, fmt::format("BURST({})", exported.burst));
  return text;
}

}  // namespace

std::string to_string(const AluInstruction& instruction) {
  constexpr std::array kOutputModifiers{"", "*2", "*4", "/2"};
  const AluOpInfo& row = info(instruction.op);
  std::string text(row.name);
  text += kOutputModifiers[static_cast<unsigned>(instruction.output_modifier) % kOutputModifiers.size()];
  std::string_view separator = " ";
  if (row.encoding != AluEncoding::Lds && row.sources != 0) {
    text += ' ' + destination_name(instruction);
    separator = ", ";
  }
  for (const Source& source : instruction.sources()) {
    text.append(separator).append(to_string(source));
    separator = ", ";
  }
  if (instruction.lds_offset != 0) text += fmt::format(" OFFSET({})", instruction.lds_offset);
  add_flag(text, instruction.clamp, "CLAMP");
  add_flag(text, instruction.update_execute_mask, "UPDATE_EXEC_MASK");
  add_flag(text, instruction.update_predicate, "UPDATE_PRED");
  add_flag(text, instruction.predication == Predication::IfZero, "PRED_SEL_ZERO");
  add_flag(text, instruction.predication == Predication::IfOne, "PRED_SEL_ONE");
  return text;
}

std::string to_string(const Fetch& fetch) {
  const bool is_vertex = info(fetch.op).kind == FetchKind::Vertex;
  std::string text =
      fmt::format("{} R{}.{}, R{}.{}, {}{}{}", info(fetch.op).name, fetch.dst_gpr, to_string(fetch.dst_select),
                  fetch.src_gpr, to_string(fetch.src_select).substr(0, is_vertex ? 1 : kChannels),
                  is_vertex ? "fc" : "t", fetch.resource, suffix(fetch.resource_index));
  if (is_vertex) {
    const VertexFields& vertex = fetch.vertex;
    if (!vertex.use_resource_format) {
      const FormatInfo* format = find_format(vertex.format);
      text += fmt::format(" FORMAT({})", format != nullptr ? format->name : "INVALID");
      add_flag(text, vertex.number == NumberFormat::Normalized, "NORM");
      add_flag(text, vertex.number == NumberFormat::Scaled, "SCALED");
      add_flag(text, vertex.is_signed, "SIGNED");
    }
    add_flag(text, vertex.offset != 0, fmt::format("OFFSET({})", vertex.offset));
    add_flag(text, vertex.no_stride, "NO_STRIDE");
    return text;
  }
  const TextureFields& texture = fetch.texture;
  text += fmt::format(", s{}{}", texture.sampler, suffix(texture.sampler_index));
  std::string unnormalized;
  for (unsigned i = 0; i < kChannels; ++i) {
    if (!texture.normalized[i]) unnormalized += "XYZW"[i];
  }
  add_flag(text, !unnormalized.empty(), "UNNORM(" + unnormalized + ")");
  add_flag(text, texture.offset != std::array<std::int8_t, 3>{},
           fmt::format("OFFSET({},{},{})", texture.offset[0], texture.offset[1], texture.offset[2]));
  add_flag(text, texture.lod_bias != 0, fmt::format("LOD_BIAS({})", texture.lod_bias));
  return text;
}

std::string to_string(const CfInstruction& instruction) {
  std::string text(info(instruction.op).name);
  switch (info(instruction.op).kind) {
    case CfKind::Alu: text += describe_alu_clause(instruction); break;
    case CfKind::Fetch: text += fmt::format(" CNT({})", instruction.fetches.size()); break;
    case CfKind::Rat: text += describe(instruction.rat); break;
    case CfKind::Export: text += describe(instruction.exported); break;
    case CfKind::Flow:
      add_flag(text, instruction.has_target(), fmt::format("ADDR({})", instruction.target));
      add_flag(text, instruction.pop_count != 0, fmt::format("POP_CNT({})", instruction.pop_count));
      break;
  }
  add_flag(text, !instruction.barrier, "NO_BARRIER");
  add_flag(text, instruction.valid_pixel_mode, "VALID_PIX");
  add_flag(text, instruction.whole_quad_mode, "WHOLE_QUAD");
  add_flag(text, instruction.end_of_program, "END_OF_PROGRAM");
  return text;
}

std::string disassemble(const Program& program) {
  std::string text;
  for (std::size_t index = 0; index < program.cf.size(); ++index) {
    const CfInstruction& cf = program.cf[index];
    text += fmt::format("{:02} {}\n", index, to_string(cf));
    for (unsigned i = 0; i < cf.groups.size(); ++i) add_group(text, cf.groups[i], i);
    for (unsigned i = 0; i < cf.fetches.size(); ++i) text += fmt::format("{:>9}  {}\n", i, to_string(cf.fetches[i]));
  }
  return text;
}

}  // namespace teracl::r600
