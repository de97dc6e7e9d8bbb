#pragma once

#include <cstdint>

// How `teracl check`, `compare` and `trace` tell the driver, inside the program that they run, what to do.
namespace teracl::runtime::inspect {

inline constexpr const char* kModeVariable = "TERACL_INSPECT";  // check, compare or trace.
inline constexpr const char* kLogVariable = "TERACL_INSPECT_LOG";
inline constexpr const char* kToleranceVariable = "TERACL_INSPECT_TOLERANCE";

enum class Mode : std::uint8_t { None, Check, Compare, Trace };

[[nodiscard]] Mode read_mode();

[[nodiscard]] inline Mode mode() {
  static const Mode kMode = read_mode();
  return kMode;
}

}  // namespace teracl::runtime::inspect
