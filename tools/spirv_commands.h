#pragma once

#include <cstddef>
#include <span>
#include <string>

// `file` is SPIR-V in any form. Each gives the text to print, or throws compiler::CompileError.
namespace teracl::tools {

[[nodiscard]] std::string report(std::span<const std::byte> file);
[[nodiscard]] std::string translate(std::span<const std::byte> file);
[[nodiscard]] std::string assemble(std::span<const std::byte> file);

}  // namespace teracl::tools
