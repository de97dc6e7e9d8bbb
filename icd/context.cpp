#include "icd/device.h"

using namespace teracl::icd;

namespace {

using Notify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

cl_context create_context(const cl_context_properties* properties, Notify notify, void* user_data,
                          const std::function<std::vector<PlatformDevice*>()>& devices) {
  auto list =
      read_properties(properties, CL_INVALID_PROPERTY, [](cl_context_properties name, cl_context_properties value) {
        if (name == CL_CONTEXT_PLATFORM && value != reinterpret_cast<cl_context_properties>(&Platform::instance())) {
          fail_handle(HandleKind::Platform, CL_SUCCESS);
        }
        return name == CL_CONTEXT_PLATFORM ||
               (name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE));
      });
  require(notify != nullptr || user_data == nullptr, CL_INVALID_VALUE, "there is user data but no callback");
  Context::ErrorCallback on_error;
  if (notify != nullptr) on_error = [=](const char* message) { notify(message, nullptr, 0, user_data); };
  return make<Context>(devices(), std::move(list), std::move(on_error)).give_to_host();
}

}  // namespace

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* handles,
                           Notify notify, void* user_data, cl_int* code) {
  return guard(code, [&] {
    return create_context(properties, notify, user_data, [&] {
      std::vector<PlatformDevice*> devices;
      for (cl_device_id device : nonempty_list_of(count, handles, "devices")) {
        devices.push_back(&checked<PlatformDevice>(device));
      }
      return devices;
    });
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type types, Notify notify,
                                   void* user_data, cl_int* code) {
  return guard(code,
               [&] { return create_context(properties, notify, user_data, [&] { return devices_of_type(types); }); });
}

cl_int clRetainContext(cl_context context) { return retain<Context>(context); }
cl_int clReleaseContext(cl_context context) { return release<Context>(context); }

cl_int clGetContextInfo(cl_context handle, cl_context_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& context = checked<Context>(handle);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_CONTEXT_REFERENCE_COUNT: return answer.value<cl_uint>(context.host_references());
      case CL_CONTEXT_NUM_DEVICES: return answer.value<cl_uint>(context.devices().size());
      case CL_CONTEXT_DEVICES: return answer.list(handles_of(context.devices()));
      case CL_CONTEXT_PROPERTIES: return answer.list(context.properties());
      default: Answer::unknown(query);
    }
  });
}

cl_int clSetContextDestructorCallback(cl_context handle, void(CL_CALLBACK* notify)(cl_context, void*),
                                      void* user_data) {
  return guard([&] {
    auto& context = checked<Context>(handle);
    require(notify != nullptr, CL_INVALID_VALUE, "the callback is null");
    context.destructor_callbacks().add([=] { notify(handle, user_data); });
  });
}
