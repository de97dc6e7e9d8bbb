#include "runtime/inspect/mode.h"

#include <cstdlib>
#include <string_view>

namespace teracl::runtime::inspect {

Mode read_mode() {
  const char* variable = secure_getenv(kModeVariable);
  if (variable == nullptr || secure_getenv(kLogVariable) == nullptr) return Mode::None;
  const std::string_view name = variable;
  return name == "check" ? Mode::Check : name == "compare" ? Mode::Compare : name == "trace" ? Mode::Trace : Mode::None;
}

}  // namespace teracl::runtime::inspect
