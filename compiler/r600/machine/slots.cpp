#include "compiler/r600/machine/slots.h"

#include <algorithm>

#include "compiler/r600/isa/rules.h"

namespace teracl::r600::machine {
namespace {

void address_frame(AluInstruction& out, const Instruction& access) {
  const bool is_indexed = access.follows_at_once();
  const auto gpr = static_cast<std::uint8_t>(kKernelInputGprs + (is_indexed ? 0 : access.sources[1].value));
  if (access.writes != 0) {
    out.dst = {.gpr = gpr, .channel = kFrameChannel, .relative = is_indexed};
  } else {
    out.src[0] = Source::gpr(gpr, kFrameChannel);
    out.src[0].relative = is_indexed;
  }
}

}  // namespace

// The count of the low lanes adds that of the high lanes, which stands in the next slot.
Slots slot_class(AluOp op, Family family) {
  return op == AluOp::Mbcnt32loAccumPrevInt ? Slots::Pair : info(op).slots(family);
}

unsigned lane_count(AluOp op, Family family) {
  switch (slot_class(op, family)) {
    case Slots::Pair: return 2;
    case Slots::Four: return kChannels;
    default: return 1;
  }
}

SlotMask filled_slots(AluOp op, Family family, unsigned slot) {
  switch (slot_class(op, family)) {
    case Slots::Pair: return 0b11U << slot;
    case Slots::Replicated: return 0b111U | (1U << slot);
    case Slots::Four:
    case Slots::ReplicatedFour: return kAllChannels;
    default: return 1U << slot;
  }
}

Source source_of(const Operand& operand, const Shader& shader) {
  Source source;
  switch (operand.kind) {
    case Operand::Kind::Undefined: break;
    case Operand::Kind::Variable: {
      const VariableInfo& variable = shader.variables[operand.value];
      source = Source::gpr(variable.gpr == VariableInfo::kUnallocated ? kGprs + operand.value : variable.gpr,
                           variable.channel());
      break;
    }
    case Operand::Kind::Immediate: source = Source::immediate(operand.value); break;
    case Operand::Kind::Argument:
      source = Source::constant(operand.value / abi::kMaxArgumentWords,
                                operand.value % abi::kMaxArgumentWords / kChannels, operand.value % kChannels);
      break;
    case Operand::Kind::Special: source = Source::special(static_cast<Special>(operand.value)); break;
    case Operand::Kind::Previous: source = Source::previous(operand.value); break;
  }
  source.neg = operand.neg;
  source.abs = operand.abs;
  return source;
}

void fill_slots(AluGroup& group, const Instruction& instruction, unsigned slot, const Shader& shader, Family family) {
  const Alu& alu = std::get<Alu>(instruction.action);
  const AluOpInfo& facts = info(alu.op);
  const bool has_lanes = lane_count(alu.op, family) > 1;
  for (SlotMask rest = filled_slots(alu.op, family, slot); rest != 0; rest &= rest - 1) {
    const unsigned here = std::countr_zero(rest);
    const unsigned lane = has_lanes ? here - slot : 0;
    AluInstruction& out = group.slots[here].emplace();
    out.op = alu.op == AluOp::Mbcnt32loAccumPrevInt && lane == 1 ? AluOp::Mbcnt32hiInt : alu.op;
    out.output_modifier = alu.output_modifier;
    out.clamp = alu.clamp;
    out.update_execute_mask = out.update_predicate = facts.has(kPredicate);
    for (unsigned source = 0; source < facts.sources; ++source) {
      out.src[source] = source_of(instruction.sources[(lane * facts.sources) + source], shader);
    }
    out.dst.channel = here % kChannels;
    const Variable result = has_lanes || here == slot ? instruction.results[lane] : kNoVariable;
    if (result == kNoVariable) {
      out.dst.write = facts.encoding == AluEncoding::Lds;
    } else {
      out.dst.gpr = shader.variables[result].gpr;
      if (here == kTransSlot) out.dst.channel = shader.variables[result].channel();
    }
    if (alu.op == AluOp::LdsWriteRel) out.lds_offset = 1;
    if (alu.op == AluOp::Mov && instruction.uses_frame()) address_frame(out, instruction);
  }
}

bool lock_arguments(KcacheSets& sets, const Instruction& instruction, const Shader& shader) {
  return std::ranges::all_of(instruction.sources, [&](const Operand& source) {
    return source.kind != Operand::Kind::Argument || lock_constant(sets, source_of(source, shader));
  });
}

}  // namespace teracl::r600::machine
