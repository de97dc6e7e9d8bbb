#include "compiler/r600/machine/cost.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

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
constexpr double kLookupLatency = 120;

constexpr double kLocalIssue = 4;
constexpr double kRandomConflicts = 2.5;  // about the most of 16 random addresses that share one of 32 banks
constexpr double kBytesPerClock = 8;      // one SIMD's share of memory
constexpr double kSlowPathFactor = 96.0 / 18;
constexpr double kBurstDwords = 8;
constexpr double kWaveDwordBytes = 256;

// How a value differs from one thread to the next along x.
struct Spread {
  double stride = 0;
  bool is_data = false;  // it comes from memory, so as an address it may be anywhere
};
constexpr double kIrregular = std::numeric_limits<double>::quiet_NaN();

double linear_stride(const Instruction& instruction, std::span<const Spread> sources) {
  const auto constant = [&](unsigned index) {
    const Operand& source = instruction.sources[index];
    return source.kind == Operand::Kind::Immediate ? static_cast<std::int32_t>(source.value) : kIrregular;
  };
  const auto product = [&] {
    if (sources[0].stride == 0 && sources[1].stride == 0) return 0.0;
    return sources[1].stride == 0 ? sources[0].stride * constant(1) : sources[1].stride * constant(0);
  };
  switch (instruction.op()) {
    case AluOp::Mov: return sources[0].stride;
    case AluOp::MinUint:  // A limit or a mask mostly changes nothing.
    case AluOp::MinInt:
    case AluOp::MaxInt:
    case AluOp::AndInt:
    case AluOp::AddInt: return sources[0].stride + sources[1].stride;
    case AluOp::SubInt: return sources[0].stride - sources[1].stride;
    case AluOp::LshlInt: return sources[0].stride * std::exp2(constant(1));
    case AluOp::LshrInt: return sources[0].stride / std::exp2(constant(1));
    case AluOp::MulloInt: return product();
    case AluOp::MuladdInt24:
    case AluOp::MuladdUint24: return product() + sources[2].stride;
    default: return kIrregular;
  }
}

double wasted_clocks(const Instruction& store, double stride) {
  const RatAccess& access = std::get<Store>(store.action).access;
  const bool is_plain = access.op == RatOp::StoreDword || access.op == RatOp::StoreRaw;
  const double useful = is_plain ? std::popcount(access.component_mask) : 0;
  const double written = std::isnan(stride) ? kBurstDwords : std::min(std::abs(stride), kBurstDwords);
  return std::max((written * (is_plain ? 1 : kSlowPathFactor)) - useful, 0.0) * kWaveDwordBytes / kBytesPerClock;
}

// Sixteen threads share 32 banks.
double bank_conflicts(Spread address) {
  const double stride = address.stride;
  if (address.is_data && std::isnan(stride)) return kRandomConflicts;
  constexpr double kBankBytes = 128;
  if (!std::isfinite(stride) || std::abs(stride) < 1) return 1;
  const auto bytes = static_cast<unsigned>(std::fmod(std::abs(stride), kBankBytes));
  return std::max(std::gcd(bytes, 128U) / 8, 1U);
}

bool is_lookup(const Instruction& load) { return std::get<Load>(load.action).is_lookup; }

double clause_latency(const Instruction& first) {
  if (!first.is<Load>()) return kControlLatency;
  return kControlLatency + (is_lookup(first) ? kLookupLatency : kFetchLatency);
}

double unit_clocks(const Instruction& instruction, std::span<const Spread> sources) {
  if (instruction.is<Load>()) return sources[0].is_data && !is_lookup(instruction) ? kGatherIssue : kFetchIssue;
  if (instruction.is<Store>()) return wasted_clocks(instruction, sources[Store::kIndexSource].stride);
  const bool is_local = info(instruction.op()).encoding == AluEncoding::Lds;
  return is_local ? kLocalIssue * bank_conflicts(sources[0]) : 0;
}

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

void weigh_accesses(Shader& shader) {
  std::vector<Spread> spreads;
  spreads.reserve(shader.variables.size());
  for (const VariableInfo& variable : shader.variables) {
    spreads.push_back({.stride = variable.is_input && variable.gpr == 0 && variable.channel() == 0 ? 1.0 : 0.0});
  }
  // The second round sees what loops carry.
  for (unsigned round = 0; round < 2; ++round) {
    for (Block& block : shader.blocks) {
      for (Instruction& instruction : block.instructions) {
        std::array<Spread, Store::kIndexSource + 1> sources{};
        Spread result{.is_data = instruction.is<Load>()};
        for (unsigned index = 0; index < instruction.sources.size(); ++index) {
          const Operand& source = instruction.sources[index];
          if (!source.is_variable()) continue;
          if (index < sources.size()) sources.at(index) = spreads[source.value];
          result.is_data |= spreads[source.value].is_data;
          if (spreads[source.value].stride != 0) result.stride = kIrregular;
        }
        if (result.stride != 0) result.stride = linear_stride(instruction, sources);
        instruction.for_each_result([&](Variable variable) {
          spreads[variable] = {result.stride, result.is_data || spreads[variable].is_data};
        });
        instruction.unit_clocks = static_cast<float>(unit_clocks(instruction, sources));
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
      if (!instruction.joins_clause) cost.alone += runs * clause_latency(instruction);
      if (!instruction.is<Load>())
        (instruction.is<Store>() ? cost.waste : cost.local) += runs * instruction.unit_clocks;
      if (instruction.is<Alu>() && !instruction.joins_group) {
        cost.alu += runs * kGroupIssue;
        cost.alone += runs * kGroupLatency;
      } else if (instruction.is<Load>()) {
        cost.fetch += runs * instruction.unit_clocks;
        cost.alone += runs * kFetchIssue;
      }
    }
  }
  return cost;
}

}  // namespace teracl::r600::machine

double teracl::r600::WaveCost::among(double waves) const {
  double cubes = 0;
  for (const double busy : {alu, fetch, local, waste, alone / waves}) cubes += busy * busy * busy;
  return std::cbrt(cubes);
}

void teracl::r600::WaveCost::add_branch() {
  alu += 2 * machine::kGroupIssue;
  alone += (2 * machine::kGroupLatency) + (3 * machine::kControlLatency);
}
