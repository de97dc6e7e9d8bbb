#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <vector>

#include "compiler/passes/block_order.h"
#include "compiler/passes/shape.h"

namespace teracl::compiler {

// Which values and branches differ between work-items that run in lock step, and the path that they take together.
//
// Control always moves to the earliest block of the order at which lanes may be waiting. A uniform branch therefore
// stays a branch, and the two sides of any other run one after the other.
class Divergence {
 public:
  // Blocks are named by their index in the order.
  struct Route {
    bool deferred = false;            // Lanes can wait for this block, so it may be entered by several edges at once.
    bool has_all_lanes = false;       // No lane is waiting elsewhere when it runs.
    std::optional<unsigned> skip_to;  // Set when no lane may have arrived: where to go then.
    // Where control goes: one entry for each successor of a uniform branch, or a single one. None ends the function.
    llvm::SmallVector<unsigned, 2> next;
  };

  // `arguments` has the shape of each of the function's arguments.
  Divergence(const BlockOrder& order, llvm::ArrayRef<Shape> arguments, unsigned width);

  [[nodiscard]] Shape shape_of(const llvm::Value* value) const;
  [[nodiscard]] const Route& route(unsigned index) const { return routes_[index]; }

 private:
  using Waiting = llvm::SmallVector<unsigned, 4>;  // Sorted.

  void sweep();
  void update_shapes(unsigned index);
  [[nodiscard]] Shape phi_shape(const llvm::PHINode& phi, unsigned index) const;
  void leave(unsigned index);
  unsigned move_to_earliest(Waiting waiting);
  void defer(unsigned index);

  const BlockOrder& order_;
  unsigned width_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  std::vector<Route> routes_;
  std::vector<Waiting> waiting_;  // The other blocks that may hold lanes while this one runs.
  std::vector<Waiting> carried_;  // For a loop's header, the exits that earlier iterations may have left lanes at.
  bool changed_ = false;
};

}  // namespace teracl::compiler
