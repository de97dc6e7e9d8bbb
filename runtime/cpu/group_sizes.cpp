#include "runtime/cpu/group_sizes.h"

#include <algorithm>
#include <bit>

#include "compiler/sizes.h"

namespace teracl::runtime::cpu {

namespace {

// Idle lanes cost such a launch far less than compiling a variant for each of its sizes would.
bool is_brief(const Extent& items, const compiler::cpu::KernelTraits& kernel) {
  constexpr std::uint64_t kFewItems = 1024;
  return !kernel.has_loops && volume(items) <= kFewItems;
}

}  // namespace

Extent dividing_group_size(const Extent& global_size, unsigned width, unsigned cores) {
  const std::uint64_t items = volume(global_size);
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

unsigned lane_axis(const Extent& items, const compiler::cpu::KernelTraits& kernel, unsigned width) {
  // A sub-group is a row of lanes, and holds consecutive items.
  if (kernel.has_sub_groups) return 0;
  if (kernel.ignores_groups && is_brief(items, kernel)) return 0;
  // The costs are rough, and programs that did not think about it run through memory along the first.
  constexpr float kDoubt = 1.25;
  const auto cost_of_an_item = [&](unsigned axis) {
    return kernel.axes.at(axis).cost * (axis == 0 ? 1 : kDoubt) /
           static_cast<float>(std::min<std::uint64_t>(items.at(axis), width));
  };
  return std::ranges::min({0U, 1U, 2U}, {}, cost_of_an_item);
}

Extent free_group_size(const Extent& items, const compiler::cpu::KernelTraits& kernel, unsigned axis, unsigned width,
                       unsigned cores) {
  constexpr std::uint64_t kRows = 4;
  const std::uint64_t count = volume(items);
  if (is_brief(items, kernel)) return {count == 1 ? 1 : width, 1, 1};
  // Cores come before lanes, since a few items with long loops may well run one at a time.
  Extent size{std::min<std::uint64_t>({std::bit_ceil(items[0]), width, std::bit_ceil((count + cores - 1) / cores)}), 1,
              1};
  // Few kernels gain from more than one row at a time, and only while there are groups enough for every core.
  const std::uint64_t spare_rows = count / (size[0] * cores * 2);
  if (spare_rows < kRows) return size;
  // Items that are neighbours in two dimensions tend to read the same data, or the same cache lines.
  if ((kernel.has_loops || kernel.axes.at(axis).scatters) && items[1] >= kRows) {
    size[1] = std::clamp(std::bit_floor(std::min(items[1], spare_rows) / 4), kRows, 4 * kRows);
  } else if ((kernel.has_loops || kernel.has_long_arithmetic || kernel.stores_narrow_values) &&
             items[0] >= kRows * width) {
    size[0] *= kernel.has_loops && items[0] >= 64 * kRows * width ? 2 * kRows : kRows;
  }
  return size;
}

}  // namespace teracl::runtime::cpu
