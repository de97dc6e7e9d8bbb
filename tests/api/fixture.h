#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <memory>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Tests that use the driver as any program does, through the ICD loader. Each runs on the CPU and on a virtual card.
// A helper whose call fails throws, which fails the test.
namespace teracl::test {

void check(cl_int code, std::source_location where = std::source_location::current());

template <typename Handle, cl_int (*Release)(Handle)>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Handle handle) : handle_(handle, Release) {}
  operator Handle() const { return handle_.get(); }
  [[nodiscard]] Handle get() const { return handle_.get(); }
  void reset() { handle_.reset(); }

 private:
  std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)> handle_{nullptr, Release};
};

using Context = Owned<cl_context, clReleaseContext>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Event = Owned<cl_event, clReleaseEvent>;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Image = Buffer;
using Sampler = Owned<cl_sampler, clReleaseSampler>;
using Program = Owned<cl_program, clReleaseProgram>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;

// create<Sampler>(clCreateSampler, ...) calls a function whose last argument receives the code.
template <typename Result, typename Function, typename... Arguments>
[[nodiscard]] Result create(Function function, const Arguments&... arguments) {
  cl_int code = CL_INVALID_VALUE;
  Result result(function(arguments..., &code));
  check(code);
  return result;
}

// The code of such a call, which must fail.
template <typename Function, typename... Arguments>
[[nodiscard]] cl_int refusal(Function function, const Arguments&... arguments) {
  cl_int code = CL_SUCCESS;
  EXPECT_EQ(function(arguments..., &code), nullptr);
  return code;
}

// query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS), and the same for lists and text.
template <typename T, typename Function, typename... Arguments>
[[nodiscard]] std::vector<T> query_list(Function function, const Arguments&... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size));
  std::vector<T> items(size / sizeof(T[1]));
  if (size != 0)
    check(function(arguments..., std::span(items).size_bytes(), static_cast<void*>(items.data()), nullptr));
  return items;
}
template <typename T, typename Function, typename... Arguments>
[[nodiscard]] T query(Function function, const Arguments&... arguments) {
  return query_list<T>(function, arguments...).at(0);
}
template <typename Function, typename... Arguments>
[[nodiscard]] std::string query_text(Function function, const Arguments&... arguments) {
  return query_list<char>(function, arguments...).data();
}

// An argument that is local memory.
struct Local {
  std::size_t bytes = 0;
};

// An empty local size lets the driver choose.
struct Range {
  std::vector<std::size_t> global;
  std::vector<std::size_t> local{};
  std::vector<std::size_t> offset{};
};

[[nodiscard]] cl_platform_id platform();
[[nodiscard]] std::vector<cl_device_id> all_devices();
// SPIR-V from its assembly, not validated.
[[nodiscard]] std::vector<std::uint32_t> assemble(std::string_view text);

// A context and an in-order queue on the first device.
class ApiTest : public ::testing::Test {
 protected:
  ApiTest();

  [[nodiscard]] bool on_gpu() const;
  [[nodiscard]] bool has_extension(std::string_view name) const;
  [[nodiscard]] bool has_feature(std::string_view name) const;  // "__opencl_c_images"
  // All that the context's callback has been told.
  [[nodiscard]] const std::string& messages() const { return messages_; }

  [[nodiscard]] Program program_from_source(std::string_view source) const;
  [[nodiscard]] Program program_from_spirv(std::span<const std::uint32_t> words) const;
  [[nodiscard]] std::string build_log(cl_program program) const;
  void build(cl_program program, const std::string& options = "") const;
  [[nodiscard]] Kernel kernel_of(cl_program program, const std::string& name = "k") const;
  // Each builds a program, and gives its kernel named `k`.
  [[nodiscard]] Kernel kernel(std::string_view source, const std::string& options = "") const;
  [[nodiscard]] Kernel spirv_kernel(std::string_view assembly) const;

  [[nodiscard]] Buffer zeros(std::size_t bytes) const;
  template <typename T>
  [[nodiscard]] Buffer buffer(const std::vector<T>& values) const {
    return create<Buffer>(clCreateBuffer, context_, CL_MEM_COPY_HOST_PTR, std::span(values).size_bytes(),
                          const_cast<T*>(values.data()));
  }
  template <typename T>
  [[nodiscard]] std::vector<T> read(cl_mem buffer) const {
    std::vector<T> values(query<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(T));
    check(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, std::span(values).size_bytes(), values.data(), 0, nullptr,
                              nullptr));
    return values;
  }

  // Each is a Buffer, an Image, a Sampler, a Local or a plain value.
  template <typename... Arguments>
  static void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
    [[maybe_unused]] cl_uint index = 0;
    (check(set_argument(kernel, index++, arguments)), ...);
  }
  // Launches and waits. On a virtual card it also checks that the card saw a dispatch.
  template <typename... Arguments>
  void launch(cl_kernel kernel, const Range& range, const Arguments&... arguments) const {
    set_arguments(kernel, arguments...);
    launch_and_wait(kernel, range);
  }
  // Builds and launches kernel `k`, whose first argument is an array of `count` results, and gives those.
  template <typename T, typename... Arguments>
  [[nodiscard]] std::vector<T> run(std::string_view source, std::size_t count, const Range& range,
                                   const Arguments&... arguments) const {
    const Buffer results = zeros(count * sizeof(T));
    launch(kernel(source), range, results, arguments...);
    return read<T>(results);
  }
  [[nodiscard]] static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, const Range& range,
                                      const std::vector<cl_event>& wait_list = {}, cl_event* event = nullptr);

  cl_device_id device_;
  std::string messages_;
  Context context_;
  Queue queue_;

 private:
  template <typename T>
  static cl_int set_argument(cl_kernel kernel, cl_uint index, const T& value) {
    if constexpr (std::is_same_v<T, Local>) {
      return clSetKernelArg(kernel, index, value.bytes, nullptr);
    } else if constexpr (requires { value.get(); }) {
      return set_argument(kernel, index, value.get());
    } else {
      return clSetKernelArg(kernel, index, sizeof(T[1]), static_cast<const void*>(&value));
    }
  }
  void launch_and_wait(cl_kernel kernel, const Range& range) const;
};

}  // namespace teracl::test
