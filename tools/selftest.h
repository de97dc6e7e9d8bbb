#pragma once

namespace teracl::tools {

// Tries each card against the CPU device, printing each step before it runs, and ends with a report. Returns whether
// programs find the driver, there is a card, and all steps passed.
[[nodiscard]] bool run_selftest();

}  // namespace teracl::tools
