#pragma once

#include "runtime/radeon/dispatch.h"

// Neither Linux nor Mesa clears LDS, so it holds what the last process left there. Before a submission's first use of
// it, one group for each SIMD overwrites all of it. Such a group leaves no room for another, so each SIMD gets one.
namespace teracl::runtime::radeon {

class LocalMemoryWiper {
 public:
  explicit LocalMemoryWiper(const drm::Card& card);

  // It reads no argument, but a dispatch must have some, so it borrows those of the one that it precedes.
  [[nodiscard]] Dispatch before(const Dispatch& next) const;

 private:
  const r600::Chip& chip_;
  r600::CompiledKernel kernel_;
  drm::BufferObject code_;
};

}  // namespace teracl::runtime::radeon
