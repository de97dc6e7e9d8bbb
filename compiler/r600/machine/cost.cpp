#include "compiler/r600/machine/cost.h"

#include <cmath>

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
  const std::vector<unsigned> depths = loop_depths(shader);
  WaveCost cost;
  for (unsigned index = 0; index < shader.blocks.size(); ++index) {
    const Block& block = shader.blocks[index];
    const double runs = std::pow(kRounds, depths[index]) * (block.is_rare ? kRareShare : 1);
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
