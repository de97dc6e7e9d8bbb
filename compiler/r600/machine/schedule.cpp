// A list scheduler that works down each block. It fills a group from the instructions with the longest chains behind
// them, gathers loads until all addresses of a round are known, and holds stores back until a clause ends anyway.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/error.h"
#include "compiler/r600/isa/rules.h"
#include "compiler/r600/machine/dependences.h"
#include "compiler/r600/machine/group.h"
#include "compiler/r600/machine/liveness.h"
#include "compiler/r600/machine/passes.h"

namespace teracl::r600::machine {
namespace {

// How far past the first unscheduled instruction the scheduler looks, and how many it tries in vain for one group.
// Both keep its time linear.
constexpr unsigned kWindow = 768;
constexpr unsigned kMaxRefusals = 32;

// Instructions this near to the first unscheduled one have a reserve of registers that those further on cannot take.
constexpr unsigned kNearby = 24;
constexpr int kNearbyReserve = 12;

// Stores free registers, but the clause that they end costs about as much as five groups.
constexpr unsigned kMaxStarvedGroups = 12;

constexpr unsigned kMaxGroupSlots = kTransSlot + 1 + (kMaxGroupLiterals / 2);

class BlockScheduler {
 public:
  BlockScheduler(Shader& shader, Block& block, const LiveSets& live, Family family, const ScheduleOptions& options)
      : shader_(shader),
        instructions_(block.instructions),
        family_(family),
        options_(options),
        graph_(block, live),
        states_(instructions_.size()),
        live_(static_cast<int>(live.in.size())) {
    for (const Variable variable : live.in) ++live_in_channel_[shader.variables[variable].channel()];
    for (unsigned node = 0; node < states_.size(); ++node) states_[node].waiting = graph_.nodes[node].predecessors;
    live_in_channel_[kFrameChannel] += static_cast<int>(shader.frame_registers);
    // What follows at once stays in its clause, and a read of local memory may have two pops.
    if (std::ranges::any_of(instructions_, &Instruction::follows_at_once)) clause_reserve_ += 2 * kMaxGroupSlots;
    profile_original_order();
    advance();
  }

  void run() {
    while (order_.size() < instructions_.size()) {
      if (due_.empty()) {
        if (is_time_to_load() && issue_loads()) {
          issue_stores();
          continue;
        }
        const bool is_full = clause_.slots + clause_reserve_ > kMaxAluClauseSlots;
        const bool is_starved = starved_groups_ >= (options_.lacks_registers ? 1 : kMaxStarvedGroups);
        if ((is_full || is_starved) && issue_stores()) continue;
        if (is_full) clause_ = {};
      }
      if (issue_group() || issue_stores() || issue_loads()) continue;
      if (clause_.slots == 0) throw compiler::CompileError("internal error: an instruction fits no ALU group");
      clause_ = {};
    }
    std::vector<Instruction> ordered;
    ordered.reserve(order_.size());
    for (const unsigned node : order_) {
      if (!states_[node].is_absorbed) ordered.push_back(std::move(instructions_[node]));
    }
    instructions_ = std::move(ordered);
  }

 private:
  struct State {
    unsigned waiting = 0;   // for this many predecessors
    unsigned earliest = 0;  // the time from which it may issue
    bool is_issued = false;
    bool is_absorbed = false;  // by another read of local memory
  };

  // Register pressure.

  [[nodiscard]] bool is_last_read(unsigned value) const {
    return unread_[value] == 1 && !graph_.values[value].is_live_out;
  }
  [[nodiscard]] bool is_needed(unsigned value) const {
    return !graph_.values[value].readers.empty() || graph_.values[value].is_live_out;
  }

  // How many more variables are live once the node has issued.
  [[nodiscard]] int growth(unsigned node) const {
    return std::ranges::count_if(graph_.nodes[node].writes, [&](unsigned value) { return is_needed(value); }) -
           std::ranges::count_if(graph_.nodes[node].reads, [&](unsigned value) { return is_last_read(value); });
  }

  void profile_original_order() {
    for (const auto& value : graph_.values) unread_.push_back(value.readers.size());
    const std::vector<unsigned> all_unread = unread_;
    original_pressure_.push_back(live_);
    for (unsigned node = 0; node < states_.size(); ++node) {
      original_pressure_.push_back(original_pressure_.back() + growth(node));
      for (const unsigned value : graph_.nodes[node].reads) --unread_[value];
    }
    unread_ = all_unread;
  }

