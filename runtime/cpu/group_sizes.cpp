#include "runtime/cpu/group_sizes.h"

#include <algorithm>
#include <bit>

namespace teracl::runtime::cpu {

Extent dividing_group_size(const Extent& global_size, unsigned width, unsigned cores) {
  const std::uint64_t items = global_size[0] * global_size[1] * global_size[2];
  std::uint64_t room = std::clamp<std::uint64_t>(items / (std::uint64_t{2} * cores), width, 256);
  Extent local_size{1, 1, 1};
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const std::uint64_t whole = global_size.at(dimension);
    const std::uint64_t step = dimension == 0 && whole % width == 0 ? width : 1;
    std::uint64_t size = std::min(room, whole) / step * step;
    while (whole % size != 0) size -= step;
    local_size.at(dimension) = size;
    room /= size;
  }
  return local_size;
}

Extent free_group_size(const Extent& items, const compiler::cpu::KernelTraits& kernel, unsigned width, unsigned cores) {
  constexpr std::uint64_t kRows = 4;
  constexpr std::uint64_t kSmallLaunchItems = 1024;
  const auto along = static_cast<unsigned>(items[0] >= 4 ? 0 : std::ranges::max_element(items) - items.begin());
  Extent size{1, 1, 1};
  size.at(along) = std::min<std::uint64_t>(std::bit_ceil(items.at(along)), width);
  // Idle lanes cost a small launch far less than compiling a variant for each size would.
  if (const std::uint64_t count = items[0] * items[1] * items[2]; count > 1 && count <= kSmallLaunchItems) {
    size.at(along) = width;
  }
  // Few kernels gain from more than one row at a time, and only while there are groups enough for every core.
  const std::uint64_t spare_rows = items[0] * items[1] * items[2] / (size.at(along) * cores * 2);
  if (!(kernel.has_loops || kernel.has_long_arithmetic) || spare_rows < kRows) return size;

  // Items that are neighbours in two dimensions tend to read the same data.
  if (kernel.has_loops && along == 0 && items[1] >= kRows) {
    size[1] = items[1] >= 16 * kRows && spare_rows >= 16 * kRows ? 4 * kRows : kRows;
  } else if (items.at(along) >= kRows * width) {
    size.at(along) *= kRows;
  }
  return size;
}

}  // namespace teracl::runtime::cpu
