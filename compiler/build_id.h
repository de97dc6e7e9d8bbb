#pragma once

#include <string>

namespace teracl::compiler {

// The ELF build id of the library or program that holds this code, in hexadecimal.
[[nodiscard]] std::string build_id();

}  // namespace teracl::compiler
