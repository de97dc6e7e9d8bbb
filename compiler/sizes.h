#pragma once

#include <cstdint>

#include "compiler/kernel_info.h"

namespace teracl {

[[nodiscard]] constexpr std::uint64_t divide_up(std::uint64_t size, std::uint64_t unit) {
  return (size + unit - 1) / unit;
}
[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) {
  return divide_up(size, unit) * unit;
}
[[nodiscard]] constexpr std::uint64_t volume(const compiler::Extent& box) { return box[0] * box[1] * box[2]; }

}  // namespace teracl
