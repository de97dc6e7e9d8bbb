#include "compiler/large_stack.h"

#include <fmt/format.h>
#include <llvm/Support/ErrorHandling.h>
#include <pthread.h>

#include <cfenv>
#include <csignal>
#include <exception>
#include <mutex>
#include <new>
#include <string>

#include "compiler/error.h"
#include "compiler/limits.h"

namespace teracl::compiler {
namespace {

// Address space only: a page costs memory once it is touched.
constexpr std::size_t kStackBytes = std::size_t{256} << 20;

thread_local bool on_large_stack = false;

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure{};
};

// LLVM would otherwise print and exit. Its frames have unwind tables but no clean-ups, so what they own is leaked.
void install_error_handlers() {
  llvm::install_fatal_error_handler(
      [](void*, const char* reason, bool) { throw CompileError(std::string("internal compiler error: ") + reason); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
}

// A few words of source, such as the index of a designated initialiser, can ask for any amount.
std::size_t checked_block(std::size_t bytes) {
  if (bytes <= kMaxBlockBytes || !on_large_stack) return bytes;
  throw CompileError(fmt::format("the program needs {} MiB of memory in one piece to compile, and the limit is {} MiB",
                                 bytes >> 20, kMaxBlockBytes >> 20));
}

void* run_job(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  on_large_stack = true;
  // A thread inherits its creator's rounding mode, and LLVM folds some constants with the host's arithmetic.
  std::fesetenv(FE_DFL_ENV);
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

// The linker sends the calls of these four here, LLVM's and Clang's too.
void* real_malloc(std::size_t) asm("__real_malloc");
void* real_realloc(void*, std::size_t) asm("__real_realloc");
void* real_new(std::size_t) asm("__real__Znwm");
void* real_aligned_new(std::size_t, std::align_val_t,
                       const std::nothrow_t&) asm("__real__ZnwmSt11align_val_tRKSt9nothrow_t");
void* checked_malloc(std::size_t) asm("__wrap_malloc");
void* checked_realloc(void*, std::size_t) asm("__wrap_realloc");
void* checked_new(std::size_t) asm("__wrap__Znwm");
void* checked_aligned_new(std::size_t, std::align_val_t,
                          const std::nothrow_t&) asm("__wrap__ZnwmSt11align_val_tRKSt9nothrow_t");

void* checked_malloc(std::size_t bytes) { return real_malloc(checked_block(bytes)); }
void* checked_realloc(void* block, std::size_t bytes) { return real_realloc(block, checked_block(bytes)); }
void* checked_new(std::size_t bytes) { return real_new(checked_block(bytes)); }
void* checked_aligned_new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& tag) {
  return real_aligned_new(checked_block(bytes), alignment, tag);
}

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
  if (status != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace teracl::compiler
