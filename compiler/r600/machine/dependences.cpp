#include "compiler/r600/machine/dependences.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

namespace teracl::r600::machine {
namespace {

// In groups. It only has to outweigh ordinary chains, so that addresses are computed first.
constexpr unsigned kFetchLatency = 24;

void add_edge(DependenceGraph& graph, unsigned from, unsigned to, bool may_share_group) {
  if (from == to) return;
  graph.nodes[from].successors.push_back({to, may_share_group});
  ++graph.nodes[to].predecessors;
}

void add_variable_edges(DependenceGraph& graph, const Block& block, const LiveSets& live) {
  struct Current {
    unsigned value;
    std::optional<unsigned> writer;
  };
  std::unordered_map<Variable, Current> current;
  const auto new_value = [&](Variable variable) {
    graph.values.push_back({variable});
    return static_cast<unsigned>(graph.values.size() - 1);
  };
  for (unsigned index = 0; index < block.instructions.size(); ++index) {
    block.instructions[index].for_each_read([&](Variable source) {
      if (!current.contains(source)) current.emplace(source, Current{new_value(source), std::nullopt});
      const auto [value, writer] = current.at(source);
      std::vector<unsigned>& readers = graph.values[value].readers;
      if (!readers.empty() && readers.back() == index) return;
      readers.push_back(index);
      graph.nodes[index].reads.push_back(value);
      if (writer) add_edge(graph, *writer, index, false);
    });
    block.instructions[index].for_each_result([&](Variable result) {
      if (const auto old = current.find(result); old != current.end()) {
        for (const unsigned reader : graph.values[old->second.value].readers) add_edge(graph, reader, index, true);
        if (old->second.writer) add_edge(graph, *old->second.writer, index, false);
      }
      graph.nodes[index].writes.push_back(new_value(result));
      current.insert_or_assign(result, Current{graph.nodes[index].writes.back(), index});
    });
    if (block.instructions[index].follows_at_once()) add_edge(graph, index - 1, index, false);
  }
  for (const Variable variable : live.out) {
    if (const auto last = current.find(variable); last != current.end()) {
      graph.values[last->second.value].is_live_out = true;
    }
  }
}

void add_memory_edges(DependenceGraph& graph, const Block& block) {
  struct History {
    std::optional<unsigned> writer;
    std::vector<unsigned> readers;  // since then
  };
  std::map<std::pair<unsigned, std::uint32_t>, History> histories;  // by domain and spill slot
  for (unsigned index = 0; index < block.instructions.size(); ++index) {
    const Instruction& instruction = block.instructions[index];
    const auto* load = std::get_if<Load>(&instruction.action);
    for (unsigned rest = instruction.reads | instruction.writes; rest != 0; rest &= rest - 1) {
      const unsigned domain = std::countr_zero(rest);
      auto& [writer, readers] = histories[{domain, instruction.spill_slot}];
      if (writer && (load == nullptr || load->coherent)) add_edge(graph, *writer, index, false);
      if ((instruction.writes & (1U << domain)) == 0) {
        readers.push_back(index);
        continue;
      }
      for (const unsigned reader : readers) add_edge(graph, reader, index, false);
      readers.clear();
      writer = index;
    }
  }
}

void measure(DependenceGraph& graph, const Block& block) {
  std::vector<unsigned> rounds(graph.nodes.size());
  for (unsigned index = 0; index < graph.nodes.size(); ++index) {
    const unsigned after = rounds[index] + (block.instructions[index].is<Load>() ? 1 : 0);
    for (const auto& edge : graph.nodes[index].successors) rounds[edge.to] = std::max(rounds[edge.to], after);
  }
  for (unsigned index = graph.nodes.size(); index-- > 0;) {
    DependenceGraph::Node& node = graph.nodes[index];
    const Instruction& instruction = block.instructions[index];
    const unsigned latency = instruction.is<Load>() ? kFetchLatency : instruction.is<Alu>() ? 1 : 0;
    node.height = latency;
    for (const auto& edge : node.successors) {
      const DependenceGraph::Node& successor = graph.nodes[edge.to];
      node.height = std::max(node.height, successor.height + (edge.may_share_group ? 0 : latency));
      if (instruction.is<Alu>()) node.fetch_round = std::min(node.fetch_round, successor.fetch_round);
    }
    if (instruction.is<Load>()) node.fetch_round = rounds[index];
  }
}

}  // namespace

DependenceGraph::DependenceGraph(const Block& block, const LiveSets& live) : nodes(block.instructions.size()) {
  add_variable_edges(*this, block, live);
  add_memory_edges(*this, block);
  measure(*this, block);
}

}  // namespace teracl::r600::machine
