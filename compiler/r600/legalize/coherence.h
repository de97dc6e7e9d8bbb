#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Instructions.h>

namespace teracl::r600::legalize {

// The read caches do not see a launch's own stores. This finds the loads of global memory that must therefore bypass
// them: those that a store to the same buffer can precede, in their own work-item or, through a barrier, a fence or an
// atomic, in another.
class Coherence {
 public:
  // With `disjoint_buffers`, different parameters never point into the same memory.
  Coherence(const llvm::Function& kernel, bool disjoint_buffers);

  [[nodiscard]] bool must_bypass_cache(const llvm::LoadInst& load) const { return uncached_.contains(&load); }
  [[nodiscard]] bool reads_own_stores() const { return !uncached_.empty(); }
  [[nodiscard]] bool writes_global_memory() const { return writes_global_memory_; }

 private:
  llvm::DenseSet<const llvm::LoadInst*> uncached_;
  bool writes_global_memory_ = false;
};

}  // namespace teracl::r600::legalize
