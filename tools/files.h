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

// Tells a terminal what is being done, in a line of standard error that the next one replaces. It vanishes with this.
class StatusLine {
 public:
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  void show(std::string_view text) const;

 private:
  bool is_terminal_;
};

}  // namespace teracl::tools
