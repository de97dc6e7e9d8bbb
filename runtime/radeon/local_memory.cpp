#include "runtime/radeon/local_memory.h"

#include <algorithm>

#include "compiler/r600/isa/encoding.h"

namespace teracl::runtime::radeon {
namespace {

using r600::AluInstruction;
using r600::AluOp;
using r600::Source;
using r600::abi::kWipedWord;

constexpr std::uint32_t kGroupsInAClause = 40;

// A group is one wave, so that it lasts longer than it takes to start all the others.
// R0.y walks down the item's column of pairs of dwords. Where rows do not divide LDS, the last overlaps the one before.
r600::Program wiping_program(const r600::Chip& chip) {
  const std::uint32_t row_bytes = 8 * chip.wave_size;
  const Source address = Source::gpr(0, 1);
  const auto to_address = [](AluOp op, Source from, std::uint32_t operand) {
    return AluInstruction{.op = op, .dst = {.gpr = 0, .channel = 1}, .src = {from, Source::literal(operand)}};
  };
  const AluInstruction write{.op = AluOp::LdsWriteRel,
                             .src = {address, Source::literal(kWipedWord), Source::literal(kWipedWord)},
                             .lds_offset = 1};
  r600::Program program{{{.op = r600::CfOp::Alu}}};
  program.cf.back().groups.push_back({{std::nullopt, to_address(AluOp::LshlInt, Source::gpr(0, 0), 3)}});
  for (std::uint32_t end = row_bytes; end < chip.lds_bytes + row_bytes; end += row_bytes) {
    const std::uint32_t step = end < chip.lds_bytes ? std::min(row_bytes, chip.lds_bytes - end) : 0;
    if (program.cf.back().groups.size() == kGroupsInAClause) program.cf.push_back({.op = r600::CfOp::Alu});
    program.cf.back().groups.push_back({{write, to_address(AluOp::AddInt, address, step)}});
  }
  r600::append_end(program, chip.family);
  return program;
}

}  // namespace

LocalMemoryWiper::LocalMemoryWiper(const drm::Card& card) : chip_(*card.info().chip) {
  kernel_.code = r600::assemble(wiping_program(chip_), chip_.family);
  kernel_.gprs = 2;
  code_ = upload_code(card, kernel_);
}

Dispatch LocalMemoryWiper::before(const Dispatch& next) const {
  return {.kernel = &kernel_,
          .code = &code_,
          .arguments = next.arguments,
          .local_size = {chip_.wave_size, 1, 1},
          .groups = {chip_.simds, 1, 1},
          .lds_bytes = chip_.lds_bytes};
}

}  // namespace teracl::runtime::radeon
