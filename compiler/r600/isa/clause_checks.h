#pragma once

// The validator's checks inside one clause. Private to it.

#include <vector>

#include "compiler/r600/isa/program.h"
#include "compiler/r600/isa/violation.h"

namespace teracl::r600 {

// `index` is the CF instruction's place in its program. Both append to `violations`.
void check_alu_clause(const CfInstruction& cf, std::size_t index, const Chip& chip, std::vector<Violation>& violations);
void check_fetch_clause(const CfInstruction& cf, std::size_t index, std::vector<Violation>& violations);

}  // namespace teracl::r600
