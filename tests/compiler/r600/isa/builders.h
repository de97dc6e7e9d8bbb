#pragma once

// Short ways to write machine code in tests.

#include <initializer_list>
#include <stdexcept>

#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/rules.h"

namespace teracl::r600::test {

enum Channel : std::uint8_t { X, Y, Z, W };

inline const Chip& cayman() { return *find_chip("cayman"); }
inline const Chip& cypress() { return *find_chip("cypress"); }

inline Source r(unsigned gpr, unsigned channel = X) { return Source::gpr(gpr, channel); }
inline Source imm(std::uint32_t bits) { return Source::immediate(bits); }

inline AluInstruction op(AluOp opcode, Source to, Source a = {}, Source b = {}, Source c = {}) {
  return {.op = opcode, .dst = {static_cast<std::uint8_t>(to.value), to.channel}, .src = {a, b, c}};
}

inline AluInstruction lds(AluOp opcode, Source a, Source b = {}, Source c = {}) {
  return {.op = opcode, .src = {a, b, c}};
}

// Narrows the execute mask to where the condition holds.
inline AluInstruction condition(AluOp opcode, Source a, Source b) {
  return {.op = opcode, .dst = {.write = false}, .src = {a, b}, .update_predicate = true, .update_execute_mask = true};
}

// Each instruction takes its channel's slot, or t if that is taken. No swizzles are chosen.
inline AluGroup raw_group(std::initializer_list<AluInstruction> instructions) {
  AluGroup group;
  for (const AluInstruction& in : instructions)
    group.slots[group.slots[in.dst.channel] ? kTransSlot : in.dst.channel] = in;
  return group;
}

inline AluGroup trans_group(const AluInstruction& in) {
  AluGroup group;
  group.slots[kTransSlot] = in;
  return group;
}

inline AluGroup group(std::initializer_list<AluInstruction> instructions) {
  AluGroup result = raw_group(instructions);
  if (!assign_bank_swizzles(result)) throw std::logic_error("the test's group does not fit the read ports");
  return result;
}

inline CfInstruction alu(std::vector<AluGroup> groups, CfOp opcode = CfOp::Alu) {
  CfInstruction cf{.op = opcode, .groups = std::move(groups)};
  for (const AluGroup& each : cf.groups) {
    for (const auto& in : each.slots) {
      for (const Source& source : in ? in->sources() : std::span<const Source>{}) {
        if (source.kind == Source::Kind::Constant && !lock_constant(cf.kcache, source, 4)) {
          throw std::logic_error("the test's clause reads too many constants");
        }
      }
    }
  }
  return cf;
}

// A clause with one instruction in each group.
inline CfInstruction steps(std::initializer_list<AluInstruction> instructions, CfOp opcode = CfOp::Alu) {
  std::vector<AluGroup> groups;
  for (const AluInstruction& in : instructions) groups.push_back(group({in}));
  return alu(groups, opcode);
}

inline CfInstruction flow(CfOp opcode, std::uint32_t target = 0, std::uint8_t pop_count = 0) {
  return {.op = opcode, .target = target, .pop_count = pop_count};
}

inline CfInstruction fetches(std::vector<Fetch> list, CfOp opcode = CfOp::Tex) {
  return {.op = opcode, .fetches = std::move(list)};
}

inline Program program(const Chip& chip, std::vector<CfInstruction> cf) {
  Program result{std::move(cf)};
  append_end(result, chip.family);
  return result;
}

}  // namespace teracl::r600::test
