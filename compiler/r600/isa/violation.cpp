#include "compiler/r600/isa/violation.h"

#include <fmt/format.h>

#include <array>

namespace teracl::r600 {

std::string_view name(Rule rule) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"encoding",       "opcode",        "slot-class",       "modifier",         "read-ports",
       "constant-ports", "literals",      "kcache",           "write-conflict",   "predicate",
       "forwarding",     "clause-local",  "clause-size",      "fetch-dependency", "lds",
       "barrier",        "gpr-count",     "control-flow",     "stack-size",       "program-end-missing",
       "push-erratum",   "stack-reserve", "push-before",      "lds-slots",        "lone-barrier",
       "program-end",    "cf-flags",      "integer-modifiers"});
  static_assert(kNames.size() == static_cast<std::size_t>(Rule::CautiousModifier) + 1);
  return kNames[static_cast<std::size_t>(rule)];
}

Violation violation(Rule rule, std::string_view where, std::string_view what) {
  return {rule, fmt::format("{}: {} [{}]", where, what, name(rule))};
}

}  // namespace teracl::r600
