#include "icd/api.h"

#include <array>

namespace teracl::icd {

void fail_handle(HandleKind kind, cl_int code) {
  // In the order of HandleKind.
  constexpr auto kKinds = std::to_array<std::pair<const char*, cl_int>>({{"platform", CL_INVALID_PLATFORM},
                                                                         {"device", CL_INVALID_DEVICE},
                                                                         {"context", CL_INVALID_CONTEXT},
                                                                         {"command queue", CL_INVALID_COMMAND_QUEUE},
                                                                         {"event", CL_INVALID_EVENT},
                                                                         {"memory object", CL_INVALID_MEM_OBJECT},
                                                                         {"sampler", CL_INVALID_SAMPLER},
                                                                         {"program", CL_INVALID_PROGRAM},
                                                                         {"kernel", CL_INVALID_KERNEL}});
  const auto& [name, usual_code] = kKinds.at(static_cast<unsigned>(kind) - static_cast<unsigned>(HandleKind::Platform));
  fail(code != CL_SUCCESS ? code : usual_code, "a handle is not that of a live {}", name);
}

void check_platform(cl_platform_id platform) {
  if (platform != nullptr && platform != &Platform::instance()) fail_handle(HandleKind::Platform, CL_SUCCESS);
}

ContextDevice& device_in(const Context& context, cl_device_id device) {
  ContextDevice* found = context.find(&checked<PlatformDevice>(device));
  require(found != nullptr, CL_INVALID_DEVICE, "the device is not one of the context's");
  return *found;
}

std::vector<cl_device_id> handles_of(std::span<ContextDevice* const> devices) {
  std::vector<cl_device_id> handles;
  handles.reserve(devices.size());
  for (const ContextDevice* device : devices) handles.push_back(&device->device());
  return handles;
}

void Answer::bytes(const void* data, std::size_t count) const {
  if (place != nullptr) {
    require(capacity >= count, CL_INVALID_VALUE, "the answer needs {} bytes, and there is room for {}", count,
            capacity);
    if (count != 0) std::memcpy(place, data, count);
  }
  set_if_wanted(size, count);
}

}  // namespace teracl::icd
