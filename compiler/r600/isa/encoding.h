#pragma once

// Between a Program and its words. Both directions throw InvalidCode, and check only what they need: see validate.h.

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/r600/isa/program.h"
#include "compiler/r600/isa/violation.h"

namespace teracl::r600 {

// The CF instructions come first, then their clauses. The program must hold its own end: see append_end.
[[nodiscard]] std::vector<std::uint32_t> assemble(const Program& program, Family family);

// `words` starts at the entry point and may run past the program. With `used`, also gives how many words it spans.
[[nodiscard]] Program decode(std::span<const std::uint32_t> words, Family family, std::size_t* used = nullptr);

// Ends a program in its family's way, with a new last instruction wherever one is needed or jumped to.
void append_end(Program& program, Family family);

}  // namespace teracl::r600
