#pragma once

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <concepts>
#include <csignal>
#include <initializer_list>
#include <utility>

namespace teracl::runtime {

// Ours must never receive the signals that the host sends itself.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

// The main thread's cores are the process's. A program may have pinned either it or the calling thread.
inline void add_cores_of_main_thread() {
  cpu_set_t own;
  cpu_set_t main;
  if (sched_getaffinity(0, sizeof own, &own) != 0 || sched_getaffinity(getpid(), sizeof main, &main) != 0) return;
  CPU_OR(&own, &own, &main);
  sched_setaffinity(0, sizeof own, &own);
}

// Starts a std::thread or a std::jthread that has neither the caller's signal mask nor only the caller's cores.
template <typename Thread, typename Work>
[[nodiscard]] Thread start_own_thread(const char* name, Work work) {
  const BlockedSignals blocked;
  return Thread([name, work = std::move(work)]<typename... Stop>(const Stop&... stop)
                  requires std::invocable<Work, Stop...>
                {
                  add_cores_of_main_thread();
                  pthread_setname_np(pthread_self(), name);
                  work(stop...);
                });
}

}  // namespace teracl::runtime
