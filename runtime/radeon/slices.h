#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "compiler/kernel_info.h"

// A launch is cut between its groups, so that no dispatch exceeds the hardware's counts and no submission keeps the
// card, which also drives the display, for long.
namespace teracl::runtime::radeon {

struct Slice {
  compiler::Extent first;
  compiler::Extent count;
};

// Walks through a box of groups.
class Slicer {
 public:
  explicit Slicer(const compiler::Extent& groups) : groups_(groups) {}

  [[nodiscard]] bool done() const { return next_[2] == groups_[2]; }
  // The next box of at most `most` groups, which is at least 1.
  [[nodiscard]] Slice peek(std::uint64_t most) const;
  void advance(const Slice& slice);

 private:
  compiler::Extent groups_;
  compiler::Extent next_{0, 0, 0};
};

// Learns how many of one kernel's work-items a submission can hold. Thread-safe.
class Pacer {
 public:
  static constexpr std::chrono::duration<double> kTarget{0.1};  // A hundredth of the watchdog's patience.

  // `least` work-items run side by side, so fewer would take no less time.
  explicit Pacer(std::uint64_t least) : least_(least), budget_(least) {}

  // What a dispatch of `items` takes from the budget. Dispatches run one at a time, so each counts as at least `least`.
  [[nodiscard]] std::uint64_t cost_of(std::uint64_t items) const { return std::max(items, least_); }
  // Other arguments may mean far more work for each item, so what was learnt is then trusted only so far.
  void begin_launch(std::size_t hash_of_arguments);
  [[nodiscard]] std::uint64_t budget();
  // A submission that held `items` of them, and perhaps other work, took `time`.
  void record(std::uint64_t items, std::chrono::duration<double> time);

 private:
  std::mutex mutex_;
  const std::uint64_t least_;
  std::uint64_t budget_;
  std::size_t arguments_ = 0;
};

}  // namespace teracl::runtime::radeon
