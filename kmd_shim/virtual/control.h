#pragma once

// Lets a test that runs under the virtual card inject a fault at a moment of its choosing. Needs no library.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace teracl::vgpu {

// Takes a C string. The number lies past both the radeon driver's requests and DRM's own.
constexpr unsigned long kInjectFaultRequest = _IO('d', 0xFF);

// `fault` is written as for `teracl vgpu --fault`, and its count starts now. False if `node` is no virtual card's or
// the fault is unknown.
[[nodiscard]] inline bool inject_fault(const char* fault, const char* node = "/dev/dri/renderD128") {
  const int file = open(node, O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  const bool injected = ioctl(file, kInjectFaultRequest, fault) == 0;
  close(file);
  return injected;
}

}  // namespace teracl::vgpu
