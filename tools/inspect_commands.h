#pragma once

#include <string>
#include <vector>

// The commands that run a program with this driver watching it. Each gives the exit status: the program's own, or 1 if
// that is 0 and something was found. They throw std::runtime_error if they cannot run it.
namespace teracl::tools {

struct InspectOptions {
  std::vector<std::string> command;
  std::string chip;
  std::string output;  // The findings or the timeline, as JSON.
  double tolerance = 1e-4;
};

[[nodiscard]] int run_check(const InspectOptions& options);
[[nodiscard]] int run_compare(const InspectOptions& options);
[[nodiscard]] int run_trace(const InspectOptions& options);

}  // namespace teracl::tools
