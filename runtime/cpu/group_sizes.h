#pragma once

#include "compiler/cpu/backend.h"
#include "runtime/device.h"

namespace teracl::runtime::cpu {

inline constexpr std::uint32_t kMaxGroupSize = 4096;

// A local size that divides `global_size`, fills `width` lanes where it can and leaves work for all `cores`.
[[nodiscard]] Extent dividing_group_size(const Extent& global_size, unsigned width, unsigned cores);

// The dimension that a kernel's SIMD lanes should run along, when it has `items` to choose from in each.
[[nodiscard]] unsigned lane_axis(const Extent& items, const compiler::cpu::KernelTraits& kernel, unsigned width);

// How to run the items of a kernel that cannot tell how they are grouped. It is one of a few shapes, so that launches
// of different sizes share code, and need not divide `items`. Lanes run along the first of those, which is `axis`.
[[nodiscard]] Extent free_group_size(const Extent& items, const compiler::cpu::KernelTraits& kernel, unsigned axis,
                                     unsigned width, unsigned cores);

}  // namespace teracl::runtime::cpu
