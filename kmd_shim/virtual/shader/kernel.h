#pragma once

// A validated program, with its ALU clauses translated once into operations on a wave's rows.

#include <functional>
#include <vector>

#include "compiler/r600/isa/program.h"

namespace teracl::vgpu {

// A wave's rows: scratch, the results of two groups in turn, the clause temporaries, then the registers.
using RowIndex = std::uint16_t;
inline constexpr RowIndex kScratchRows = 8;
inline constexpr RowIndex kResultRows = 8;  // for each of the two groups: room for a wide result that starts at t
inline constexpr RowIndex kFirstTemporaryRow = kScratchRows + 2 * kResultRows;
inline constexpr RowIndex kFirstGprRow =
    kFirstTemporaryRow + (r600::kGprs - r600::kFirstClauseTemporary) * r600::kChannels;

constexpr RowIndex gpr_row(unsigned gpr, unsigned channel) {
  if (gpr >= r600::kFirstClauseTemporary) {
    return kFirstTemporaryRow + (gpr - r600::kFirstClauseTemporary) * r600::kChannels + channel;
  }
  return kFirstGprRow + gpr * r600::kChannels + channel;
}

struct MicroOp {
  enum class Kind : std::uint8_t {
    Literal,          // out = x
    Constant,         // out = the kernel's constant number x
    Identity,         // out = the Special x
    ReadRelative,     // out = register x + AR, channel y
    ReadQueue,        // out = the head of queue x
    MaskAndFlip,      // out = in[0] & x ^ y
    Compute,          // out = op(in)
    Transcendental,   // out = op(in[0])
    Wide,             // out and the rows after it = op(in), clamped if x
    OutputModifiers,  // out scaled by x, clamped if y
    Lds,              // op(in) with offset x, corrupted if y
    Write,            // out = in[0], in the lanes that execute
    WriteRelative,    // register x + AR, channel y = in[0], likewise
    SetPredicate,     // from in[0]: the predicate if x, the execute mask if y
    PopQueue,         // queue x
    LoadAddress,      // AR = in[0]
    LoadIndex,        // CF index x = in[0] if y, else AR
    Barrier,
  };

  Kind kind;
  r600::AluOp op = r600::AluOp::Nop;
  r600::Predication predication = r600::Predication::Off;
  RowIndex out = 0;
  std::array<RowIndex, 8> in{};
  std::uint32_t x = 0;
  std::uint32_t y = 0;
};

// What goes with one CF instruction.
struct Step {
  std::vector<MicroOp> micro_ops;
  unsigned slots = 0;  // without NOPs
  unsigned move_slots = 0;
  bool corrupt = false;
  std::uint32_t corrupt_fetches = 0;  // a bit for each
};

struct Kernel {
  r600::Program program;
  std::vector<Step> steps;
  std::vector<r600::Source> constants;
};

// `corrupts` says which instructions must give wrong results.
[[nodiscard]] Kernel translate(r600::Program program, r600::Family family,
                               const std::function<bool(const r600::AluInstruction&)>& corrupts);

}  // namespace teracl::vgpu
