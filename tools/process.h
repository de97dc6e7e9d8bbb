#pragma once

#include <string>
#include <vector>

// Both look for the program on PATH, give it this process's environment, and throw std::system_error if it cannot
// start.
namespace teracl::tools {

// Gives the exit status as a shell would. A signal that asks for an end stops only the program.
[[nodiscard]] int run_to_end(std::vector<std::string> command);

[[noreturn]] void replace_process(std::vector<std::string> command);

}  // namespace teracl::tools
