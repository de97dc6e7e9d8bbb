#pragma once

#include "runtime/radeon/recorder.h"

namespace teracl::runtime::radeon {

// Records a launch as one or more dispatches. It waits for the card where a submission's time is used up.
void record_launch(Recorder& recorder, Arena& arena, Kernel& kernel, const Grid& grid,
                   std::span<const ParameterValue> values);

}  // namespace teracl::runtime::radeon
