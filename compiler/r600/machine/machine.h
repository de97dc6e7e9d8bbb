#pragma once

#include <cstdint>
#include <vector>

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/isa/program.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::r600 {

struct MachineOptions {
  // All waves of a work-group must fit one SIMD's registers together. What does not fit in this many is spilled.
  unsigned max_gprs = kFirstClauseTemporary;
  unsigned free_gprs = 24;        // With more, too few waves would be in flight. The scheduler may always use these.
  unsigned max_stack_size = 255;  // They share its stack too. Loops that nest more deeply are refused.
  unsigned frame_registers = 0;   // That FrameRead and FrameWrite reach.
  bool favours_latency = false;   // Too few waves may run to hide each other's waits.
};

// Static counts: each instruction once, however often it runs.
struct CodeCounts {
  unsigned alu_groups = 0;
  unsigned alu_slots = 0;
  unsigned move_slots = 0;  // the MOVs among them
  unsigned fetches = 0;
  unsigned stores = 0;  // RAT instructions, atomics included
  unsigned clauses = 0;
  unsigned loops = 0;
};

// A guess at one wave's clocks, good only for comparing forms of one kernel.
struct WaveCost {
  double alu = 0;
  double fetch = 0;
  double local = 0;
  double waste = 0;  // of memory's time, by stores that leave gaps or take the slow path
  double alone = 0;  // with no other wave to hide its latencies

  void add_branch();

  // Its share of a SIMD's time. The units work side by side, so it is a little more than the busiest one's.
  [[nodiscard]] double among(double waves) const;
};

struct MachineCode {
  std::vector<std::uint32_t> words{};  // they have passed the validator
  unsigned gprs = 0;
  unsigned stack_size = 0;
  unsigned spill_bytes = 0;  // that each work-item uses from its SpillBase on; a multiple of 16
  bool uses_return_buffer = false;
  CodeCounts counts{};
  WaveCost cost{};
};

// Compiles a function in legal IR (legalize/legal_ir.h), which it changes on the way. Throws CompileError.
[[nodiscard]] MachineCode generate_machine_code(llvm::Function& function, const Chip& chip,
                                                const MachineOptions& options = {});

}  // namespace teracl::r600
