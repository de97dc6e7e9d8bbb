#pragma once

#include <span>
#include <vector>

#include "compiler/cpu/abi.h"
#include "compiler/cpu/kernel_traits.h"
#include "runtime/cpu/zeroed_bytes.h"
#include "runtime/device.h"

namespace teracl::runtime::cpu {

// Whether making and merging a copy of the tallies for each core costs little beside a launch of so many items.
// No buffer may be shared virtual memory.
[[nodiscard]] bool tallies_are_small(std::span<const compiler::cpu::Tally> tallies,
                                     std::span<const ParameterValue> values, std::uint64_t items, unsigned cores);

// One thread's copies of a launch's tallies, which start out as the operations' identities.
class PrivateTallies {
 public:
  // All but the launch block must outlive it.
  PrivateTallies(std::span<const compiler::cpu::Tally> tallies, std::span<const ParameterValue> values,
                 const compiler::cpu::LaunchLayout& layout, const std::byte* launch_block);

  // The same as the one given, but that it points to the copies.
  [[nodiscard]] const std::byte* launch_block() const { return launch_block_.data(); }

  // Applies the copies to the buffers. Other launches may be doing so too.
  void merge() const;

 private:
  std::span<const compiler::cpu::Tally> tallies_;
  std::span<const ParameterValue> values_;
  ZeroedBytes launch_block_;
  std::vector<ZeroedBytes> copies_;
};

}  // namespace teracl::runtime::cpu
