#pragma once

#include "runtime/radeon/packets.h"

// The register state that does not depend on the kernel. The values are those that Mesa's r600 driver sets, since
// only a real card can tell which of them matter.
namespace teracl::runtime::radeon {

// At the start of a submission, where another process may have left any state.
void write_preamble(PacketWriter& out);

// Before each dispatch.
void write_compute_mode(PacketWriter& out);

}  // namespace teracl::runtime::radeon
