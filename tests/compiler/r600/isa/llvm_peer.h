#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/r600/isa/validate.h"

namespace teracl::r600::test {

struct PeerKernel {
  std::vector<std::uint32_t> words;
  ProgramResources resources;
  unsigned lds_dwords = 0;
  std::string assembly;
};

// Compiles the OpenCL C kernel `k` with Clang and LLVM's r600 back end. It can use local_id(), group_id() and sync().
// Its arguments start at byte 36 of constant buffer 0; it loads through resource 1 and stores through RAT 0.
[[nodiscard]] PeerKernel compile_with_llvm(const std::string& source, const Chip& chip);

}  // namespace teracl::r600::test
