#pragma once

#include <cstddef>
#include <span>

namespace teracl::runtime::cpu {

// Copies between ranges that do not overlap, and writes past the caches. That spares reading each line before it is
// written, which the C library does only when a single call is larger than the caches.
void copy_past_caches(std::span<const std::byte> from, std::byte* to);

}  // namespace teracl::runtime::cpu
