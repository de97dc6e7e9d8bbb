#pragma once

#include <string>
#include <string_view>
#include <vector>

// The options of clBuildProgram, clCompileProgram and clLinkProgram. They are split as a shell would split them.
// Parsing throws InvalidOptions.
namespace teracl::compiler::clc {

struct CompileOptions {
  std::string standard = "CL1.2";
  std::vector<std::string> clang_arguments;
  bool uniform_groups = false;
};

struct LinkOptions {
  bool create_library = false;
};

[[nodiscard]] CompileOptions parse_compile_options(std::string_view text);
[[nodiscard]] LinkOptions parse_link_options(std::string_view text);

}  // namespace teracl::compiler::clc
