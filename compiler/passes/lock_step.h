#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/passes/divergence.h"

namespace teracl::compiler {

// What a back end makes of work-items that run in lock step. They come in rows, each with a mask: a vector of lanes on
// the CPU, and a single item on the GPU. Arguments named `original` are values of the function that is being copied.
class LockStepRows {
 public:
  using Values = llvm::SmallVector<llvm::Value*, 4>;

  virtual ~LockStepRows() = default;

  // Defines the arguments, and gives the masks with which the function starts.
  virtual Values enter_function() = 0;
  // Emits all of a block but its phis and its terminator. At least one of the masks has an active item.
  virtual void emit_block(unsigned index, const Values& masks) = 0;

  // An i1: whether any item is active.
  virtual llvm::Value* any(const Values& masks) = 0;
  // A branch's condition, as an i1 that holds for all items, or as one row's mask.
  virtual llvm::Value* common_condition(llvm::Value* original) = 0;
  virtual llvm::Value* row_condition(llvm::Value* original, unsigned row) = 0;

  // A phi has one copy or one for each row, and a copy may have several parts.
  virtual unsigned copies_of(const llvm::PHINode& phi) = 0;
  virtual llvm::SmallVector<llvm::Type*, 4> part_types(const llvm::PHINode& phi) = 0;
  virtual Values parts_for(const llvm::PHINode& phi, llvm::Value* original, unsigned row) = 0;
  virtual void define(const llvm::PHINode& phi, unsigned row, Values parts) = 0;
  // What a part holds for an item that has not arrived.
  virtual llvm::Value* absent(llvm::Type* type) = 0;
  // Whether an edge sets phis for all its block's items, so that the selects need not wait for the branch's condition.
  // Those that take the other edge set them again if they ever arrive.
  [[nodiscard]] virtual bool sets_phis_early() const { return false; }
};

// Fills `copy`, which has no block yet, with the control flow that `divergence` describes. `builder` is the one that
// `rows` writes with.
void emit_in_lock_step(llvm::Function& copy, const BlockOrder& order, const Divergence& divergence,
                       llvm::IRBuilderBase& builder, LockStepRows& rows);

}  // namespace teracl::compiler
