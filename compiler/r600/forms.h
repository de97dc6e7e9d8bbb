#pragma once

#include "compiler/r600/legalize/legalize.h"
#include "compiler/r600/machine/machine.h"

namespace teracl::r600 {

// A kernel compiled for one arrangement of its work-items.
struct Form {
  legalize::LegalFunction legal;
  MachineCode code;
};

// Compiles the promising arrangements that the variant allows, and keeps the one that seems fastest. `single` is what
// legalize::prepare gave. Throws CompileError.
[[nodiscard]] Form fastest_form(legalize::LegalFunction single, const Chip& chip, const Variant& variant);

}  // namespace teracl::r600
