#pragma once

// Where the items of a work-group share nothing, the hardware's groups can have another size.

#include <llvm/IR/BasicBlock.h>

#include "compiler/r600/legalize/emitter.h"
#include "compiler/r600/legalize/legalize.h"

namespace teracl::r600::legalize {

// Whether the kernel has neither local memory nor a barrier.
[[nodiscard]] bool items_share_nothing(const llvm::Function& kernel);

// Makes a finished kernel compute its ids from the hardware's, as the parts or the joining of its arrangement demand.
void regroup(LegalFunction& legal, const Chip& chip, const compiler::Extent& local_size);

// The first place for code that every thread runs, even those of work-groups that do not exist.
[[nodiscard]] llvm::BasicBlock::iterator start_of(llvm::Function& kernel);

// A thread's number in the hardware's group. Without `threads`, that group is the launch's work-group.
[[nodiscard]] Val thread_in_group(Emitter& emitter, const std::optional<compiler::Extent>& threads);

// Ends the kernel at once if `group`, which its entry block computes, lies past the dispatch's last along `axis`.
void skip_missing_groups(llvm::Function& kernel, llvm::Value& group, unsigned axis);

}  // namespace teracl::r600::legalize
