#include "tests/api/fixture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <spirv-tools/libspirv.hpp>
#include <stdexcept>

namespace teracl::test {
namespace {

// The virtual card appends a line to this file for each dispatch.
std::uintmax_t dispatch_log_size() {
  const char* path = std::getenv("TERACL_VGPU_STATS");
  return path != nullptr ? std::filesystem::file_size(path) : 0;
}

void CL_CALLBACK append_message(const char* message, const void*, std::size_t, void* messages) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static_cast<std::string*>(messages)->append(message).push_back('\n');
}

template <typename T>
const T* or_null(const std::vector<T>& items) {
  return items.empty() ? nullptr : items.data();
}

}  // namespace

void check(cl_int code, std::source_location where) {
  if (code == CL_SUCCESS) return;
  throw std::runtime_error(fmt::format("OpenCL error {} at {}:{} (TERACL_DEBUG=errors names the cause)", code,
                                       where.file_name(), where.line()));
}

cl_platform_id platform() {
  cl_platform_id first = nullptr;
  check(clGetPlatformIDs(1, &first, nullptr));
  return first;
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
  std::vector<cl_device_id> devices(count);
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
  return devices;
}

std::vector<std::uint32_t> assemble(std::string_view text) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_4);
  std::string problem;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t& position, const char* message) {
    problem += fmt::format("line {}: {}\n", position.line + 1, message);
  });
  std::vector<std::uint32_t> words;
  if (!tools.Assemble(text.data(), text.size(), &words)) throw std::runtime_error(problem);
  return words;
}

ApiTest::ApiTest()
    : device_(all_devices().front()),
      context_(create<Context>(clCreateContext, nullptr, 1, &device_, &append_message, &messages_)),
      queue_(create<Queue>(clCreateCommandQueueWithProperties, context_, device_, nullptr)) {}

bool ApiTest::on_gpu() const {
  return query<cl_device_type>(clGetDeviceInfo, device_, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
}

bool ApiTest::has_extension(std::string_view name) const {
  return std::ranges::any_of(query_list<cl_name_version>(clGetDeviceInfo, device_, CL_DEVICE_EXTENSIONS_WITH_VERSION),
                             [&](const cl_name_version& extension) { return extension.name == name; });
}

bool ApiTest::has_feature(std::string_view name) const {
  return std::ranges::any_of(query_list<cl_name_version>(clGetDeviceInfo, device_, CL_DEVICE_OPENCL_C_FEATURES),
                             [&](const cl_name_version& feature) { return feature.name == name; });
}

Program ApiTest::program_from_source(std::string_view source) const {
  const std::string terminated(source);
  const char* text = terminated.c_str();
  return create<Program>(clCreateProgramWithSource, context_, 1, &text, nullptr);
}

Program ApiTest::program_from_spirv(std::span<const std::uint32_t> words) const {
  return create<Program>(clCreateProgramWithIL, context_, words.data(), words.size_bytes());
}

std::string ApiTest::build_log(cl_program program) const {
  return query_text(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG);
}

void ApiTest::build(cl_program program, const std::string& options) const {
  const cl_int code = clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  if (code != CL_SUCCESS)
    throw std::runtime_error(fmt::format("the build failed with {}:\n{}", code, build_log(program)));
}

Kernel ApiTest::kernel_of(cl_program program, const std::string& name) const {
  return create<Kernel>(clCreateKernel, program, name.c_str());
}

Kernel ApiTest::kernel(std::string_view source, const std::string& options) const {
  const Program program = program_from_source(source);
  build(program, options);
  return kernel_of(program);
}

Kernel ApiTest::spirv_kernel(std::string_view assembly) const {
  const Program program = program_from_spirv(assemble(assembly));
  build(program);
  return kernel_of(program);
}

Buffer ApiTest::zeros(std::size_t bytes) const {
  return create<Buffer>(clCreateBuffer, context_, CL_MEM_READ_WRITE, bytes, nullptr);
}

cl_int ApiTest::enqueue(cl_command_queue queue, cl_kernel kernel, const Range& range,
                        const std::vector<cl_event>& wait_list, cl_event* event) {
  return clEnqueueNDRangeKernel(queue, kernel, range.global.size(), or_null(range.offset), or_null(range.global),
                                or_null(range.local), wait_list.size(), or_null(wait_list), event);
}

void ApiTest::launch_and_wait(cl_kernel kernel, const Range& range) const {
  const std::uintmax_t log_size = dispatch_log_size();
  cl_int code = enqueue(queue_, kernel, range);
  if (code == CL_SUCCESS) code = clFinish(queue_);
  if (code != CL_SUCCESS) throw std::runtime_error(fmt::format("the launch failed with {}:\n{}", code, messages_));
  if (on_gpu() && std::getenv("TERACL_VGPU_STATS") != nullptr) {
    EXPECT_GT(dispatch_log_size(), log_size) << "the card saw no dispatch";
  }
}

}  // namespace teracl::test
