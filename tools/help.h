#pragma once

#include <string>
#include <vector>

// The manual page and shell completion, both made from what `--help` says.
namespace teracl::tools {

struct OptionHelp {
  std::vector<std::string> names{};  // With their dashes, the shortest first. An operand has none.
  std::string value{};               // What stands for its value, if it takes one.
  std::string purpose;
};

struct CommandHelp {
  std::string name;
  std::string purpose;
  std::vector<OptionHelp> options;
  std::string footer;  // Paragraphs, in which lines of examples are indented.
  std::vector<CommandHelp> commands{};
};

// In roff, with the man macros.
[[nodiscard]] std::string manual_page(const CommandHelp& program, const std::string& version);
[[nodiscard]] std::string bash_completion(const CommandHelp& program);

}  // namespace teracl::tools
