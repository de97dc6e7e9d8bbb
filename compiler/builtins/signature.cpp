#include "compiler/builtins/signature.h"

#include <algorithm>
#include <charconv>

namespace teracl::compiler::builtins {
namespace {

struct ScalarCode {
  std::string_view code;
  unsigned bytes;
  bool is_signed;
};

// clang-format off
constexpr auto kScalarCodes = std::to_array<ScalarCode>({
    {"c", 1, true}, {"a", 1, true}, {"h", 1, false}, {"s", 2, true}, {"t", 2, false}, {"i", 4, true}, {"j", 4, false},
    {"l", 8, true}, {"m", 8, false}, {"x", 8, true}, {"y", 8, false}, {"Dh", 2, true}, {"f", 4, true}, {"d", 8, true}});
// clang-format on

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

unsigned consume_number(std::string_view& text) {
  unsigned number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

std::string_view consume_name(std::string_view& text) {
  const unsigned length = consume_number(text);
  const std::string_view name = text.substr(0, length);
  text.remove_prefix(name.size());
  return name;
}

// A substitution in the second parameter can only stand for a part of the first.
MangledType consume_type(std::string_view& text, const MangledType& first) {
  while (!text.empty() && std::string_view("PKVrU").find(text.front()) != std::string_view::npos) {
    if (consume(text, "U")) {
      consume_name(text);
    } else {
      text.remove_prefix(1);
    }
  }
  if (consume(text, "S")) return first;
  MangledType type;
  if (consume(text, "Dv")) {
    type.lanes = consume_number(text);
    consume(text, "_");
  }
  for (const ScalarCode& scalar : kScalarCodes) {
    if (!consume(text, scalar.code)) continue;
    type.element_bytes = scalar.bytes;
    type.is_signed = scalar.is_signed;
    return type;
  }
  type.name = consume_name(text);
  return type;
}

}  // namespace

std::optional<Signature> demangle(std::string_view symbol) {
  if (!consume(symbol, "_Z")) return std::nullopt;
  Signature signature{.name = consume_name(symbol)};
  if (signature.name.empty() || symbol.empty()) return std::nullopt;
  for (MangledType& parameter : signature.parameters) parameter = consume_type(symbol, signature.parameters[0]);
  return signature;
}

}  // namespace teracl::compiler::builtins
