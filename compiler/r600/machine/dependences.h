#pragma once

// The order that a block's instructions must keep, and the values that flow between them.

#include <vector>

#include "compiler/r600/machine/ir.h"
#include "compiler/r600/machine/liveness.h"

namespace teracl::r600::machine {

struct DependenceGraph {
  static constexpr unsigned kNoFetch = ~0U;

  struct Edge {
    unsigned to;
    bool may_share_group;  // it only overwrites what the other reads
  };

  // One for each instruction, by its index.
  struct Node {
    std::vector<Edge> successors;
    unsigned predecessors = 0;
    std::vector<unsigned> reads;  // distinct values
    std::vector<unsigned> writes;
    unsigned height = 0;  // the longest chain from here to the block's end
    // A load's is how many loads must complete one after another before it. An ALU operation's is the lowest among the
    // loads whose operands it helps to compute.
    unsigned fetch_round = kNoFetch;
  };

  // What a variable holds between one definition and the next.
  struct Value {
    Variable variable;
    std::vector<unsigned> readers{};
    bool is_live_out = false;
  };

  DependenceGraph(const Block& block, const LiveSets& live);

  std::vector<Node> nodes;
  std::vector<Value> values;
};

}  // namespace teracl::r600::machine
