#include "runtime/cpu/worker_pool.h"

#include <immintrin.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/own_threads.h"

namespace teracl::runtime::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough to bridge the gap between a program's consecutive launches.
constexpr std::chrono::microseconds kSpinTime{100};

template <typename Condition>
bool spin_until(const Condition& condition) {
  if (condition()) return true;
  for (const Clock::time_point deadline = Clock::now() + kSpinTime; Clock::now() < deadline;) {
    for (int turn = 0; turn < 16; ++turn) {
      if (condition()) return true;
      _mm_pause();
    }
  }
  return false;
}

// Work shorter than this gains less from a second core than sharing it costs.
constexpr std::uint64_t kWorthSharingPicoseconds = 5'000'000;
// Taking a shorter part costs more than evening out the cores' work gains, since it brings another core's cache lines.
constexpr std::uint64_t kWorthTakingPicoseconds = 3'000'000;

// Times `work`, which returns how many numbers it did.
template <typename Timed>
void learn(WorkerPool::Cost& cost, const Timed& work) {
  const Clock::time_point start = Clock::now();
  if (const std::uint64_t count = work(); count != 0) {
    const std::chrono::duration<std::uint64_t, std::pico> elapsed = Clock::now() - start;
    cost.picoseconds.store(elapsed.count() / count + 1, std::memory_order_relaxed);
  }
}

bool is_short(std::uint64_t count, const WorkerPool::Cost& cost) {
  return count <= kWorthSharingPicoseconds / cost.picoseconds.load(std::memory_order_relaxed);
}

}  // namespace

void WorkerPool::run(std::uint64_t count, Cost& cost, const Work& work) {
  if (count == 1 || cores() == 1) return work(0, count, 0);
  std::uint64_t done = 0;
  const std::uint64_t part = (count + 3) / 4;
  if (is_short(count, cost)) {
    learn(cost, [&] {
      work(0, part, 0);
      return done = part;
    });
    if (is_short(count - done, cost)) return work(done, count, 0);
  }
  share(cost.may_contend ? avoid_contention(done, count, cost, work) : done, count, cost, work);
}

// While another caller has the threads, this one goes on alone.
void WorkerPool::share(std::uint64_t begin, std::uint64_t end, Cost& cost, const Work& work) {
  for (const std::uint64_t part = (end - begin + 3) / 4; begin < end; begin += part) {
    if (const std::unique_lock lock(owner_, std::try_to_lock); lock) return run_on_all_cores(begin, end, cost, work);
    work(begin, std::min(begin + part, end), 0);
  }
}

std::uint64_t WorkerPool::avoid_contention(std::uint64_t begin, std::uint64_t end, Cost& cost, const Work& work) {
  constexpr std::uint64_t kPartsPerCore = 32;
  constexpr std::chrono::microseconds kShortestTrial{2};
  const std::uint64_t part = (end - begin) / (kPartsPerCore * cores());
  if (part == 0) return begin;
  const auto time_alone = [&] {
    const Clock::time_point start = Clock::now();
    work(begin, begin + part, 0);
    begin += part;
    return Clock::now() - start;
  };
  Clock::duration alone = time_alone();
  if (alone < kShortestTrial) return begin;
  const Clock::time_point start = Clock::now();
  share(begin, begin + part * cores(), cost, work);
  begin += part * cores();
  const Clock::duration together = (Clock::now() - start) / cores();
  while (alone + alone / 4 < together && end - begin >= part) alone = time_alone();
  return begin;
}

void WorkerPool::run_on_all_cores(std::uint64_t begin, std::uint64_t end, Cost& cost, const Work& work) {
  start_missing_threads();
  const std::uint64_t share_size = (end - begin + cores() - 1) / cores();
  for (Share& share : shares_) {
    share.next.store(begin, std::memory_order_relaxed);
    share.end = begin = std::min(begin + share_size, end);
  }
  work_ = &work;
  const std::uint64_t worth_taking = kWorthTakingPicoseconds / cost.picoseconds.load(std::memory_order_relaxed);
  // The cost is that of the last run, so whatever it says, a share is left in parts that others can take.
  least_part_ = std::clamp<std::uint64_t>(std::max(share_size / 64, worth_taking), 1, (share_size + 1) / 2);

  ++generation_;
  if (sleepers_ != 0) generation_.notify_all();
  learn(cost, [&] { return take_part(0); });
  // Threads that wake late find the work closed, so only those that joined are waited for.
  ++generation_;
  while (!spin_until([&] { return joined_ == 0; })) {
    if (const std::uint32_t busy = joined_; busy != 0) joined_.wait(busy);
  }
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void WorkerPool::start_missing_threads() {
  if (const pid_t process = getpid(); std::exchange(threads_process_, process) != process)
    threads_ = joined_ = sleepers_ = 0;
  try {
    for (; threads_ + 1 < cores(); ++threads_)
      start_own_thread<std::thread>("teracl-worker", [this, index = threads_ + 1] { serve(index); }).detach();
  } catch (const std::system_error&) {
    // The threads that did start take the shares of those that did not.
    return;
  }
}

void WorkerPool::serve(unsigned index) {
  for (std::uint32_t seen = 0;;) {
    if (!spin_until([&] { return generation_ != seen; })) {
      ++sleepers_;
      generation_.wait(seen);
      --sleepers_;
    }
    seen = generation_;
    if (seen % 2 == 0) continue;
    ++joined_;
    if (generation_ == seen) take_part(index);
    if (--joined_ == 0) joined_.notify_one();
  }
}

std::uint64_t WorkerPool::take_part(unsigned index) noexcept {
  std::uint64_t done = 0;
  try {
    for (unsigned turn = 0; turn < cores(); ++turn) {
      Share& share = shares_[(index + turn) % cores()];
      // Parts shrink towards the end, so that all threads finish together.
      for (std::uint64_t begin = share.next.load(std::memory_order_relaxed); begin < share.end;) {
        const std::uint64_t end = std::min(begin + std::max((share.end - begin) / 8, least_part_), share.end);
        if (!share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
        (*work_)(begin, end, index);
        done += end - begin;
        begin = end;
      }
    }
  } catch (...) {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
  return done;
}

}  // namespace teracl::runtime::cpu
