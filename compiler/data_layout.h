#pragma once

#include <string>

namespace teracl::compiler {

// The data layout that Clang gives spir and spir64. LLVM's own for both triples has 64-bit pointers.
[[nodiscard]] inline std::string spir_data_layout(unsigned address_bits) {
  return std::string(address_bits == 32 ? "e-p:32:32" : "e") +
         "-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";
}

}  // namespace teracl::compiler
