#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace teracl::runtime::cpu {

// Finds the quicker of two pieces of code that give the same results, by giving them neighbouring groups in turn. The
// second, the rival, is compiled only once the first has run for long enough to pay for that. Thread-safe.
class Trial {
 public:
  enum class Stage : std::uint8_t { Waiting, Compiling, Comparing, FirstWon, RivalWon };

  struct Turn {
    bool is_rivals = false;
    std::uint64_t groups = 0;
  };

  // What the caller of record() must see to. Each comes once only.
  enum class Duty : std::uint8_t { None, CompileRival, RememberWinner };

  // The rival is asked for once the first has run for `wait`, or is in a launch that will.
  Trial(bool has_rival, std::chrono::nanoseconds wait);

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] bool is_over() const { return stage() >= Stage::FirstWon; }

  // Who should run next, and how many of the groups that are left. It waits while the rival is being compiled.
  [[nodiscard]] Turn next_turn(std::uint64_t groups);
  [[nodiscard]] Duty record(const Turn& turn, std::chrono::nanoseconds time, std::uint64_t launch_groups);
  // The answer to Duty::CompileRival.
  void compiled(bool succeeded);

 private:
  struct Score {
    std::uint64_t turns = 0;
    std::uint64_t groups = 0;
    std::chrono::nanoseconds time{};

    [[nodiscard]] double time_per_group() const {
      return static_cast<double>(time.count()) / static_cast<double>(groups);
    }
  };

  [[nodiscard]] bool is_decided() const;

  std::atomic<Stage> stage_;
  std::chrono::nanoseconds wait_;
  std::mutex mutex_;
  std::condition_variable has_compiled_;
  std::uint64_t turns_ = 0;
  std::uint64_t groups_per_turn_ = 1;
  std::array<Score, 2> scores_;
};

}  // namespace teracl::runtime::cpu
