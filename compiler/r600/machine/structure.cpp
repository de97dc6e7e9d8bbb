#include "compiler/r600/machine/structure.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/error.h"

namespace teracl::r600::machine {
namespace {

// Past this many open ifs, blocks stop nesting and line up behind guards. The hardware's stack is small.
constexpr unsigned kMaxNesting = 24;

constexpr unsigned kReturn = std::numeric_limits<unsigned>::max();

struct Edge {
  unsigned target = kReturn;
  unsigned level = 0;  // how many loops hold both of its ends
  bool is_backward = false;
  bool needs_label = false;
};

// One for each block, numbered in reverse post-order.
struct Node {
  llvm::BasicBlock* block = nullptr;
  const llvm::Loop* loop = nullptr;
  llvm::SmallVector<Edge, 2> edges{};
  unsigned ways_in = 0;  // forward edges
  bool is_nested = false;
  std::vector<unsigned> children{};    // laid out within its code, or after it in the same loop
  std::vector<unsigned> after_loop{};  // for a header: laid out after its loop
  bool is_left_from_within = false;    // for a header: some exit of its loop also leaves the next loop out
  Label label = 0;
  Label end_label = 0;  // for a header

  [[nodiscard]] unsigned depth() const { return loop == nullptr ? 0 : loop->getLoopDepth(); }
  [[nodiscard]] bool is_header() const { return loop != nullptr && loop->getHeader() == block; }
};

// The forward edges that have been taken but have not arrived, within one loop.
struct Travellers {
  unsigned count = 0;
  std::vector<Edge*> unlabelled{};
};

class Structurer {
 public:
  explicit Structurer(llvm::Function& function) : dominators_(function), loops_(dominators_) {
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
      numbers_[block] = nodes_.size();
      nodes_.push_back({.block = block, .loop = loops_.getLoopFor(block)});
    }
    for (unsigned node = 0; node < nodes_.size(); ++node) find_edges(node);
    for (unsigned node = 1; node < nodes_.size(); ++node) find_parent(node);
  }

  std::vector<Step> run() {
    tasks_.push_back({Task::Kind::Enter, 0});
    while (!tasks_.empty()) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      perform(task);
    }
    for (Step& step : steps_) {
      if (step.kind == Step::Kind::Code) step.carried = labels_from(node_of(step.block));
      if (step.kind == Step::Kind::Leave) step.label = node_of(step.block).end_label;
    }
    return std::move(steps_);
  }

 private:
  // Long functions make long chains of these, so they wait on a stack of our own.
  struct Task {
    enum class Kind : std::uint8_t { Enter, Body, Arrive, Else, EndIf, EndLoop };
    Kind kind;
    unsigned node = 0;
    // For Arrive: the travellers that were under way before the code of the node's parent, and are none of its concern.
    unsigned earlier_count = 0;
    std::size_t earlier_unlabelled = 0;
  };

  Node& node_of(const llvm::BasicBlock* block) { return nodes_[numbers_.at(block)]; }

  void find_edges(unsigned number) {
    Node& node = nodes_[number];
    if (llvm::isa<llvm::ReturnInst>(node.block->getTerminator())) node.edges.emplace_back();
    for (const llvm::BasicBlock* successor : llvm::successors(node.block)) {
      Edge edge{.target = numbers_.at(successor), .level = node.depth()};
      if (!node.edges.empty() && node.edges.front().target == edge.target) continue;
      edge.is_backward = edge.target <= number;
      if (edge.is_backward && !dominators_.dominates(successor, node.block)) {
        throw compiler::CompileError("internal error: the control flow is irreducible");
      }
      for (const llvm::Loop* loop = node.loop; loop != nullptr && !loop->contains(successor);
           loop = loop->getParentLoop()) {
        --edge.level;
        const llvm::Loop* outer = loop->getParentLoop();
        if (outer != nullptr && !outer->contains(successor)) node_of(loop->getHeader()).is_left_from_within = true;
      }
      if (!edge.is_backward) ++nodes_[edge.target].ways_in;
      node.edges.push_back(edge);
    }
  }

  void find_parent(unsigned number) {
    Node& node = nodes_[number];
    Node& dominator = node_of(dominators_.getNode(node.block)->getIDom()->getBlock());
    const llvm::Loop* left = nullptr;
    for (const llvm::Loop* loop = dominator.loop; loop != nullptr && !loop->contains(node.block);
         loop = loop->getParentLoop()) {
      left = loop;
    }
    node.is_nested = left == nullptr && node.ways_in == 1;
    (left == nullptr ? dominator.children : node_of(left->getHeader()).after_loop).push_back(number);
  }

