#include "runtime/launch.h"

#include <algorithm>

#include "icd/capabilities.h"
#include "icd/memory.h"

using namespace teracl::icd;

namespace {

// All but the local size.
NDRange global_range(const Kernel::Instance& kernel, const DeviceInfo& device, cl_uint dimensions, const size_t* offset,
                     const size_t* global_size) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION, "a launch has 1 to 3 dimensions, not {}",
          dimensions);
  const std::uint64_t largest =
      UINT64_MAX >> (64 - std::min(device.features.address_bits, kernel.executable->module().address_bits));
  NDRange range{.dimensions = dimensions};
  std::uint64_t items = 1;
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    range.global_size[axis] = global_size != nullptr ? global_size[axis] : 0;
    range.offset[axis] = offset != nullptr ? offset[axis] : 0;
    require(range.global_size[axis] <= largest && !__builtin_mul_overflow(items, range.global_size[axis], &items),
            CL_INVALID_GLOBAL_WORK_SIZE, "the global size is more than the device can count");
    require(fits(range.offset[axis], range.global_size[axis], largest), CL_INVALID_GLOBAL_OFFSET,
            "offset {} takes the ids past what the device can count", range.offset[axis]);
  }
  return range;
}

Extent suggested_local_size(const Kernel::Instance& kernel, const DeviceInfo& device, const NDRange& range) {
  if (kernel.info->required_group_size) return *kernel.info->required_group_size;
  if (const std::uint64_t count = kernel.info->required_sub_group_count; count != 0)
    return {count * device.features.sub_group_size, 1, 1};
  return range.is_empty() ? Extent{1, 1, 1} : kernel.code->suggest_local_size(range.global_size);
}

void check_local_size(const Kernel::Instance& kernel, const DeviceInfo& device, const NDRange& range) {
  const auto& [x, y, z] = range.local_size;
  require(kernel.info->required_group_size.value_or(range.local_size) == range.local_size, CL_INVALID_WORK_GROUP_SIZE,
          "kernel '{}' requires another local size than {} x {} x {}", kernel.info->name, x, y, z);
  require(std::ranges::max(range.local_size) <= device.max_group_size, CL_INVALID_WORK_ITEM_SIZE,
          "a local size may be at most {}", device.max_group_size);
  require(x * y * z != 0 && x * y * z <= kernel.max_group_size(), CL_INVALID_WORK_GROUP_SIZE,
          "kernel '{}' runs in groups of 1 to {} items, not {}", kernel.info->name, kernel.max_group_size(), x * y * z);
  if (const std::uint64_t count = kernel.info->required_sub_group_count; count != 0) {
    const std::uint64_t width = device.features.sub_group_size;
    require(x * y * z > (count - 1) * width && x * y * z <= count * width, CL_INVALID_WORK_GROUP_SIZE,
            "kernel '{}' requires {} sub-groups, which hold {} items each", kernel.info->name, count, width);
  }
  for (unsigned axis = 0; axis < 3 && kernel.info->uniform_groups_only; ++axis) {
    require(range.global_size[axis] % range.local_size[axis] == 0, CL_INVALID_WORK_GROUP_SIZE,
            "local size {} does not divide global size {}", range.local_size[axis], range.global_size[axis]);
  }
}

cl_int enqueue_launch(cl_command_type type, cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                      const size_t* offset, const size_t* global_size, const size_t* local_size, cl_uint wait_count,
                      const cl_event* wait_list, cl_event* event, const char* entry_point = __builtin_FUNCTION()) {
  const auto launch = [&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    auto& kernel = enqueue.member<Kernel>(handle);
    const DeviceInfo& device = enqueue.device().info();
    const Kernel::Instance& instance = kernel.instance(enqueue.device());
    NDRange range = global_range(instance, device, dimensions, offset, global_size);
    if (local_size != nullptr) {
      std::copy_n(local_size, dimensions, range.local_size.begin());
    } else {
      range.local_size = suggested_local_size(instance, device, range);
    }
    if (!range.is_empty()) check_local_size(instance, device, range);
    enqueue.submit(type, launch_command(kernel, enqueue.device(), range));
  };
  return guard(launch, entry_point);
}

}  // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global_size, const size_t* local_size, cl_uint wait_count,
                              const cl_event* wait_list, cl_event* event) {
  return enqueue_launch(CL_COMMAND_NDRANGE_KERNEL, queue, kernel, dimensions, offset, global_size, local_size,
                        wait_count, wait_list, event);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* wait_list,
                     cl_event* event) {
  const size_t one = 1;
  return enqueue_launch(CL_COMMAND_TASK, queue, kernel, 1, nullptr, &one, &one, wait_count, wait_list, event);
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                            const size_t* offset, const size_t* global_size, size_t* local_size) {
  return guard([&] {
    const Enqueue enqueue(queue, 0, nullptr, nullptr);
    const Kernel::Instance& instance = enqueue.member<Kernel>(kernel).instance(enqueue.device());
    const NDRange range = global_range(instance, enqueue.device().info(), dimensions, offset, global_size);
    require(!range.is_empty(), CL_INVALID_GLOBAL_WORK_SIZE, "the global size is empty");
    require(local_size != nullptr, CL_INVALID_VALUE, "there is no room for an answer");
    std::copy_n(suggested_local_size(instance, enqueue.device().info(), range).begin(), dimensions, local_size);
  });
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK* function)(void*), void* arguments, size_t size,
                             cl_uint buffer_count, const cl_mem* buffers, const void** places, cl_uint wait_count,
                             const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    require(has_native_kernels(enqueue.device().info()), CL_INVALID_OPERATION, "the device runs no native kernels");
    require(function != nullptr && (arguments == nullptr) == (size == 0), CL_INVALID_VALUE,
            "the function is null, or its arguments and their size disagree");
    const auto* first = static_cast<const std::byte*>(arguments);
    const auto locations = list_of(buffer_count, places, "places");
    std::vector<std::pair<Ref<MemoryObject>, std::size_t>> patches;
    for (cl_mem buffer : list_of(buffer_count, buffers, "buffers")) {
      const std::size_t offset = static_cast<const std::byte*>(locations[patches.size()]) - first;
      patches.emplace_back(&buffer_of(enqueue, buffer), offset);
      require(fits(offset, sizeof(void*), size), CL_INVALID_VALUE, "a buffer's place is not within the arguments");
    }
    enqueue.submit(CL_COMMAND_NATIVE_KERNEL,
                   make_command([function, patches = std::move(patches), block = std::vector(first, first + size)](
                                    ContextDevice& device, Stream&) mutable {
                     for (const auto& [buffer, offset] : patches) {
                       const std::byte* address =
                           buffer->acquire(device, Access::Update).host_address() + buffer->offset();
                       std::memcpy(&block[offset], static_cast<const void*>(&address), sizeof(void*));
                     }
                     function(block.data());
                   }));
  });
}
