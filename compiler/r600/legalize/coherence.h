#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallBitVector.h>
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
  [[nodiscard]] bool writes_global_memory() const { return ever_written_.any(); }
  [[nodiscard]] bool may_be_written(const llvm::Argument& buffer) const;
  // Whether some loads must wait for stores, but none for this one.
  [[nodiscard]] bool is_unread(const llvm::StoreInst& store) const;

 private:
  // One bit for each parameter that is known to have its memory to itself, and a last one for all other global memory.
  using Regions = llvm::SmallBitVector;

  [[nodiscard]] unsigned region_of(const llvm::Argument& buffer) const;
  [[nodiscard]] Regions regions_of(const llvm::Value& pointer) const;

  bool disjoint_buffers_;
  Regions ever_written_;
  Regions read_back_;
  llvm::DenseSet<const llvm::LoadInst*> uncached_;
};

}  // namespace teracl::r600::legalize
