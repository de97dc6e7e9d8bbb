#pragma once

#include "compiler/r600/legalize/legalize.h"

namespace teracl::r600::legalize {

// Writes `source` again, instruction by instruction, with legal values and operations. Its blocks are in reverse post
// order. Accesses to global and private memory are left in the form that memory.h describes.
[[nodiscard]] LegalFunction translate(llvm::Function& source, const Chip& chip, const Variant& variant);

}  // namespace teracl::r600::legalize
