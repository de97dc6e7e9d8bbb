#pragma once

#include <string>
#include <vector>

namespace teracl::compiler {

// What a back end can compile. A device reports exactly this.
struct Features {
  unsigned address_bits = 64;  // The width at which source compiles. SPIR-V of either width is accepted.
  bool doubles = false;
  bool halves = false;
  bool images = false;
  bool int64_atomics = false;
  bool host_atomics = false;  // Its atomics also synchronise with the host's, in shared virtual memory.
  bool generic_address_space = false;
  bool program_variables = false;
  unsigned sub_group_size = 0;  // A power of two, or zero where there are no sub-groups.
};

// The language extensions ("cl_khr_fp64") and OpenCL C 3.0 features ("__opencl_c_int64") that follow from `features`.
[[nodiscard]] std::vector<std::string> language_extensions(const Features& features);
[[nodiscard]] std::vector<std::string> language_features(const Features& features);

}  // namespace teracl::compiler
