#include "runtime/queue.h"

#include "icd/capabilities.h"

using namespace teracl::icd;

namespace {

void check_queue_properties(cl_command_queue_properties properties) {
  constexpr cl_command_queue_properties kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  require((properties & ~(kQueueProperties | kOnDevice)) == 0, CL_INVALID_VALUE, "queue properties {:#x} are unknown",
          properties);
  require((properties & kOnDevice) == 0, CL_INVALID_QUEUE_PROPERTIES, "there are no queues on the device");
}

void finish(const Ref<Queue>& queue) {
  with_callbacks([&] { queue->finish(); });
}

}  // namespace

cl_command_queue clCreateCommandQueueWithProperties(cl_context handle, cl_device_id device,
                                                    const cl_queue_properties* properties, cl_int* code) {
  return guard(code, [&] {
    auto& context = checked<Context>(handle);
    ContextDevice& target = device_in(context, device);
    cl_command_queue_properties bits = 0;
    bool has_size = false;
    auto list = read_properties(properties, CL_INVALID_VALUE, [&](cl_queue_properties name, cl_queue_properties value) {
      if (name == CL_QUEUE_PROPERTIES) bits = value;
      has_size |= name == CL_QUEUE_SIZE;
      return name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE;
    });
    check_queue_properties(bits);
    require(!has_size, CL_INVALID_VALUE, "only a queue on the device has a size");
    return make<Queue>(context, target, bits, std::move(list)).give_to_host();
  });
}

cl_command_queue clCreateCommandQueue(cl_context handle, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* code) {
  return guard(code, [&] {
    auto& context = checked<Context>(handle);
    ContextDevice& target = device_in(context, device);
    check_queue_properties(properties);
    return make<Queue>(context, target, properties, std::vector<cl_queue_properties>{}).give_to_host();
  });
}

cl_int clRetainCommandQueue(cl_command_queue queue) { return retain<Queue>(queue); }

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  const cl_int flushed = clFlush(queue);
  return flushed != CL_SUCCESS ? flushed : release<Queue>(queue);
}

cl_int clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info query, size_t capacity, void* place,
                             size_t* size) {
  return guard([&] {
    const auto& queue = checked<Queue>(handle);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_QUEUE_CONTEXT: return answer.value<cl_context>(&queue.context());
      case CL_QUEUE_DEVICE: return answer.value<cl_device_id>(&queue.device().device());
      case CL_QUEUE_REFERENCE_COUNT: return answer.value<cl_uint>(queue.host_references());
      case CL_QUEUE_PROPERTIES: return answer.value<cl_command_queue_properties>(queue.properties());
      case CL_QUEUE_PROPERTIES_ARRAY: return answer.list(queue.property_list());
      case CL_QUEUE_DEVICE_DEFAULT: return answer.value<cl_command_queue>(nullptr);
      case CL_QUEUE_SIZE: fail(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size");
      default: Answer::unknown(query);
    }
  });
}

cl_int clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties* previous) {
  return guard([&] {
    const Ref queue(&checked<Queue>(handle));
    check_queue_properties(properties);
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) finish(queue);
    set_if_wanted(previous, queue->properties());
    queue->set_properties(enable != CL_FALSE ? queue->properties() | properties : queue->properties() & ~properties);
  });
}

cl_int clFlush(cl_command_queue queue) {
  return guard([&] { checked<Queue>(queue).flush(); });
}

cl_int clFinish(cl_command_queue queue) {
  return guard([&] { finish(Ref(&checked<Queue>(queue))); });
}
