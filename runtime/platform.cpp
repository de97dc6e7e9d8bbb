#include "runtime/platform.h"

#include <link.h>
#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>

#include "runtime/context.h"
#include "runtime/cpu/device.h"
#include "runtime/radeon/devices.h"

// The linker's name for this library's ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier): the linker chooses the name.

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
}

void Platform::add(std::unique_ptr<Device> backend, unsigned index) {
  backends_.push_back(std::move(backend));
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
  std::vector<PlatformDevice*> matching;
  for (const Ref<PlatformDevice>& device : devices_) {
    const cl_device_type is_default = &device == &devices_.front() ? CL_DEVICE_TYPE_DEFAULT : 0;
    if ((types & (device->info().type | is_default)) != 0) matching.push_back(device.get());
  }
  return matching;
}

std::span<const std::uint8_t> build_id() {
  const auto* base = reinterpret_cast<const std::uint8_t*>(&__ehdr_start);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(base + __ehdr_start.e_phoff), __ehdr_start.e_phnum);
  const auto padded = [](std::size_t size) { return (size + 3) & ~std::size_t{3}; };
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(base + segment.p_vaddr + at);
      const std::size_t contents = at + sizeof(*note) + padded(note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID) return {base + segment.p_vaddr + contents, note->n_descsz};
      at = contents + padded(note->n_descsz);
    }
  }
  return {};
}

std::uint64_t now_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace teracl::runtime
