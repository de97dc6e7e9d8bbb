#include "runtime/launch_count.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <set>

#include "compiler/debug.h"

namespace teracl::runtime {
namespace {

struct Tally {
  struct Device {
    std::uint64_t launches = 0;
    std::set<std::string> kernels;
  };
  pid_t process = getpid();
  std::mutex mutex;
  std::map<std::string, Device> devices;
};

// Null unless launches are counted. Never destroyed, since the driver's threads may outlive the host's static objects.
Tally* tally = nullptr;

// Not by atexit(), whose handlers this library drops.
[[gnu::destructor]] void print_tally() {
  // A forked child inherits the counts, and a mutex that may be locked.
  if (tally == nullptr || getpid() != tally->process) return;
  const std::lock_guard lock(tally->mutex);
  std::string text = tally->devices.empty() ? "TeraCL: no kernel was launched\n" : "";
  for (const auto& [name, device] : tally->devices) {
    text += fmt::format("TeraCL: {} launch{} of {} kernel{} on {}\n", device.launches, device.launches == 1 ? "" : "es",
                        device.kernels.size(), device.kernels.size() == 1 ? "" : "s", name);
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace

void start_counting_launches() {
  if (debug_enabled("errors")) tally = new Tally;
}

void count_launch(const std::string& device, const std::string& kernel) {
  if (tally == nullptr) return;
  const std::lock_guard lock(tally->mutex);
  Tally::Device& counted = tally->devices[device];
  ++counted.launches;
  counted.kernels.insert(kernel);
}

}  // namespace teracl::runtime