  void perform(const Task& task) {
    switch (task.kind) {
      case Task::Kind::Enter: return enter(task.node);
      case Task::Kind::Body: return lay_out_body(nodes_[task.node]);
      case Task::Kind::Arrive: return arrive(task);
      case Task::Kind::Else: return steps_.push_back({.kind = Step::Kind::Else});
      case Task::Kind::EndIf: --nesting_; return steps_.push_back({.kind = Step::Kind::EndIf});
      case Task::Kind::EndLoop: return end_loop(nodes_[task.node]);
    }
  }

  void open_if(const Step& step) {
    ++nesting_;
    steps_.push_back(step);
    tasks_.push_back({Task::Kind::EndIf});
  }

  void plan_arrivals(const std::vector<unsigned>& numbers) {
    const Travellers& earlier = travellers_.back();
    for (const unsigned number : llvm::reverse(numbers)) {
      if (nodes_[number].is_nested) continue;
      tasks_.push_back({Task::Kind::Arrive, number, earlier.count, earlier.unlabelled.size()});
    }
  }

  void arrive(const Task& task) {
    Node& node = nodes_[task.node];
    Travellers& travellers = travellers_.back();
    node.label = steps_.size();
    if (travellers.count - task.earlier_count != node.ways_in) {
      for (Edge* edge : llvm::drop_begin(travellers.unlabelled, task.earlier_unlabelled)) edge->needs_label = true;
      open_if({.kind = Step::Kind::Guard, .label = node.label});
    }
    travellers.count -= node.ways_in;
    travellers.unlabelled.resize(task.earlier_unlabelled);
    enter(task.node);
  }

  void enter(unsigned number) {
    if (nodes_[number].is_header()) {
      plan_arrivals(nodes_[number].after_loop);
      tasks_.push_back({Task::Kind::EndLoop, number});
      steps_.push_back({.kind = Step::Kind::Loop});
      travellers_.emplace_back();
    }
    tasks_.push_back({Task::Kind::Body, number});
  }

  void end_loop(Node& header) {
    header.end_label = steps_.size();
    steps_.push_back({.kind = Step::Kind::EndLoop});
    travellers_.pop_back();
    if (header.is_left_from_within) {
      steps_.push_back({.kind = Step::Kind::Leave, .block = header.loop->getParentLoop()->getHeader()});
    }
  }

  // Makes every descendant in the same loop a child that is reached by its label.
  void stop_nesting(Node& node) {
    for (std::size_t index = 0; index < node.children.size(); ++index) {
      Node& child = nodes_[node.children[index]];
      child.is_nested = false;
      llvm::append_range(node.children, std::exchange(child.is_header() ? child.after_loop : child.children, {}));
    }
    std::ranges::sort(node.children);
  }

  void lay_out_body(Node& node) {
    if (nesting_ >= kMaxNesting) stop_nesting(node);
    plan_arrivals(node.children);
    steps_.push_back({.kind = Step::Kind::Code, .block = node.block});

    llvm::SmallVector<unsigned, 2> nested;  // indices of edges
    bool breaks = false;
    for (unsigned index = 0; index < node.edges.size(); ++index) {
      Edge& edge = node.edges[index];
      if (edge.target != kReturn && !edge.is_backward && nodes_[edge.target].is_nested) {
        nested.push_back(index);
        continue;
      }
      ++travellers_[edge.level].count;
      travellers_[edge.level].unlabelled.push_back(&edge);
      if (edge.level == node.depth()) continue;
      // The other edge stays in the loop, since each of its blocks can reach its header.
      breaks = true;
      edge.needs_label = node_of(node.loop->getHeader()).is_left_from_within;
      steps_.push_back({.kind = Step::Kind::Break, .block = node.block, .successor = index});
    }
    if (nested.empty()) return;
    if (node.edges.size() == 2 && !breaks) {
      open_if({.kind = Step::Kind::If, .block = node.block, .successor = nested.front()});
    }
    if (nested.size() == 2) {
      tasks_.push_back({Task::Kind::Enter, node.edges[1].target});
      tasks_.push_back({Task::Kind::Else});
    }
    tasks_.push_back({Task::Kind::Enter, node.edges[nested.front()].target});
  }

  [[nodiscard]] std::array<std::optional<Label>, 2> labels_from(const Node& node) const {
    std::array<std::optional<Label>, 2> labels{};
    for (unsigned index = 0; index < node.edges.size(); ++index) {
      const Edge& edge = node.edges[index];
      if (!edge.needs_label) continue;
      if (edge.target == kReturn) {
        labels[index] = kReturn;
      } else {
        labels[index] = edge.is_backward ? nodes_[edge.target].end_label : nodes_[edge.target].label;
      }
    }
    return labels;
  }

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> numbers_;
  std::vector<Node> nodes_;
  std::vector<Task> tasks_;
  std::vector<Travellers> travellers_{Travellers{}};  // by level
  unsigned nesting_ = 0;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> structure(llvm::Function& function) { return Structurer(function).run(); }

}  // namespace teracl::r600::machine
