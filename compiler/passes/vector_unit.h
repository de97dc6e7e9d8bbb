#pragma once

namespace teracl::compiler {

// What the widening pass needs to know of the SIMD hardware.
struct VectorUnit {
  bool has_mask_registers = false;
  bool has_gather = false;  // For elements of 32 and 64 bits, as is has_scatter.
  bool has_scatter = false;
};

}  // namespace teracl::compiler
