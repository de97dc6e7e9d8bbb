#include "runtime/inspect/mode.h"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace teracl::runtime::inspect {
namespace {

std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

Mode mode_named(std::string_view name) {
  return name == "check" ? Mode::Check : name == "compare" ? Mode::Compare : name == "trace" ? Mode::Trace : Mode::None;
}

Request read_request() {
  const std::string_view path = variable(kLogVariable);
  if (path.empty()) return {};
  Request request{.mode = mode_named(variable(kModeVariable)), .log_path = strndup(path.data(), path.size())};
  const std::string_view tolerance = variable(kToleranceVariable);
  std::from_chars(tolerance.begin(), tolerance.end(), request.tolerance);
  return request.log_path != nullptr ? request : Request{};
}

}  // namespace

const Request& request() {
  static const Request kRequest = read_request();
  return kRequest;
}

}  // namespace teracl::runtime::inspect
