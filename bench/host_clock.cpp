#include "bench/host_clock.h"

#include <dlfcn.h>
#include <sys/ioctl.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <ctime>
#include <mutex>

namespace teracl::bench {
namespace {

std::atomic<bool> is_watching = false;
std::mutex mutex;
unsigned open_requests = 0;  // A driver may submit on one thread while it waits on another.
double first_request_start = 0;
double card_seconds = 0;

double process_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

void begin_request() {
  const std::scoped_lock lock(mutex);
  if (open_requests++ == 0) first_request_start = process_seconds();
}

void end_request() {
  const std::scoped_lock lock(mutex);
  if (--open_requests == 0) card_seconds += process_seconds() - first_request_start;
}

}  // namespace

double host_seconds() {
  const std::scoped_lock lock(mutex);
  return (open_requests == 0 ? process_seconds() : first_request_start) - card_seconds;
}

void use_host_clock() { is_watching = true; }
bool uses_host_clock() { return is_watching; }

}  // namespace teracl::bench

// A program's own definition hides those of its libraries, so every driver's requests come here.
extern "C" __attribute__((visibility("default"))) int ioctl(int file, unsigned long request, ...) noexcept {
  static const auto next = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (!teracl::bench::is_watching || _IOC_TYPE(request) != 'd') return next(file, request, argument);
  teracl::bench::begin_request();
  const int result = next(file, request, argument);
  const int error = errno;
  teracl::bench::end_request();
  errno = error;
  return result;
}
