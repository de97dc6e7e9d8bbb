#pragma once

#include <string_view>

namespace teracl::compiler {

// Some editors start a file of UTF-8 with one.
[[nodiscard]] constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace teracl::compiler
