#pragma once

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/kernel_abi.h"
#include "compiler/r600/machine/machine.h"

namespace teracl::r600 {

// How the launches of a variant fill a chip's SIMDs, when its work-items are arranged as the layout says.
class Occupancy {
 public:
  Occupancy(const KernelLayout& layout, const Chip& chip, const Variant& variant);

  [[nodiscard]] const DispatchShape& shape() const { return shape_; }
  [[nodiscard]] unsigned waves_per_group() const { return waves_per_group_; }
  // The most that one SIMD can hold.
  [[nodiscard]] unsigned waves_in_flight(unsigned gprs) const;
  // What the code must keep to.
  [[nodiscard]] MachineOptions limits() const;
  // A guess at a launch's clocks, good only for comparing forms of one kernel.
  [[nodiscard]] double clocks(const MachineCode& code) const;

 private:
  const Chip& chip_;
  std::uint32_t local_bytes_;
  std::uint32_t frame_registers_;
  DispatchShape shape_;
  unsigned waves_per_group_;
  double launched_waves_;  // On the busiest SIMD.
};

}  // namespace teracl::r600