  // Whether the rest could still follow in its original order within the limit, after the node has moved up, and
  // with it `others` more variables.
  [[nodiscard]] bool can_afford(unsigned node, int others = 0) const {
    if (node == frontier_) return true;
    if (!options_.reorder) return false;
    const int extra = growth(node) + (info(instructions_[node].op()).has(kFillsQueueA) ? 1 : 0);
    if (extra <= 0) return true;
    const bool is_nearby = node - frontier_ <= kNearby;
    const int limit = static_cast<int>(options_.pressure_limit) - (is_nearby ? 0 : kNearbyReserve);
    if (live_ - original_pressure_[frontier_] + others + extra + peak_until_[node - frontier_] > limit) return false;
    const Variable result = instructions_[node].results[0];
    if (is_nearby || result == kNoVariable || !shader_.variables[result].is_pinned()) return true;
    return live_in_channel_[shader_.variables[result].channel()] <= limit / static_cast<int>(kChannels);
  }

  // Readiness.

  void make_ready(unsigned node) {
    const Instruction& instruction = instructions_[node];
    if (instruction.follows_at_once() || instruction.is_predicate()) return;
    if (instruction.is<Alu>()) {
      const auto rank = [&](unsigned other) { return std::pair(~graph_.nodes[other].height, other); };
      ready_alu_.insert(std::ranges::upper_bound(ready_alu_, rank(node), {}, rank), node);
    } else {
      std::vector<unsigned>& ready = instruction.is<Load>() ? ready_loads_ : ready_stores_;
      ready.insert(std::ranges::upper_bound(ready, node), node);
    }
  }

  // Moves the frontier, and the window with it.
  void advance() {
    const unsigned old_frontier = frontier_;
    while (frontier_ < states_.size() && states_[frontier_].is_issued) ++frontier_;
    if (frontier_ == old_frontier && !peak_until_.empty()) return;
    for (; admitted_ < std::min<std::size_t>(states_.size(), frontier_ + kWindow); ++admitted_) {
      if (states_[admitted_].waiting == 0) make_ready(admitted_);
    }
    peak_until_.clear();
    int peak = 0;
    for (unsigned node = frontier_; node < admitted_; ++node) {
      peak_until_.push_back(peak = std::max(peak, original_pressure_[node]));
    }
  }

  void issue(unsigned node, bool joins_group, bool joins_clause) {
    instructions_[node].joins_group = joins_group;
    instructions_[node].joins_clause = joins_clause;
    order_.push_back(node);
    states_[node].is_issued = true;
    live_ += growth(node);
    for (const unsigned value : graph_.nodes[node].reads) {
      if (is_last_read(value)) --live_in_channel_[shader_.variables[graph_.values[value].variable].channel()];
      --unread_[value];
    }
    for (const auto& edge : graph_.nodes[node].successors) {
      State& successor = states_[edge.to];
      successor.earliest = std::max(successor.earliest, edge.may_share_group ? now_ : now_ + 1);
      if (--successor.waiting == 0 && edge.to < admitted_) make_ready(edge.to);
    }
    advance();
  }

  // Once the channels of its results are settled.
  void count_results(unsigned node) {
    for (const unsigned value : graph_.nodes[node].writes) {
      if (is_needed(value)) ++live_in_channel_[shader_.variables[graph_.values[value].variable].channel()];
    }
  }

  // Registers are needed by the fullest channel.
  [[nodiscard]] GroupBuilder::ChannelCosts channel_costs() const {
    GroupBuilder::ChannelCosts costs{};
    for (unsigned channel = 0; channel < kChannels; ++channel) costs[channel] = live_in_channel_[channel];
    return costs;
  }

  // ALU groups.

  // Two reads of local memory as one take three groups with their pops, and not four. Returns the second.
  std::optional<unsigned> try_pairing(GroupBuilder& group, unsigned node) {
    Instruction& read = instructions_[node];
    if (read.op() != AluOp::LdsReadRet || !options_.pair_local_reads) return std::nullopt;
    const auto partner = std::ranges::find_if(ready_alu_, [&](unsigned other) {
      return other != node && instructions_[other].op() == AluOp::LdsReadRet && states_[other].earliest <= now_ &&
             can_afford(other);
    });
    if (partner == ready_alu_.end()) return std::nullopt;
    std::get<Alu>(read.action).op = AluOp::LdsRead2Ret;
    read.sources.push_back(instructions_[*partner].sources[0]);
    if (group.try_add(read, false)) return *partner;
    std::get<Alu>(read.action).op = AluOp::LdsReadRet;
    read.sources.pop_back();
    return std::nullopt;
  }

