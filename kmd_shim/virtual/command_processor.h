#pragma once

#include "kmd_shim/virtual/settings.h"
#include "kmd_shim/virtual/submission.h"

namespace teracl::vgpu {

// Both check a whole stream and turn it into steps, without executing any. They throw a Refusal that names the packet
// and the rule.
[[nodiscard]] Submission decode_graphics_stream(const r600::Chip& chip, const Settings& settings, const Stream& stream);
[[nodiscard]] Submission decode_dma_stream(const Stream& stream);

}  // namespace teracl::vgpu
