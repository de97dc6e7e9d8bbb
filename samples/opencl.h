#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

// The little that the samples and benchmarks wrap around OpenCL's C API: owners for its objects, and errors as
// std::runtime_error. Nothing here knows which driver it runs on.
namespace teracl::samples {

struct Release {
  void operator()(cl_context object) const { clReleaseContext(object); }
  void operator()(cl_command_queue object) const { clReleaseCommandQueue(object); }
  void operator()(cl_program object) const { clReleaseProgram(object); }
  void operator()(cl_kernel object) const { clReleaseKernel(object); }
  void operator()(cl_mem object) const { clReleaseMemObject(object); }
};
using Program = std::unique_ptr<_cl_program, Release>;
using Kernel = std::unique_ptr<_cl_kernel, Release>;
using Buffer = std::unique_ptr<_cl_mem, Release>;

// Sizes in one to three dimensions. An empty local size leaves the choice to the driver.
using Range = std::vector<std::size_t>;

// An argument that is a pointer to so much local memory.
struct LocalBytes {
  std::size_t size;
};

// The shape of a 2D image.
struct Picture {
  cl_image_format format;
  std::size_t width;
  std::size_t height;
};

void check(cl_int status, const char* call);

[[nodiscard]] std::string read_file(const std::string& path);
// A file from the running program's own folder.
[[nodiscard]] std::string read_own_file(const std::string& name);

[[nodiscard]] constexpr std::size_t round_up(std::size_t size, std::size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

// The first platform's first device, with a context and an in-order queue.
class Device {
 public:
  Device();

  [[nodiscard]] std::string name() const;
  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

  template <typename T>
  [[nodiscard]] T info(cl_device_info query) const {
    T value{};
    check(clGetDeviceInfo(id_, query, sizeof value, &value, nullptr), "clGetDeviceInfo");
    return value;
  }

  // Of the two modules that the build made from `name`.cl, the one with this device's address width.
  [[nodiscard]] std::string read_spirv(const std::string& name) const;
  [[nodiscard]] Program build_spirv(const std::string& module, const std::string& options = "") const;
  [[nodiscard]] Program build_source(const std::string& source, const std::string& options = "") const;
  [[nodiscard]] Program build_binary(const std::string& binary) const;

  // `content` may be null.
  [[nodiscard]] Buffer create_buffer(std::size_t size, const void* content = nullptr) const;
  template <typename T>
  [[nodiscard]] Buffer upload(const std::vector<T>& values) const {
    return create_buffer(values.size() * sizeof(T), values.data());
  }

  void read(cl_mem buffer, std::span<std::byte> bytes) const;
  template <typename T>
  [[nodiscard]] std::vector<T> download(const Buffer& buffer, std::size_t count) const {
    std::vector<T> values(count);
    read(buffer.get(), std::as_writable_bytes(std::span(values)));
    return values;
  }

  // Rows of pixels lie tightly packed on the host.
  [[nodiscard]] Buffer create_image(const Picture& picture, const void* pixels) const;
  void read_image(cl_mem image, const Picture& picture, void* pixels) const;

  void enqueue(const Kernel& kernel, const Range& global, const Range& local) const;
  void finish() const;

 private:
  [[nodiscard]] Program build(Program program, const std::string& options = "") const;

  cl_device_id id_ = nullptr;
  std::unique_ptr<_cl_context, Release> context_;
  std::unique_ptr<_cl_command_queue, Release> queue_;
};

[[nodiscard]] Kernel create_kernel(const Program& program, const char* name);

void set_argument(const Kernel& kernel, cl_uint index, const Buffer& buffer);
void set_argument(const Kernel& kernel, cl_uint index, LocalBytes bytes);
template <typename T>
void set_argument(const Kernel& kernel, cl_uint index, const T& value) {
  check(clSetKernelArg(kernel.get(), index, sizeof(T), &value), "clSetKernelArg");
}

template <typename... Arguments>
void set_arguments(const Kernel& kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (set_argument(kernel, index++, arguments), ...);
}

}  // namespace teracl::samples
