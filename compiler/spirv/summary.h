#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace teracl::compiler::spirv {

// What a module declares, by the specification's names and in the module's order.
struct Summary {
  std::string version;
  std::string memory_model;
  std::string addressing_model;
  std::vector<std::string> capabilities;
  std::vector<std::string> extensions;
  std::vector<std::string> instruction_sets;
  std::vector<std::string> kernels;
};

// Throws InvalidInput.
[[nodiscard]] Summary summarize(std::span<const std::byte> bytes);

}  // namespace teracl::compiler::spirv
