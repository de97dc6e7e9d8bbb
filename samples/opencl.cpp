#include "samples/opencl.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <system_error>

namespace teracl::samples {
namespace {

// Calls a function whose last parameter receives the status.
template <typename Function, typename... Arguments>
auto create(const char* name, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* object = function(arguments..., &status);
  check(status, name);
  return std::unique_ptr<std::remove_pointer_t<decltype(object)>, Release>(object);
}

template <typename Function, typename... Arguments>
std::string query_text(const char* name, Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), name);
  std::vector<char> text(size + 1);
  check(function(arguments..., size, text.data(), nullptr), name);
  return text.data();
}

}  // namespace

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed with error " + std::to_string(status));
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string read_own_file(const std::string& name) {
  return read_file(std::filesystem::read_symlink("/proc/self/exe").parent_path() / name);
}

Device::Device() {
  cl_platform_id platform = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) {
    throw std::runtime_error(
        "there is no OpenCL platform; to use a build of TeraCL, set OCL_ICD_VENDORS=build/vendors");
  }
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id_, nullptr), "clGetDeviceIDs");
  context_ = create("clCreateContext", clCreateContext, nullptr, 1, &id_, nullptr, nullptr);
  queue_ = create("clCreateCommandQueueWithProperties", clCreateCommandQueueWithProperties, context(), id_, nullptr);
}

std::string Device::name() const { return query_text("clGetDeviceInfo", clGetDeviceInfo, id_, CL_DEVICE_NAME); }

std::string Device::read_spirv(const std::string& name) const {
  return read_own_file(name + "." + std::to_string(info<cl_uint>(CL_DEVICE_ADDRESS_BITS)) + ".spv");
}

Program Device::build_spirv(const std::string& module, const std::string& options) const {
  return build(create("clCreateProgramWithIL", clCreateProgramWithIL, context(), module.data(), module.size()),
               options);
}

Program Device::build_source(const std::string& source, const std::string& options) const {
  const char* text = source.c_str();
  return build(create("clCreateProgramWithSource", clCreateProgramWithSource, context(), 1, &text, nullptr), options);
}

Program Device::build_binary(const std::string& binary) const {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  return build(
      create("clCreateProgramWithBinary", clCreateProgramWithBinary, context(), 1, &id_, &size, &bytes, nullptr));
}

Program Device::build(Program program, const std::string& options) const {
  const cl_int status = clBuildProgram(program.get(), 1, &id_, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw std::runtime_error("the build failed: " + query_text("clGetProgramBuildInfo", clGetProgramBuildInfo,
                                                               program.get(), id_, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "clBuildProgram");
  return program;
}

Buffer Device::create_buffer(std::size_t size, const void* content) const {
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (content != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
  return create("clCreateBuffer", clCreateBuffer, context(), flags, size, const_cast<void*>(content));
}

void Device::read(cl_mem buffer, std::span<std::byte> bytes) const {
  check(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
}

Buffer Device::create_image(const Picture& picture, const void* pixels) const {
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = picture.width;
  shape.image_height = picture.height;
  return create("clCreateImage", clCreateImage, context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &picture.format,
                &shape, const_cast<void*>(pixels));
}

void Device::read_image(cl_mem image, const Picture& picture, void* pixels) const {
  const Range origin{0, 0, 0};
  const Range region{picture.width, picture.height, 1};
  check(clEnqueueReadImage(queue(), image, CL_TRUE, origin.data(), region.data(), 0, 0, pixels, 0, nullptr, nullptr),
        "clEnqueueReadImage");
}

void Device::enqueue(const Kernel& kernel, const Range& global, const Range& local) const {
  check(clEnqueueNDRangeKernel(queue(), kernel.get(), global.size(), nullptr, global.data(),
                               local.empty() ? nullptr : local.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

void Device::finish() const { check(clFinish(queue()), "clFinish"); }

Kernel create_kernel(const Program& program, const char* name) {
  return create("clCreateKernel", clCreateKernel, program.get(), name);
}

void set_argument(const Kernel& kernel, cl_uint index, const Buffer& buffer) {
  set_argument(kernel, index, buffer.get());
}

void set_argument(const Kernel& kernel, cl_uint index, LocalBytes bytes) {
  check(clSetKernelArg(kernel.get(), index, bytes.size, nullptr), "clSetKernelArg");
}

}  // namespace teracl::samples
