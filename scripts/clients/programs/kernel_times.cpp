// A layer for the ICD loader that times kernels in the same way on any driver. It turns profiling on, and appends
// each launch's nanoseconds and kernel to the file that KERNEL_TIMES names. The line "lost" means that some are
// missing.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

namespace {

const cl_icd_dispatch* driver;
cl_icd_dispatch layer;
std::FILE* times;  // The C library flushes it at exit.
std::mutex mutex;
std::deque<std::pair<cl_event, std::string>> pending;  // Launches, and their kernels.

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                              cl_int* status) {
  return driver->clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device, const cl_queue_properties* given,
                                              cl_int* status) {
  std::vector<cl_queue_properties> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
  for (; given != nullptr && given[0] != 0; given += 2) {
    if (given[0] == CL_QUEUE_PROPERTIES) {
      properties[1] |= given[1];
    } else {
      properties.insert(properties.end(), given, given + 2);
    }
  }
  properties.push_back(0);
  return driver->clCreateCommandQueueWithProperties(context, device, properties.data(), status);
}

// Not in a callback of the event, where Intel's runtime has no times yet.
void record_finished() {
  const std::lock_guard lock(mutex);
  for (; !pending.empty(); pending.pop_front()) {
    const auto& [event, kernel] = pending.front();
    cl_ulong start = 0;
    cl_ulong end = 0;
    cl_int status = CL_QUEUED;
    driver->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    if (status != CL_COMPLETE ||
        driver->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr) !=
            CL_SUCCESS ||
        driver->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) != CL_SUCCESS) {
      return;
    }
    std::fprintf(times, "%" PRIu64 " %s\n", end - start, kernel.c_str());
    driver->clReleaseEvent(event);
  }
}

void record_last() {
  record_finished();
  if (!pending.empty()) std::fputs("lost\n", times);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global_size, const size_t* local_size, cl_uint wait_count, const cl_event* wait_list,
              cl_event* wanted) {
  cl_event event = nullptr;
  const cl_int status = driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global_size, local_size,
                                                       wait_count, wait_list, &event);
  if (status != CL_SUCCESS) return status;
  char name[256] = "?";
  driver->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
  if (wanted != nullptr) driver->clRetainEvent(*wanted = event);
  // Registered after the driver's own handlers, so it runs before them.
  [[maybe_unused]] static const int registered = std::atexit(record_last);
  record_finished();
  const std::lock_guard lock(mutex);
  pending.emplace_back(event, name);
  return CL_SUCCESS;
}

cl_int launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* wait_list,
                   cl_event* wanted) {
  const size_t one = 1;
  return launch(queue, kernel, 1, nullptr, &one, &one, wait_count, wait_list, wanted);
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info query, size_t size, void* value, size_t* size_needed) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (query != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version)) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (size_needed != nullptr) *size_needed = sizeof version;
  return CL_SUCCESS;
}

// The loader passes on each call whose entry is null.
cl_int clInitLayer(cl_uint, const cl_icd_dispatch* target, cl_uint* entry_count, const cl_icd_dispatch** entries) {
  const char* path = std::getenv("KERNEL_TIMES");
  times = path != nullptr ? std::fopen(path, "ae") : nullptr;
  if (times == nullptr) return CL_INVALID_VALUE;
  // A program may unload the loader before it exits, and `target` is the loader's.
  if (dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) return CL_INVALID_VALUE;
  driver = target;
  layer.clCreateCommandQueue = create_queue;
  layer.clCreateCommandQueueWithProperties = create_queue_with_properties;
  layer.clEnqueueNDRangeKernel = launch;
  layer.clEnqueueTask = launch_task;
  *entry_count = sizeof layer / sizeof(void*);
  *entries = &layer;
  return CL_SUCCESS;
}
