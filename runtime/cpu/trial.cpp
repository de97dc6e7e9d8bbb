#include "runtime/cpu/trial.h"

#include <algorithm>
#include <bit>

namespace teracl::runtime::cpu {
namespace {

constexpr std::chrono::microseconds kTurnTime{20};
constexpr std::chrono::microseconds kTimeToForecast{200};
constexpr std::uint64_t kTurnsForAnyLead = 24;
constexpr std::uint64_t kTurnsForClearLead = 8;
constexpr std::uint64_t kGroupsPerFairTurn = 8;
constexpr double kClearLead = 1.5;
// A turn in which the thread lost its core says nothing, and would outweigh many others.
constexpr double kMostSlowdown = 16;

}  // namespace

Trial::Trial(bool has_rival, std::chrono::nanoseconds wait)
    : stage_(has_rival ? Stage::Waiting : Stage::FirstWon), wait_(wait) {}

Trial::Turn Trial::next_turn(std::uint64_t groups) {
  std::unique_lock lock(mutex_);
  // The launch cannot end before the rival is compiled, and its groups are needed to compare the two.
  has_compiled_.wait(lock, [&] { return stage_ != Stage::Compiling; });
  // This order has no period that the work, or a launch that is repeated, could share.
  const bool is_rivals = stage_ == Stage::RivalWon || (stage_ == Stage::Comparing && std::popcount(++turns_) % 2 == 1);
  return {is_rivals, std::min(groups, groups_per_turn_)};
}

bool Trial::is_decided() const {
  const auto& [first, rival] = scores_;
  const std::uint64_t turns = std::min(first.turns, rival.turns);
  if (turns < kTurnsForClearLead) return false;
  const auto [quicker, slower] = std::minmax({first.time_per_group(), rival.time_per_group()});
  return turns >= kTurnsForAnyLead || slower >= kClearLead * quicker;
}

Trial::Duty Trial::record(const Turn& turn, std::chrono::nanoseconds time, std::uint64_t launch_groups) {
  const std::scoped_lock lock(mutex_);
  if (is_over()) return Duty::None;
  Score& score = scores_.at(turn.is_rivals ? 1 : 0);
  if (stage_ == Stage::Comparing && score.turns != 0) {
    const double longest = kMostSlowdown * score.time_per_group() * static_cast<double>(turn.groups);
    time = std::min(time, std::chrono::nanoseconds(static_cast<std::int64_t>(longest)));
  }
  score = {score.turns + 1, score.groups + turn.groups, score.time + time};

  if (stage_ == Stage::Comparing) {
    if (!is_decided()) return Duty::None;
    const auto& [first, rival] = scores_;
    stage_ = rival.time_per_group() < first.time_per_group() ? Stage::RivalWon : Stage::FirstWon;
    return Duty::RememberWinner;
  }
  if (turn.groups == groups_per_turn_ && time < kTurnTime) groups_per_turn_ *= 2;
  // A group fetches ahead for the next, which would flatter the other way were turns of one group.
  groups_per_turn_ = std::max(groups_per_turn_, std::min(kGroupsPerFairTurn, launch_groups / (4 * kTurnsForClearLead)));
  const bool launch_is_long =
      score.time >= kTimeToForecast &&
      score.time_per_group() * static_cast<double>(launch_groups) >= static_cast<double>(wait_.count());
  if (stage_ != Stage::Waiting || (score.time < wait_ && !launch_is_long)) return Duty::None;
  stage_ = Stage::Compiling;
  return Duty::CompileRival;
}

void Trial::compiled(bool succeeded) {
  const std::scoped_lock lock(mutex_);
  scores_ = {};
  stage_ = succeeded ? Stage::Comparing : Stage::FirstWon;
  has_compiled_.notify_all();
}

}  // namespace teracl::runtime::cpu
