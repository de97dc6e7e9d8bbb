#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace teracl::runtime {

// Under TERACL_DEBUG=errors, a process that has looked for devices prints at its exit how many kernels each one ran.
// That shows whether a program used the driver or quietly did without it.
void start_counting_launches();

using LaunchCount = std::atomic<std::uint64_t>;
// Null unless launches are counted. It lasts as long as the process.
[[nodiscard]] LaunchCount* launch_count_of(const std::string& device, const std::string& kernel);

}  // namespace teracl::runtime
