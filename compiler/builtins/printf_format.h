#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace teracl::compiler::builtins {

// Literal text, or one conversion: %[flags][width][.precision][vN][length]letter.
struct PrintfPiece {
  std::string_view text{};  // For a conversion, all of it.
  char letter = '\0';       // Zero for literal text.
  std::string_view flags{};
  std::string_view width{};      // Digits or "*".
  std::string_view precision{};  // With its point.
  std::string_view length{};

  [[nodiscard]] unsigned starred_operands() const { return (width == "*" ? 1 : 0) + (precision == ".*" ? 1 : 0); }
};

// The pieces refer to `format`. What is not a valid conversion is literal text.
[[nodiscard]] std::vector<PrintfPiece> parse_printf_format(std::string_view format);

}  // namespace teracl::compiler::builtins