  bool try_issue(GroupBuilder& group, unsigned node, bool any_in_trans) {
    const bool joins_group = !group.empty();
    const std::optional<unsigned> partner = try_pairing(group, node);
    if (!partner && !group.try_add(instructions_[node], any_in_trans)) return false;
    std::erase(ready_alu_, node);
    issue(node, joins_group, joins_group || clause_.slots != 0);
    if (node + 1 < instructions_.size() && instructions_[node + 1].follows_at_once()) due_.push_back(node + 1);
    if (!partner) return true;
    std::erase(ready_alu_, *partner);
    states_[*partner].is_absorbed = true;
    instructions_[node].unit_clocks += instructions_[*partner].unit_clocks;
    issue(*partner, true, true);
    instructions_[*partner + 1].sources[0] = Operand::special(Special::PopQueueB);
    due_.push_back(*partner + 1);
    return true;
  }

  template <typename Filter>
  void fill(GroupBuilder& group, bool any_in_trans, Filter wanted) {
    unsigned refusals = 0;
    for (unsigned place = 0; place < ready_alu_.size() && !group.full() && refusals < kMaxRefusals; ++place) {
      const unsigned node = ready_alu_[place];
      const Instruction& instruction = instructions_[node];
      if (states_[node].earliest > now_ || !wanted(instruction) || !group.has_room_for(instruction, any_in_trans)) {
        continue;
      }
      if (!can_afford(node)) {
        starved_ = true;
      } else if (try_issue(group, node, any_in_trans)) {
        place = options_.reorder ? place - 1 : -1;
      } else {
        ++refusals;
      }
    }
  }

  bool issue_group() {
    GroupBuilder group(shader_, family_, clause_);
    const std::size_t first = order_.size();
    if (!due_.empty()) {
      if (!try_issue(group, due_.front(), false))
        throw compiler::CompileError("internal error: the second half of an access fits no ALU group");
      due_.erase(due_.begin());
    }
    // A group has room for only one LDS operation, so those go first.
    if (uses_lds_) {
      fill(group, false, [](const Instruction& other) { return info(other.op()).encoding == AluEncoding::Lds; });
    }
    fill(group, false, [](const Instruction&) { return true; });
    if (family_ == Family::Evergreen) fill(group, true, [](const Instruction&) { return true; });
    if (order_.size() + 1 == instructions_.size() && instructions_[frontier_].is_predicate() &&
        states_[frontier_].earliest <= now_) {
      try_issue(group, frontier_, true);
    }
    if (!group.full() && (starved_ || admitted_ < states_.size()) && !ready_stores_.empty()) ++starved_groups_;
    starved_ = false;
    if (group.empty()) return false;

    const std::vector<GroupBuilder::ChannelCosts> costs(order_.size() - first, channel_costs());
    group.close(costs, options_.forward);
    for (std::size_t place = first; place < order_.size(); ++place) count_results(order_[place]);
    ++now_;
    return true;
  }

  // Loads and stores.

  // While registers or the window keep some loads back, any ALU work may release them, so it goes first. Each clause
  // waits for memory, so a short one is not worth fuller groups.
  [[nodiscard]] bool is_time_to_load() const {
    unsigned count = 0;
    unsigned round = DependenceGraph::kNoFetch;
    int loaded = 0;
    for (const unsigned node : ready_loads_) {
      if (!can_afford(node, loaded)) continue;
      loaded += growth(node);
      // Loads from further on would take the registers of one that only lacks its address.
      if (++count == kMaxClauseFetches) {
        return std::ranges::none_of(ready_alu_, [&](unsigned other) {
          return other < node && graph_.nodes[other].fetch_round <= round && can_afford(other);
        });
      }
      round = std::min(round, graph_.nodes[node].fetch_round);
    }
    if (count == 0) return false;
    bool are_held_back = count < ready_loads_.size() || admitted_ < states_.size();
    unsigned other_work = 0;
    for (const unsigned node : ready_alu_) {
      const bool makes_address = graph_.nodes[node].fetch_round <= round;
      if (!can_afford(node)) {
        are_held_back |= makes_address;
      } else if (makes_address) {
        return false;
      } else {
        ++other_work;
      }
    }
    return !are_held_back || other_work < (count < kMaxClauseFetches / 2 ? 1 : kChannels);
  }

