// Runs the examples of docs/testing-kernels.md, in order.
#include <gmock/gmock.h>

#include <fstream>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

struct Example {
  std::string command;
  std::string pattern;  // Of all that it prints.
};

std::string as_pattern(const std::string& line) {
  if (line == "...") return "(.*\n)?";
  std::string pattern;
  for (const char letter : line) {
    if (std::string_view(R"(\^$.|?*+()[]{})").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern + '\n';
}

using Manual = Shell;

TEST_F(Manual, ExamplesPrintWhatTheyShow) {
  std::ifstream page(TERACL_SOURCE_DIR "/docs/testing-kernels.md");
  std::vector<Example> examples;
  for (std::string fence; std::getline(page, fence);) {
    if (!fence.starts_with("```")) continue;
    std::string source;
    for (std::string line; std::getline(page, line) && line != "```";) {
      if (fence == "```c") {
        source += line + '\n';
      } else if (fence != "```console") {
        continue;
      } else if (line.starts_with("$ ")) {
        examples.push_back({line.substr(2), ""});
      } else {
        examples.back().pattern += as_pattern(line);
      }
    }
    // Each file is named after its kernel.
    const std::size_t name = std::string_view("kernel void ").size();
    if (!source.empty()) write(source.substr(name, source.find('(') - name) + ".cl", source);
  }
  ASSERT_GE(examples.size(), 8U);
  for (const auto& [command, pattern] : examples) {
    EXPECT_THAT("\n" + run("export TMPDIR=$PWD; " + command + " 2>&1").output, testing::MatchesRegex("\n" + pattern))
        << command;
  }
}

}  // namespace
}  // namespace teracl::tools
