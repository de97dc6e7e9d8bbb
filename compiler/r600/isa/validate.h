#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/r600/isa/program.h"
#include "compiler/r600/isa/violation.h"

namespace teracl::r600 {

// The fields of SQ_PGM_RESOURCES that the code runs with.
struct ProgramResources {
  unsigned gprs = 0;
  unsigned stack_size = 0;
};

// What a program needs: the registers it names (one that only a relative access reaches is the caller's to add), and
// the stack that Mesa would reserve.
[[nodiscard]] ProgramResources required_resources(const Program& program, const Chip& chip);

// Every rule that the code breaks. Empty if there is none.
[[nodiscard]] std::vector<Violation> validate(std::span<const std::uint32_t> words, const Chip& chip,
                                              ProgramResources resources);

// The same for what decode returned.
[[nodiscard]] std::vector<Violation> validate(const Program& program, const Chip& chip, ProgramResources resources);

}  // namespace teracl::r600