  bool issue_loads() {
    unsigned count = 0;
    for (const unsigned node : std::vector(ready_loads_)) {
      if (count == kMaxClauseFetches || !can_afford(node)) continue;
      std::erase(ready_loads_, node);
      issue(node, false, count++ != 0);
      const GroupBuilder::ChannelCosts costs = channel_costs();
      instructions_[node].for_each_result([&](Variable result) {
        ChannelMask& channels = shader_.variables[result].channels;
        channels = 1U << std::ranges::min({0U, 1U, 2U, 3U}, {}, [&](unsigned channel) {
                     return std::pair((channels & (1U << channel)) == 0, costs[channel]);
                   });
      });
      count_results(node);
    }
    if (count == 0) return false;
    gather_by_address(std::span(order_).last(count));
    clause_ = {};
    ++now_;
    return true;
  }

  // Loads from one address register share cache lines, which others between them could evict. The clause is in
  // ascending order, so the load that opens it stays first.
  void gather_by_address(std::span<unsigned> clause) {
    const std::vector<unsigned> before(clause.begin(), clause.end());
    const auto address = [&](unsigned node) -> const auto& { return instructions_[node].sources; };
    std::ranges::sort(
        clause, {}, [&](unsigned node) { return std::pair(*std::ranges::find(before, address(node), address), node); });
  }

  // Also exports and waits.
  bool issue_stores() {
    if (ready_stores_.empty()) return false;
    starved_groups_ = 0;
    while (!ready_stores_.empty()) {
      const unsigned node = ready_stores_.front();
      ready_stores_.erase(ready_stores_.begin());
      issue(node, false, false);
      ++now_;
    }
    clause_ = {};
    return true;
  }

  Shader& shader_;
  std::vector<Instruction>& instructions_;
  Family family_;
  const ScheduleOptions& options_;
  DependenceGraph graph_;
  std::vector<State> states_;
  bool uses_lds_ = std::ranges::any_of(
      instructions_, [](const Instruction& other) { return info(other.op()).encoding == AluEncoding::Lds; });

  std::vector<unsigned> order_;
  unsigned now_ = 0;
  unsigned frontier_ = 0;  // the first node that has not issued
  unsigned admitted_ = 0;  // the end of the window
  std::vector<unsigned> ready_alu_;
  std::vector<unsigned> ready_loads_;
  std::vector<unsigned> ready_stores_;
  std::vector<unsigned> due_;    // in the next groups, one in each
  bool starved_ = false;         // registers kept an instruction out of this group
  unsigned starved_groups_ = 0;  // that had slots to spare, which the stores that are held back may be to blame for
  ClauseState clause_;
  unsigned clause_reserve_ = kMaxGroupSlots;

  int live_;
  std::array<int, kChannels> live_in_channel_{};
  std::vector<unsigned> unread_;        // for each value, its readers that have not issued
  std::vector<int> original_pressure_;  // before each node
  std::vector<int> peak_until_;         // its maximum from the frontier to each node of the window
};

// A result that is only ever read from PV or PS needs no register.
void drop_unread_results(Shader& shader) {
  std::vector<bool> is_read(shader.variables.size());
  for (const Block& block : shader.blocks) {
    for (const Instruction& instruction : block.instructions) {
      instruction.for_each_read([&](Variable source) { is_read[source] = true; });
    }
  }
  for (Block& block : shader.blocks) {
    for (Instruction& instruction : block.instructions) {
      // In slot t the result's channel still decides whether the group needs a filler.
      if (!instruction.is<Alu>() || info(instruction.op()).encoding != AluEncoding::Op2) continue;
      if (instruction.slot == kTransSlot) continue;
      for (Variable& result : instruction.results) {
        if (result != kNoVariable && !is_read[result]) result = kNoVariable;
      }
    }
  }
}

}  // namespace

void schedule(Shader& shader, Family family, const ScheduleOptions& options) {
  const std::vector<LiveSets> live = live_sets(shader);
  for (unsigned block = 0; block < shader.blocks.size(); ++block) {
    BlockScheduler(shader, shader.blocks[block], live[block], family, options).run();
  }
  drop_unread_results(shader);
}

}  // namespace teracl::r600::machine
