#pragma once

// Local memory holds what another process left, so the driver wipes all of it in a dispatch of its own. That would take
// a short launch as long as its work. Such a kernel overwrites its group's part itself, and reads nothing outside it.

#include "compiler/r600/legalize/emitter.h"
#include "compiler/r600/legalize/legalize.h"

namespace teracl::r600::legalize {

// Whether a prepared kernel reads local memory, but so seldom in a launch that this costs far less than the wipe.
[[nodiscard]] bool suits_own_clearing(const LegalFunction& prepared, const Chip& chip, const Variant& variant);

// Does what KernelLayout::clears_local_memory promises. No pass that moves or folds addresses may follow.
void clear_own_local_memory(const LegalFunction& legal, Emitter& emitter, const Variant& variant);

}  // namespace teracl::r600::legalize
