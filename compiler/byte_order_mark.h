#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace teracl::compiler {

// Some editors start a file of UTF-8 with one.
[[nodiscard]] constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

// Files that were joined into one text have theirs at the start of a line. A continued line may be inside a string.
[[nodiscard]] inline std::string without_byte_order_marks(std::string_view text) {
  std::string result;
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = std::min(text.find('\n'), text.size() - 1) + 1;
    const bool is_continued = result.ends_with("\\\n") || result.ends_with("\\\r\n");
    result += is_continued ? text.substr(0, length) : without_byte_order_mark(text.substr(0, length));
  }
  return result;
}

}  // namespace teracl::compiler
