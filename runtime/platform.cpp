#include "runtime/platform.h"

#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>

#include "runtime/context.h"
#include "runtime/cpu/device.h"
#include "runtime/inspect/devices.h"
#include "runtime/inspect/mode.h"
#include "runtime/launch_count.h"
#include "runtime/radeon/devices.h"

namespace teracl::runtime {
namespace {

cl_device_type admitted_types() {
  const char* variable = std::getenv("TERACL_DEVICES");
  if (variable == nullptr || *variable == '\0') return CL_DEVICE_TYPE_ALL;
  cl_device_type types = 0;
  std::istringstream list(variable);
  for (std::string item; std::getline(list, item, ',');) {
    std::string word;
    std::istringstream(item) >> word;
    if (strcasecmp(word.c_str(), "cpu") == 0) {
      types |= CL_DEVICE_TYPE_CPU;
    } else if (strcasecmp(word.c_str(), "gpu") == 0) {
      types |= CL_DEVICE_TYPE_GPU;
    } else {
      report_failure(nullptr, "TERACL_DEVICES", {CL_INVALID_VALUE, "its only words are cpu and gpu"});
    }
  }
  return types;
}

}  // namespace

Platform& Platform::instance() {
  static Platform& platform = *new Platform();
  return platform;
}

Platform::Platform() {
  kind = HandleKind::Platform;
  pthread_atfork(nullptr, nullptr, [] { ++process_generation; });
  start_counting_launches();
}

void Platform::add(std::unique_ptr<Device> backend, unsigned index) {
  backends_.push_back(inspect::watched(std::move(backend)));
  devices_.push_back(make<PlatformDevice>(*backends_.back(), index));
}

void Platform::find_devices() {
  const cl_device_type admitted = admitted_types();
  if ((admitted & CL_DEVICE_TYPE_GPU) != 0) {
    try {
      for (auto& card : radeon::find_devices()) add(std::move(card), devices_.size());
    } catch (const std::exception&) {
      // A card that cannot be used must not take the CPU with it.
      report_failure(nullptr, "the search for cards", current_failure());
    }
  }
  if ((admitted & CL_DEVICE_TYPE_CPU) != 0) add(cpu::create_device(), 0);
}

std::vector<PlatformDevice*> Platform::devices(cl_device_type types) {
  std::call_once(found_, [this] { find_devices(); });
  // A program that is checked or compared gets the device that does so, whichever kind it asks for.
  const bool takes_any = inspect::mode() == inspect::Mode::Check || inspect::mode() == inspect::Mode::Compare;
  if (takes_any && (types & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) != 0) types = CL_DEVICE_TYPE_ALL;
  std::vector<PlatformDevice*> matching;
  for (const Ref<PlatformDevice>& device : devices_) {
    const cl_device_type is_default = &device == &devices_.front() ? CL_DEVICE_TYPE_DEFAULT : 0;
    if ((types & (device->info().type | is_default)) != 0) matching.push_back(device.get());
  }
  return matching;
}

std::uint64_t now_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace teracl::runtime
