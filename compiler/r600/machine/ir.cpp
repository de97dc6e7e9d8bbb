#include "compiler/r600/machine/ir.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>

namespace teracl::r600::machine {
namespace {

constexpr std::string_view kSlotNames = "xyzwt";

DataFormat format_of(unsigned bytes) {
  switch (bytes) {
    case 1: return DataFormat::F8;
    case 2: return DataFormat::F16;
    case 4: return DataFormat::F32;
    case 8: return DataFormat::F32_32;
    default: return DataFormat::F32_32_32_32;
  }
}

std::string variable_name(const Shader& shader, Variable variable) {
  const VariableInfo& facts = shader.variables[variable];
  if (!facts.is_pinned()) return fmt::format("v{}", variable);
  return fmt::format("v{}.{}", variable, kSlotNames[facts.channel()]);
}

std::string operand_name(const Shader& shader, const Operand& operand) {
  std::string text;
  switch (operand.kind) {
    case Operand::Kind::Undefined: text = "_"; break;
    case Operand::Kind::Variable: text = variable_name(shader, operand.value); break;
    case Operand::Kind::Immediate: text = fmt::format("{:#x}", operand.value); break;
    case Operand::Kind::Argument: text = fmt::format("argument[{}]", operand.value); break;
    case Operand::Kind::Special: text = fmt::format("special[{}]", operand.value); break;
    case Operand::Kind::Previous: text = fmt::format("previous.{}", kSlotNames[operand.value]); break;
  }
  return fmt::format("{0}{1}{2}{1}", operand.neg ? "-" : "", operand.abs ? "|" : "", text);
}

std::string_view action_name(const Instruction& instruction) {
  if (const auto* load = std::get_if<Load>(&instruction.action)) return info(load->fetch.op).name;
  if (const auto* store = std::get_if<Store>(&instruction.action)) return info(store->access.op).name;
  if (instruction.is<Export>()) return "EXPORT";
  if (instruction.is<WaitForStores>()) return "WAIT";
  return info(instruction.op()).name;
}

}  // namespace

bool Instruction::is_copy() const {
  if (op() != AluOp::Mov || uses_frame()) return false;
  const Alu& alu = std::get<Alu>(action);
  return !alu.clamp && alu.output_modifier == OutputModifier::None && sources[0].is_variable() &&
         sources[0] == sources[0].unmodified();
}

bool Instruction::is_pop() const {
  return op() == AluOp::Mov &&
         (sources[0] == Operand::special(Special::PopQueueA) || sources[0] == Operand::special(Special::PopQueueB));
}

bool Instruction::follows_at_once() const {
  return is_pop() || (op() == AluOp::Mov && uses_frame() && sources[1].kind == Operand::Kind::Undefined);
}

Instruction make_alu(AluOp op, Variable result, std::vector<Operand> sources) {
  Instruction instruction{.action = Alu{.op = op}, .sources = std::move(sources)};
  instruction.results[0] = result;
  return instruction;
}

Instruction make_copy(Variable result, Operand source) { return make_alu(AluOp::Mov, result, {source}); }

Instruction make_load(unsigned resource, unsigned bytes, Operand index, unsigned offset, Domains domain,
                      bool coherent) {
  const Fetch fetch{.resource = static_cast<std::uint8_t>(resource),
                    .vertex = {.offset = static_cast<std::uint16_t>(offset),
                               .format = format_of(bytes),
                               .mega_fetch_bytes = static_cast<std::uint8_t>(bytes),
                               .mega_fetch = true}};
  return {.action = Load{.fetch = fetch, .coherent = coherent}, .sources = {index}, .reads = domain};
}

Instruction make_store(RatOp op, abi::Window window, Operand index, const std::array<Operand, kChannels>& data,
                       Domains domains) {
  RatAccess access{.op = op, .rat = static_cast<std::uint8_t>(abi::rat(window)), .component_mask = kAllChannels};
  if (op == RatOp::StoreDword || op == RatOp::StoreRaw) {
    for (unsigned channel = 0; channel < kChannels; ++channel) {
      if (data[channel].kind == Operand::Kind::Undefined) access.component_mask &= ~(1U << channel);
    }
  }
  return {.action = Store{access}, .sources = {data[0], data[1], data[2], data[3], index}, .writes = domains};
}

RatOp plain_store(Family family) { return family == Family::Cayman ? RatOp::StoreDword : RatOp::StoreRaw; }

Variable Shader::add_variable(VariableInfo variable) {
  variables.push_back(variable);
  return variables.size() - 1;
}

std::vector<unsigned> loop_depths(const Shader& shader) {
  std::vector<unsigned> depths;
  depths.reserve(shader.blocks.size());
  unsigned depth = 0;
  for (const Block& block : shader.blocks) {
    depths.push_back(depth);
    if (block.exit == Exit::Loop) ++depth;
    if (block.exit == Exit::EndLoop) --depth;
  }
  return depths;
}

std::vector<unsigned> blocks_by_loop_depth(const Shader& shader) {
  const std::vector<unsigned> depths = loop_depths(shader);
  std::vector<unsigned> blocks(shader.blocks.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::sort(blocks, {}, [&](unsigned block) { return std::pair(~depths[block], block); });
  return blocks;
}

std::vector<unsigned> definition_counts(const Shader& shader) {
  std::vector<unsigned> counts(shader.variables.size());
  for (const Block& block : shader.blocks) {
    for (const Instruction& instruction : block.instructions) {
      instruction.for_each_result([&](Variable result) { ++counts[result]; });
    }
  }
  return counts;
}

std::string to_string(const Shader& shader) {
  static constexpr std::array<std::string_view, 7> kExitNames{"if",       "else",  "end if", "loop",
                                                              "end loop", "break", "end"};
  std::string text;
  for (const Block& block : shader.blocks) {
    for (const Instruction& instruction : block.instructions) {
      std::vector<std::string> results;
      instruction.for_each_result([&](Variable result) { results.push_back(variable_name(shader, result)); });
      std::vector<std::string> sources;
      sources.reserve(instruction.sources.size());
      for (const Operand& source : instruction.sources) sources.push_back(operand_name(shader, source));
      text += fmt::format("  {}{}{}{} {}\n", instruction.joins_group ? "& " : "", fmt::join(results, ", "),
                          results.empty() ? "" : " = ", action_name(instruction), fmt::join(sources, ", "));
    }
    text += fmt::format("{}\n", kExitNames[static_cast<std::size_t>(block.exit)]);
  }
  return text;
}

}  // namespace teracl::r600::machine
