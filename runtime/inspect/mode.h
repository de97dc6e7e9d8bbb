#pragma once

#include <cstdint>

// How `teracl check`, `compare` and `trace` tell the driver, inside the program that they run, what to do.
namespace teracl::runtime::inspect {

inline constexpr const char* kModeVariable = "TERACL_INSPECT";  // check, compare or trace.
inline constexpr const char* kLogVariable = "TERACL_INSPECT_LOG";
inline constexpr const char* kToleranceVariable = "TERACL_INSPECT_TOLERANCE";

enum class Mode : std::uint8_t { None, Check, Compare, Trace };

struct Request {
  Mode mode = Mode::None;
  const char* log_path = nullptr;  // Null only without a mode.
  double tolerance = 0;
};

// Read whole at the first call, since the program may change its environment later.
[[nodiscard]] const Request& request();

[[nodiscard]] inline Mode mode() {
  static const Mode kMode = request().mode;
  return kMode;
}

}  // namespace teracl::runtime::inspect
