#pragma once

#include <atomic>

#include "kmd_shim/virtual/shader/wave.h"

namespace teracl::vgpu {

// Runs groups, one after another, on one host thread.
class GroupRunner {
 public:
  // Runners that work at once have different numbers, below most_runners, so that their waves' ids differ.
  GroupRunner(const Launch& launch, unsigned number);
  [[nodiscard]] static unsigned most_runners(const Launch& launch);

  // `group` counts from the dispatch's first, x fastest. Gives up early once `cancelled` is set.
  void run(std::uint64_t group, const std::atomic<bool>& cancelled);

  [[nodiscard]] const Simd& simd() const { return simd_; }

 private:
  void start_waves(std::uint64_t group);
  void release_barrier();

  unsigned number_;
  Simd simd_;
  std::vector<Wave> waves_;
  std::vector<std::array<Row, 3>> local_ids_;  // by wave
  std::vector<Row> unwritten_;                 // what registers and LDS hold at first
};

}  // namespace teracl::vgpu
