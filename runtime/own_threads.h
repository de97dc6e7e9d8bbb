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

// Starts a std::thread or a std::jthread that inherits neither the caller's signal mask nor its cores. The caller may
// be a thread that its program has pinned, so the new one takes the main thread's cores, which are the process's.
template <typename Thread, typename Work>
[[nodiscard]] Thread start_own_thread(const char* name, Work work) {
  const BlockedSignals blocked;
  return Thread([name, work = std::move(work)]<typename... Stop>(const Stop&... stop)
                  requires std::invocable<Work, Stop...>
                {
                  pthread_setname_np(pthread_self(), name);
                  if (cpu_set_t cores; sched_getaffinity(getpid(), sizeof cores, &cores) == 0)
                    sched_setaffinity(0, sizeof cores, &cores);
                  work(stop...);
                });
}

}  // namespace teracl::runtime
