#pragma once

#include <string>
#include <string_view>

namespace teracl::vgpu {

// The card's kernel log is the process's standard error.
void log_line(std::string_view text);

// One write, so that several processes can share the file. A failure is logged.
void append_to_file(const std::string& path, std::string_view text);

}  // namespace teracl::vgpu
