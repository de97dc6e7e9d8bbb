#include "runtime/launch_count.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <mutex>

#include "compiler/debug.h"

namespace teracl::runtime {
namespace {

struct Tally {
  pid_t process = getpid();
  std::mutex mutex;
  std::map<std::string, std::map<std::string, LaunchCount>> by_device_and_kernel;
};

// Null unless launches are counted. Never destroyed, since the driver's threads may outlive the host's static objects.
Tally* tally = nullptr;

// Not by atexit(), whose handlers this library drops.
[[gnu::destructor]] void print_tally() {
  // A forked child inherits the counts, and a mutex that may be locked.
  if (tally == nullptr || getpid() != tally->process) return;
  const std::lock_guard lock(tally->mutex);
  std::string text;
  for (const auto& [device, counts] : tally->by_device_and_kernel) {
    std::uint64_t launches = 0;
    std::uint64_t kernels = 0;
    for (const auto& [kernel, count] : counts) {
      launches += count;
      kernels += count != 0 ? 1 : 0;
    }
    if (launches == 0) continue;
    text += fmt::format("TeraCL: {} launch{} of {} kernel{} on {}\n", launches, launches == 1 ? "" : "es", kernels,
                        kernels == 1 ? "" : "s", device);
  }
  std::fputs(text.empty() ? "TeraCL: no kernel was launched\n" : text.c_str(), stderr);
}

}  // namespace

void start_counting_launches() {
  if (debug_enabled("errors")) tally = new Tally;
}

LaunchCount* launch_count_of(const std::string& device, const std::string& kernel) {
  if (tally == nullptr || getpid() != tally->process) return nullptr;
  const std::lock_guard lock(tally->mutex);
  return &tally->by_device_and_kernel[device][kernel];
}

}  // namespace teracl::runtime
