#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Each throws std::system_error, naming the file. The path "-" is standard input or output.
namespace teracl::tools {

[[nodiscard]] std::vector<std::byte> read_file(const std::string& path);
void write_file(const std::string& path, std::span<const std::byte> bytes);
void print(std::string_view text);

// Creates the file if it is absent, and keeps what it holds. For finding out before a long run, not after it.
void require_writable(const std::string& path);

}  // namespace teracl::tools
