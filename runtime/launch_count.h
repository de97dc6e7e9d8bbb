#pragma once

#include <string>

namespace teracl::runtime {

// Under TERACL_DEBUG=errors, a process that has looked for devices prints at its exit how many kernels each one ran.
// That shows whether a program used the driver or quietly did without it.
void start_counting_launches();
void count_launch(const std::string& device, const std::string& kernel);

}  // namespace teracl::runtime
