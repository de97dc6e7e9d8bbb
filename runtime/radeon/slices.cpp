#include "runtime/radeon/slices.h"

#include <algorithm>

#include "runtime/radeon/dispatch.h"

namespace teracl::runtime::radeon {
namespace {

constexpr double kMaxGrowth = 8;
constexpr std::uint64_t kTrustedRounds = 16;

}  // namespace

Slice Slicer::peek(std::uint64_t most) const {
  Slice slice{next_, {1, 1, 1}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    slice.count.at(axis) = std::min({groups_.at(axis) - next_.at(axis), most, kMaxGroupsPerAxis});
    if (slice.count.at(axis) != groups_.at(axis)) break;
    most /= groups_.at(axis);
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

void Pacer::begin_launch(std::size_t hash_of_arguments) {
  const std::scoped_lock lock(mutex_);
  if (hash_of_arguments != arguments_) budget_ = std::min(budget_, kTrustedRounds * least_);
  arguments_ = hash_of_arguments;
}

std::uint64_t Pacer::budget() {
  const std::scoped_lock lock(mutex_);
  return budget_;
}

void Pacer::record(std::uint64_t items, std::chrono::duration<double> time) {
  const auto affordable = static_cast<std::uint64_t>(static_cast<double>(items) * std::min(kTarget / time, kMaxGrowth));
  const std::scoped_lock lock(mutex_);
  // A short submission that was not full says nothing against the budget.
  budget_ = std::max(time > kTarget ? least_ : budget_, affordable);
}

}  // namespace teracl::runtime::radeon
