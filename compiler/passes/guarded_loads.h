#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/BasicBlock.h>

#include "compiler/passes/block_order.h"

namespace teracl::compiler {

class LaneBuilder;

// A guard against the edge of a launch seldom turns a lane off, yet a unit without mask registers pays for a mask at
// each load behind it. This finds the stretches of code that are worth a second copy, for when all lanes are active.
class GuardedLoads {
 public:
  GuardedLoads(const BlockOrder& order, const LaneBuilder& builder);

  // The part of a block's instructions from its first such load to its last access. Empty where no copy pays.
  [[nodiscard]] llvm::ArrayRef<llvm::Instruction*> worth_copying(unsigned index,
                                                                 llvm::ArrayRef<llvm::Instruction*> body) const;

 private:
  [[nodiscard]] bool has_mask_from_data(unsigned index) const;

  const BlockOrder& order_;
  const LaneBuilder& builder_;
  llvm::DenseSet<const llvm::Value*> from_data_;  // What depends on a load whose lanes differ.
};

}  // namespace teracl::compiler
