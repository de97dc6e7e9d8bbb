// Plays the loader's part, since Debian's never closes a driver and Khronos's does.
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <future>

namespace teracl::runtime {
namespace {

TEST(Unload, LeavesWorkInFlightRunning) {
  void* library = dlopen(TERACL_LIBRARY, RTLD_LAZY);
  ASSERT_NE(library, nullptr) << dlerror();
  cl_platform_id platform = nullptr;
  reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(dlsym(library, "clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
  const cl_icd_dispatch& cl = **reinterpret_cast<const cl_icd_dispatch**>(platform);
  cl_device_id device = nullptr;
  ASSERT_EQ(cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), CL_SUCCESS);
  cl_context context = cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = cl.clCreateCommandQueue(context, device, 0, nullptr);

  static std::promise<void> closed;
  static std::promise<void> destroyed;
  const auto wait_until_closed = [](void*) { closed.get_future().wait(); };
  ASSERT_EQ(cl.clEnqueueNativeKernel(queue, wait_until_closed, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr),
            CL_SUCCESS);
  cl.clSetContextDestructorCallback(context, [](cl_context, void*) { destroyed.set_value(); }, nullptr);
  cl.clReleaseCommandQueue(queue);
  cl.clReleaseContext(context);
  EXPECT_EQ(dlclose(library), 0);
  closed.set_value();
  EXPECT_EQ(destroyed.get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
}

}  // namespace
}  // namespace teracl::runtime
