#include "compiler/builtins/printf_format.h"

#include <algorithm>

namespace teracl::compiler::builtins {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

// A number or a star, after `skipped` characters.
std::string_view take_amount(std::string_view& text, std::size_t skipped) {
  return take(text, text.substr(skipped).starts_with('*') ? skipped + 1 : text.find_first_not_of(kDigits, skipped));
}

PrintfPiece take_conversion(std::string_view& format) {
  std::string_view rest = format.substr(1);
  PrintfPiece piece;
  piece.flags = take(rest, rest.find_first_not_of("-+ #0"));
  piece.width = take_amount(rest, 0);
  if (rest.starts_with('.')) piece.precision = take_amount(rest, 1);
  if (rest.starts_with('v')) take_amount(rest, 1);
  piece.length = take(rest, rest.find_first_not_of("hlzjt"));
  if (rest.find_first_of("diouxXfFeEgGaAcsp") != 0) return {.text = take(format, 1)};
  piece.letter = rest.front();
  piece.text = take(format, format.size() - rest.size() + 1);
  return piece;
}

}  // namespace

std::vector<PrintfPiece> parse_printf_format(std::string_view format) {
  std::vector<PrintfPiece> pieces;
  while (!format.empty()) {
    if (format.starts_with("%%")) {
      pieces.push_back({.text = take(format, 2).substr(1)});
    } else if (format.starts_with('%')) {
      pieces.push_back(take_conversion(format));
    } else {
      pieces.push_back({.text = take(format, format.find('%'))});
    }
  }
  return pieces;
}

}  // namespace teracl::compiler::builtins
