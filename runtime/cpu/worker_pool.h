#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace teracl::runtime::cpu {

// Spreads a range of numbers over the caller and a thread for each further core. Threads start when first needed,
// sleep when idle, and live as long as the process, as the pool must.
class WorkerPool {
 public:
  // `worker` is below cores(), and within one run no two threads have the same.
  using Work = std::function<void(std::uint64_t begin, std::uint64_t end, unsigned worker)>;

  // What one number of a kind of work took last time, which the pool learns.
  struct Cost {
    std::atomic<std::uint64_t> picoseconds = std::uint64_t{1} << 40;
    bool may_contend = false;  // Threads may fight over cache lines, so that one alone is quicker.
  };

  explicit WorkerPool(unsigned cores) : shares_(cores) {}

  [[nodiscard]] unsigned cores() const { return shares_.size(); }

  // Calls `work` on parts that together are 0 to `count`, each once, and rethrows what it throws. Any thread may call
  // this. Work that should take less than handing it over stays on the caller, unless it proves longer.
  void run(std::uint64_t count, Cost& cost, const Work& work);

 private:
  // Each thread works through its own share, so that it meets the same data in successive runs, and then helps others.
  struct alignas(64) Share {
    std::atomic<std::uint64_t> next = 0;
    std::uint64_t end = 0;
  };

  // Returns how many of the numbers this thread did.
  std::uint64_t take_part(unsigned index) noexcept;
  void share(std::uint64_t begin, std::uint64_t end, Cost& cost, const Work& work);
  // Does the numbers from `begin` for as long as one thread is quicker than all, and returns where it stopped.
  std::uint64_t avoid_contention(std::uint64_t begin, std::uint64_t end, Cost& cost, const Work& work);
  void run_on_all_cores(std::uint64_t begin, std::uint64_t end, Cost& cost, const Work& work);
  void start_missing_threads();
  [[noreturn]] void serve(unsigned index);

  std::vector<Share> shares_;
  std::mutex owner_;           // Held by the caller whose work the threads have.
  pid_t threads_process_ = 0;  // A child of fork has none of the threads, and starts its own.
  unsigned threads_ = 0;
  const Work* work_ = nullptr;
  std::uint64_t least_part_ = 1;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  // Odd while threads may join.
  alignas(64) std::atomic<std::uint32_t> generation_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
  alignas(64) std::atomic<std::uint32_t> joined_ = 0;
};

}  // namespace teracl::runtime::cpu
