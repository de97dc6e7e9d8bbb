#pragma once

#include "icd/api.h"

// What is reported of every device alike, or follows from its DeviceInfo.
namespace teracl::icd {

inline constexpr std::size_t kMaxImage2D = 16384;
inline constexpr std::size_t kMaxImage3D = 2048;
inline constexpr std::size_t kMaxImageLayers = 2048;
// In pixels, for an image made from a buffer.
inline constexpr cl_uint kImagePitchAlignment = 1;
inline constexpr cl_uint kImageBaseAlignment = 1;

inline constexpr cl_command_queue_properties kQueueProperties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

[[nodiscard]] inline std::size_t max_image_buffer_pixels(const DeviceInfo& device) {
  return std::min<std::uint64_t>(device.max_allocation_bytes / 16, std::uint64_t{1} << 27);
}
[[nodiscard]] inline bool has_shared_memory(const DeviceInfo& device) { return device.shares_host_memory; }
[[nodiscard]] inline bool has_native_kernels(const DeviceInfo& device) { return device.shares_host_memory; }

inline void check_shared_memory(const Context& context) {
  require(context.host_device() != nullptr, CL_INVALID_OPERATION, "no device of the context has shared virtual memory");
}

// The first of the context's devices that has images. Without one, the first gives null and the second throws.
[[nodiscard]] const DeviceInfo* image_device(const Context& context);
const DeviceInfo& checked_image_device(const Context& context);

// Those of the platform, and those of a device, which include them.
[[nodiscard]] std::vector<cl_name_version> platform_extensions();
[[nodiscard]] std::vector<cl_name_version> device_extensions(const DeviceInfo& device);

[[nodiscard]] cl_name_version name_version(std::string_view name, cl_version version = CL_MAKE_VERSION(1, 0, 0));
[[nodiscard]] std::string joined_names(std::span<const cl_name_version> items);

}  // namespace teracl::icd
