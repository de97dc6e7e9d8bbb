#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "compiler/r600/backend.h"
#include "kmd_shim/drm/card.h"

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
  // The next box of at most `most` groups, which is at least 1. It has up to `stretched` where that completes a row,
  // a plane or the whole, and so spares a small dispatch for the rest.
  [[nodiscard]] Slice peek(std::uint64_t most, std::uint64_t stretched = 0) const;
  void advance(const Slice& slice);

 private:
  compiler::Extent groups_;
  compiler::Extent next_{0, 0, 0};
};

// What can be told of a kernel's speed from its code.
struct Pace {
  std::uint64_t round = 1;    // So many waves run side by side, and fewer would take hardly less time.
  std::uint64_t assured = 0;  // So many take about Pacer::kTarget at worst. None if the code has a loop.
};

[[nodiscard]] Pace pace_of(const r600::CompiledKernel& kernel, const drm::CardInfo& card);

// Learns how many waves of one kernel's code a submission can hold. Thread-safe.
class Pacer {
 public:
  static constexpr std::chrono::duration<double> kTarget{0.1};  // A hundredth of the watchdog's patience.

  explicit Pacer(const Pace& pace) : pace_(pace), budget_(std::max(pace.round, pace.assured)) {}

  [[nodiscard]] std::uint64_t round() const { return pace_.round; }
  // Other arguments may mean far more work for each wave, so what was learnt is then trusted only so far.
  void begin_launch(std::size_t hash_of_arguments);
  [[nodiscard]] std::uint64_t budget();
  // A submission that held `waves` of them, and perhaps other work, took `time`.
  void record(std::uint64_t waves, std::chrono::duration<double> time);

 private:
  std::mutex mutex_;
  const Pace pace_;
  std::uint64_t budget_;
  std::size_t arguments_ = 0;
};

}  // namespace teracl::runtime::radeon
