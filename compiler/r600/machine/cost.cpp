#include "compiler/r600/machine/cost.h"

namespace teracl::r600::machine {
namespace {

constexpr double kRounds = 16;
constexpr double kRareShare = 1.0 / 16;

// In clocks, from docs/hardware.md. A fetch clause is taken to miss the first-level cache half of the time.
constexpr double kGroupIssue = 4;
constexpr double kGroupLatency = 8;
constexpr double kFetchIssue = 16;
constexpr double kGatherIssue = 96;  // each of its misses takes the second-level cache's time
constexpr double kControlLatency = 40;
constexpr double kFetchLatency = 285;

// How often the loops around each block repeat it.
std::vector<double> passes_through(const Shader& shader) {
  std::vector<double> rounds(shader.blocks.size(), kRounds);  // by the block before the loop
  std::vector<unsigned> open;
  for (unsigned index = 0; index < shader.blocks.size(); ++index) {
    const Block& block = shader.blocks[index];
    if (block.rounds != 0) rounds[open.back()] = block.rounds;
    if (block.exit == Exit::Loop) open.push_back(index);
    if (block.exit == Exit::EndLoop) open.pop_back();
  }
  std::vector<double> passes;
  std::vector<double> products{1};
  for (unsigned index = 0; index < shader.blocks.size(); ++index) {
    passes.push_back(products.back());
    if (shader.blocks[index].exit == Exit::Loop) products.push_back(products.back() * rounds[index]);
    if (shader.blocks[index].exit == Exit::EndLoop) products.pop_back();
  }
  return passes;
}

}  // namespace

void find_gathers(Shader& shader) {
  std::vector<bool> is_data(shader.variables.size());
  // The second round sees what loops carry.
  for (unsigned round = 0; round < 2; ++round) {
    for (Block& block : shader.blocks) {
      for (Instruction& instruction : block.instructions) {
        bool reads_data = false;
        instruction.for_each_read([&](Variable source) { reads_data |= is_data[source]; });
        if (auto* load = std::get_if<Load>(&instruction.action)) load->is_gather = reads_data;
        if (reads_data || instruction.is<Load>())
          instruction.for_each_result([&](Variable result) { is_data[result] = true; });
      }
    }
  }
}

WaveCost guess_cost(const Shader& shader) {
  const std::vector<double> passes = passes_through(shader);
  WaveCost cost;
  for (unsigned index = 0; index < shader.blocks.size(); ++index) {
    const Block& block = shader.blocks[index];
    const double runs = passes[index] * (block.is_rare ? kRareShare : 1);
    cost.alone += runs * kControlLatency;
    for (const Instruction& instruction : block.instructions) {
      if (!instruction.joins_clause) {
        cost.alone += runs * (kControlLatency + (instruction.is<Load>() ? kFetchLatency : 0));
      }
      if (instruction.is<Alu>() && !instruction.joins_group) {
        cost.alu += runs * kGroupIssue;
        cost.alone += runs * kGroupLatency;
      } else if (instruction.is<Load>()) {
        cost.fetch += runs * (std::get<Load>(instruction.action).is_gather ? kGatherIssue : kFetchIssue);
        cost.alone += runs * kFetchIssue;
      }
    }
  }
  return cost;
}

}  // namespace teracl::r600::machine

void teracl::r600::WaveCost::add_branch() {
  alu += 2 * machine::kGroupIssue;
  alone += (2 * machine::kGroupLatency) + (3 * machine::kControlLatency);
}
