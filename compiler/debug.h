#pragma once

#include <string_view>

namespace teracl {

// Whether TERACL_DEBUG names `word`, which must be a row of the table in debug.cpp. The variable is read once; an
// unknown word in it prints the table.
[[nodiscard]] bool debug_enabled(std::string_view word);

}  // namespace teracl
