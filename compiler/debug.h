#pragma once

#include <string_view>

namespace teracl {

// Whether TERACL_DEBUG names `word`, which must be a row of the table in debug.cpp. The variable is read once; an
// unknown word in it prints the table.
[[nodiscard]] bool debug_enabled(std::string_view word);

// Only the word that tells why a program fell back leaves the program's runs as they are without it.
[[nodiscard]] bool debug_bypasses_cache();

}  // namespace teracl
