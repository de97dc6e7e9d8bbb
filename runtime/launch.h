#pragma once

#include "runtime/command.h"
#include "runtime/kernel.h"

namespace teracl::runtime {

// Checked already. A group at the far edge may be smaller than `local_size`.
struct NDRange {
  std::uint32_t dimensions = 1;
  Extent offset{0, 0, 0};
  Extent global_size{1, 1, 1};
  Extent local_size{1, 1, 1};
};

// Takes the kernel's arguments as they are now. Throws if one is missing.
[[nodiscard]] std::unique_ptr<Command> launch_command(const Kernel& kernel, const ContextDevice& device,
                                                      const NDRange& range);

}  // namespace teracl::runtime
