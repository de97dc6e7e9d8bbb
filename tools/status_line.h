#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

namespace teracl::tools {

// Tells a terminal what is being done, in a line of standard error that the next one replaces. It vanishes with this.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  void show(std::string_view text) const {
    // A line that wrapped could not be erased.
    constexpr std::size_t kColumns = 79;
    if (is_terminal_) std::fputs(fmt::format("\r\x1b[K{}", text.substr(0, kColumns)).c_str(), stderr);
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace teracl::tools
