#include "compiler/large_stack.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Timer.h>
#include <pthread.h>

#include <cfenv>
#include <csignal>
#include <exception>
#include <mutex>
#include <new>
#include <string>

#include "compiler/allocation_limit.h"
#include "compiler/error.h"

namespace teracl::compiler {
namespace {

// Address space only: a page costs memory once it is touched.
constexpr std::size_t kStackBytes = std::size_t{256} << 20;

thread_local bool on_large_stack = false;

// Clang's first statistic would do this, which registers options and so cannot be abandoned and done again.
[[gnu::constructor]] void set_up_timers() { llvm::TimerGroup::constructForStatistics(); }

struct Job {
  const std::function<void()>& work;
  bool has_begun = false;
  std::exception_ptr failure{};
};

// LLVM would otherwise print and exit. Its frames have unwind tables but no clean-ups, so what they own is leaked.
void install_error_handlers() {
  llvm::install_fatal_error_handler(
      [](void*, const char* reason, bool) { throw CompileError(std::string("internal compiler error: ") + reason); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
}

void* run_job(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  job.has_begun = prepare_thread_for_shortage();
  if (!job.has_begun) return nullptr;
  on_large_stack = true;
  // A thread inherits its creator's rounding mode, and LLVM folds some constants with the host's arithmetic.
  std::fesetenv(FE_DFL_ENV);
  try {
    run_with_guarded_allocations([&] {
      require_spare_memory();
      job.work();
    });
  } catch (...) {
    job.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  if (on_large_stack) return work();
  static std::once_flag handlers_installed;
  std::call_once(handlers_installed, install_error_handlers);

  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  Job job{work};
  pthread_t thread{};
  // Inherited rather than set as an attribute, which ASan overrides.
  sigset_t callers_signals;
  pthread_sigmask(SIG_BLOCK, &all_signals, &callers_signals);
  const int status = pthread_create(&thread, &attributes, run_job, &job);
  pthread_sigmask(SIG_SETMASK, &callers_signals, nullptr);
  pthread_attr_destroy(&attributes);
  if (status == 0) pthread_join(thread, nullptr);
  if (!job.has_begun) throw std::bad_alloc();
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace teracl::compiler
