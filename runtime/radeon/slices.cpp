#include "runtime/radeon/slices.h"

#include <algorithm>

#include "compiler/r600/isa/encoding.h"
#include "runtime/radeon/dispatch.h"

namespace teracl::runtime::radeon {
namespace {

constexpr double kMaxGrowth = 64;
constexpr std::uint64_t kTrustedRounds = 16;

}  // namespace

Slice Slicer::peek(std::uint64_t most, std::uint64_t stretched) const {
  Slice slice{next_, {1, 1, 1}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t rest = groups_.at(axis) - next_.at(axis);
    slice.count.at(axis) = std::min({rest, rest <= stretched ? rest : most, kMaxGroupsPerAxis});
    if (slice.count.at(axis) != groups_.at(axis)) break;
    most = std::max<std::uint64_t>(most / groups_.at(axis), 1);
    stretched /= groups_.at(axis);
  }
  return slice;
}

void Slicer::advance(const Slice& slice) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    next_.at(axis) += slice.count.at(axis);
    if (axis == 2 || next_.at(axis) != groups_.at(axis)) return;
    next_.at(axis) = 0;
  }
}

Pace pace_of(const r600::CompiledKernel& kernel, const drm::CardInfo& card) {
  constexpr double kAluGroupClocks = 8;  // On its own SIMD, with no other wave to overlap.
  constexpr double kAccessClocks = 512;  // Of the whole card, if each lane reaches a line of its own.
  const r600::Statistics& counts = kernel.statistics;
  Pace pace{.round = std::uint64_t{card.simds} * counts.overlapping_waves};
  const r600::Program program = r600::decode(kernel.code, card.chip->family);
  if (std::ranges::count(program.cf, r600::CfOp::LoopEnd, &r600::CfInstruction::op) != 0) return pace;
  const double clocks =
      (kAluGroupClocks * counts.alu_groups / card.simds) + (kAccessClocks * (counts.fetches + counts.stores + 1));
  pace.assured = static_cast<std::uint64_t>(Pacer::kTarget.count() * card.chip->clock_mhz * 1e6 / clocks);
  return pace;
}

void Pacer::begin_launch(std::size_t hash_of_arguments) {
  const std::scoped_lock lock(mutex_);
  if (hash_of_arguments != arguments_)
    budget_ = std::min(budget_, std::max(kTrustedRounds * pace_.round, pace_.assured));
  arguments_ = hash_of_arguments;
}

std::uint64_t Pacer::budget() {
  const std::scoped_lock lock(mutex_);
  return budget_;
}

void Pacer::record(std::uint64_t waves, std::chrono::duration<double> time) {
  const auto affordable = static_cast<std::uint64_t>(static_cast<double>(waves) * std::min(kTarget / time, kMaxGrowth));
  const std::scoped_lock lock(mutex_);
  // A short submission that was not full says nothing against the budget.
  budget_ = std::max(time > kTarget ? pace_.round : budget_, affordable);
}

}  // namespace teracl::runtime::radeon
