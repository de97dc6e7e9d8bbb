#pragma once

#include "runtime/bindings.h"
#include "runtime/command.h"

namespace teracl::runtime {

// Checked already. A group at the far edge may be smaller than `local_size`.
struct NDRange {
  std::uint32_t dimensions = 1;
  Extent offset{0, 0, 0};
  Extent global_size{1, 1, 1};
  Extent local_size{1, 1, 1};
};

[[nodiscard]] std::unique_ptr<Command> launch_command(std::shared_ptr<const Bindings> bindings, const NDRange& range);

}  // namespace teracl::runtime
