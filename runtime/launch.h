#pragma once

#include <algorithm>

#include "runtime/bindings.h"
#include "runtime/command.h"

namespace teracl::runtime {

// Checked already. A group at the far edge may be smaller than `local_size`.
struct NDRange {
  std::uint32_t dimensions = 1;
  Extent offset{0, 0, 0};
  Extent global_size{1, 1, 1};
  Extent local_size{1, 1, 1};

  [[nodiscard]] bool is_empty() const { return std::ranges::count(global_size, 0) != 0; }
};

// Takes the kernel's arguments as they are now. It throws if they are wrong, even for an empty range.
[[nodiscard]] std::unique_ptr<Command> launch_command(Kernel& kernel, ContextDevice& device, const NDRange& range);

}  // namespace teracl::runtime
