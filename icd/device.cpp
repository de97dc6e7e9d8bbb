#include "icd/device.h"

#include <algorithm>

namespace teracl::icd {
namespace {

// The compute units of each part. `properties` is cut to its length.
std::vector<std::uint32_t> part_sizes(const PlatformDevice& device,
                                      std::span<const cl_device_partition_property>& properties) {
  const cl_device_partition_property* list = properties.data();
  require(list != nullptr && device.can_be_partitioned(), CL_INVALID_VALUE, "the device cannot be partitioned so");
  const cl_device_partition_property units = device.info().compute_units;
  if (list[0] == CL_DEVICE_PARTITION_EQUALLY) {
    require(list[1] > 0, CL_INVALID_VALUE, "a sub-device needs a compute unit");
    require(list[1] <= units, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has {} compute units", units);
    require(list[1] < units, CL_DEVICE_PARTITION_FAILED, "one part would be the whole device");
    properties = {list, 3};
    std::vector<std::uint32_t> sizes(units / list[1], list[1]);
    return sizes;
  }
  require(list[0] == CL_DEVICE_PARTITION_BY_COUNTS, CL_INVALID_VALUE, "partition type {:#x} is not supported", list[0]);
  std::vector<std::uint32_t> sizes;
  cl_device_partition_property left = units;
  for (const auto* count = list + 1; *count != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; left -= *count++) {
    require(*count > 0 && *count <= left, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has {} compute units", units);
    sizes.push_back(*count);
  }
  require(!sizes.empty(), CL_INVALID_DEVICE_PARTITION_COUNT, "the list of counts is empty");
  properties = {list, sizes.size() + 3};
  return sizes;
}

}  // namespace

std::vector<PlatformDevice*> devices_of_type(cl_device_type types) {
  constexpr cl_device_type kKnown = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                    CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  // OpenCV asks for all devices with -1.
  require(types == CL_DEVICE_TYPE_ALL || types == ~cl_device_type{0} || (types != 0 && (types & ~kKnown) == 0),
          CL_INVALID_DEVICE_TYPE, "{:#x} is not a device type", types);
  std::vector<PlatformDevice*> devices = Platform::instance().devices(types);
  require(!devices.empty(), CL_DEVICE_NOT_FOUND, "there is no device of type {:#x}", types);
  return devices;
}

}  // namespace teracl::icd

using namespace teracl::icd;

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type types, cl_uint capacity, cl_device_id* devices,
                      cl_uint* count) {
  return guard([&] {
    check_platform(platform);
    require(devices != nullptr ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "there is no room for an answer");
    set_if_wanted(count, 0);
    const std::vector<PlatformDevice*> found = devices_of_type(types);
    if (devices != nullptr) std::copy_n(found.begin(), std::min<std::size_t>(capacity, found.size()), devices);
    set_if_wanted(count, found.size());
  });
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property* properties, cl_uint capacity,
                          cl_device_id* parts, cl_uint* count) {
  return guard([&] {
    auto& parent = checked<PlatformDevice>(device);
    std::span list(properties, 0);
    const std::vector<std::uint32_t> sizes = part_sizes(parent, list);
    if (parts != nullptr) {
      require(capacity >= sizes.size(), CL_INVALID_VALUE, "there is no room for {} sub-devices", sizes.size());
      for (const std::uint32_t size : sizes) {
        *parts++ = make<PlatformDevice>(parent, size, std::vector(list.begin(), list.end())).give_to_host();
      }
    }
    set_if_wanted(count, sizes.size());
  });
}

cl_int clRetainDevice(cl_device_id device) {
  return guard([&] {
    if (auto& object = checked<PlatformDevice>(device); object.parent() != nullptr) object.retain_for_host();
  });
}

cl_int clReleaseDevice(cl_device_id device) {
  const bool is_root = is_live(device, HandleKind::Device) && static_cast<PlatformDevice*>(device)->parent() == nullptr;
  return is_root ? CL_SUCCESS : release<PlatformDevice>(device);
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong* device_time, cl_ulong* host_time) {
  return guard([&] {
    checked<PlatformDevice>(device);
    require(device_time != nullptr && host_time != nullptr, CL_INVALID_VALUE, "there is no room for an answer");
    *device_time = *host_time = now_nanoseconds();
  });
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong* host_time) {
  cl_ulong device_time = 0;
  return clGetDeviceAndHostTimer(device, &device_time, host_time);
}
