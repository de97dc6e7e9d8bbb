#include "runtime/cpu/trial.h"

#include <algorithm>
#include <bit>

namespace teracl::runtime::cpu {
namespace {

constexpr std::chrono::nanoseconds kShortestWait = std::chrono::milliseconds(2);
constexpr std::chrono::microseconds kTurnTime{20};
constexpr std::uint64_t kLeastTurns = 24;
// A turn in which the thread lost its core says nothing, and would outweigh many others.
constexpr double kMostSlowdown = 16;

}  // namespace

// Code for one item at a time compiles in a fraction of the time that code for lanes does.
Trial::Trial(bool has_rival, std::chrono::nanoseconds compile_time)
    : stage_(has_rival ? Stage::Waiting : Stage::FirstWon), wait_(std::max(kShortestWait, compile_time / 4)) {}

Trial::Turn Trial::next_turn(std::uint64_t groups) {
  const std::scoped_lock lock(mutex_);
  // This order has no period that the work, or a launch that is repeated, could share.
  const bool is_rivals = stage_ == Stage::RivalWon || (stage_ == Stage::Comparing && std::popcount(++turns_) % 2 == 1);
  return {is_rivals, std::min(groups, groups_per_turn_)};
}

bool Trial::record(const Turn& turn, std::chrono::nanoseconds time) {
  const std::scoped_lock lock(mutex_);
  if (is_over()) return false;
  Score& score = scores_.at(turn.is_rivals ? 1 : 0);
  if (stage_ == Stage::Comparing && score.turns != 0) {
    const double longest = kMostSlowdown * score.time_per_group() * static_cast<double>(turn.groups);
    time = std::min(time, std::chrono::nanoseconds(static_cast<std::int64_t>(longest)));
  }
  score = {score.turns + 1, score.groups + turn.groups, score.time + time};

  if (stage_ == Stage::Comparing) {
    const auto& [first, rival] = scores_;
    if (std::min(first.turns, rival.turns) < kLeastTurns) return false;
    stage_ = rival.time_per_group() < first.time_per_group() ? Stage::RivalWon : Stage::FirstWon;
    return false;
  }
  if (turn.groups == groups_per_turn_ && time < kTurnTime) groups_per_turn_ *= 2;
  if (stage_ != Stage::Waiting || score.time < wait_) return false;
  stage_ = Stage::Compiling;
  return true;
}

void Trial::compiled(bool succeeded) {
  const std::scoped_lock lock(mutex_);
  scores_ = {};
  stage_ = succeeded ? Stage::Comparing : Stage::FirstWon;
}

}  // namespace teracl::runtime::cpu
