#pragma once

#include "compiler/r600/machine/ir.h"
#include "compiler/r600/machine/machine.h"

namespace teracl::r600::machine {

// Sets Instruction::unit_clocks from how addresses differ between threads. It must run before scheduling hides
// variables behind PV and PS.
void weigh_accesses(Shader& shader);

// Of a scheduled shader. A loop of unknown length is taken to run 16 times, and a branch both ways unless one is rare.
[[nodiscard]] WaveCost guess_cost(const Shader& shader);

}  // namespace teracl::r600::machine
