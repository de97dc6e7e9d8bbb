#include "runtime/radeon/local_memory.h"

#include <algorithm>

#include "compiler/r600/isa/encoding.h"

namespace teracl::runtime::radeon {
namespace {

using r600::AluInstruction;
using r600::AluOp;
using r600::Source;

// Few, so that a group lasts longer than it takes to start all the others.
constexpr std::uint32_t kItems = 32;
constexpr std::uint32_t kRowBytes = 4 * kItems;
constexpr std::uint32_t kRowsInAClause = 32;

// R0.y walks down the item's column of dwords.
r600::Program wiping_program(const r600::Chip& chip) {
  const Source address = Source::gpr(0, 1);
  const auto to_address = [](AluOp op, Source from, std::uint32_t operand) {
    return AluInstruction{.op = op, .dst = {.gpr = 0, .channel = 1}, .src = {from, Source::literal(operand)}};
  };
  const AluInstruction write{.op = AluOp::LdsWrite, .src = {address, Source::literal(kWipedWord)}};
  r600::Program program{{{.op = r600::CfOp::Alu}}};
  program.cf.back().groups.push_back({{std::nullopt, to_address(AluOp::LshlInt, Source::gpr(0, 0), 2)}});
  for (std::uint32_t row = 0; row < chip.lds_bytes / kRowBytes; ++row) {
    if (program.cf.back().groups.size() == kRowsInAClause) program.cf.push_back({.op = r600::CfOp::Alu});
    program.cf.back().groups.push_back({{write, to_address(AluOp::AddInt, address, kRowBytes)}});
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
          .argument_bytes = next.argument_bytes,
          .local_size = {kItems, 1, 1},
          .groups = {chip_.simds, 1, 1},
          .lds_bytes = chip_.lds_bytes};
}

}  // namespace teracl::runtime::radeon
