#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace teracl::compiler::cpu {

struct SavedValues {
  std::uint64_t frame_bytes = 0;
  std::vector<llvm::AllocaInst*> shared;  // In no basic block yet.
};

// Leaves no SSA value live on entry to any of `resume_points`. A value that is cheap is computed again, one of
// `group_wide` goes through a variable that all blocks share, and any other through the block's frame.
[[nodiscard]] SavedValues save_live_values(llvm::Function& block_function,
                                           llvm::ArrayRef<llvm::BasicBlock*> resume_points,
                                           const llvm::DenseSet<const llvm::Value*>& group_wide);

}  // namespace teracl::compiler::cpu
