#pragma once

namespace teracl::tools {

// Tries each card against the CPU device, printing each step before it runs, and ends with a report. Returns whether
// there is a card and all its steps passed.
[[nodiscard]] bool run_selftest();

}  // namespace teracl::tools
