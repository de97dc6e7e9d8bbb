#pragma once

#include <cstdint>

namespace teracl::compiler {

// What the widening pass needs to know of the SIMD hardware.
struct VectorUnit {
  bool has_mask_registers = false;
  bool has_gather = false;  // For elements of 32 and 64 bits, as is has_scatter.
  bool has_scatter = false;
  bool converts_longs = false;                 // Between 64-bit integers and doubles.
  std::int64_t narrowest_masked_element = 16;  // In bytes, for a load or a store under a mask.
  bool has_slow_masked_stores = false;         // One takes as long as a plain store for each lane.
};

}  // namespace teracl::compiler
