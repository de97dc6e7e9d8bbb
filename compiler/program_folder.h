#pragma once

#include <string_view>

namespace teracl::compiler {

// The source and its embedded headers share a folder that exists only in memory, so those headers are found first.
inline constexpr std::string_view kProgramFolder = "/<program>/";

}  // namespace teracl::compiler
