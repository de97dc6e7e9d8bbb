#pragma once

#include <string>
#include <vector>

namespace teracl::tools {

// What is left empty keeps the value that the environment has, so that `teracl vgpu` can run inside a wrapper.
struct VgpuOptions {
  std::vector<std::string> chips;
  std::vector<std::string> relaxed;
  std::vector<std::string> faults;
  std::string vram;
  std::string seed;
  std::string stats;
  std::string coverage;
  std::string corrupt;
  std::vector<std::string> command;
};

// Sets up the environment, so that the programs which this one starts see the card. Throws if the options are bad.
void provide_virtual_card(const VgpuOptions& options);

// Replaces this process with the command, under the virtual card. Throws if the options are bad or it cannot start.
[[noreturn]] void run_with_virtual_card(const VgpuOptions& options);

}  // namespace teracl::tools
