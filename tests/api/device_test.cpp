#include <CL/cl_icd.h>

#include <array>
#include <spirv/unified1/spirv.hpp>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::NotNull;
using Device = ApiTest;

TEST_F(Device, IsTheOnlyOneThatTheEnvironmentAdmits) {
  EXPECT_EQ(query_text(clGetPlatformInfo, platform(), CL_PLATFORM_NAME), "TeraCL");
  const char* admitted = std::getenv("TERACL_DEVICES");
  if (admitted == nullptr) GTEST_SKIP() << "TERACL_DEVICES is not set";
  EXPECT_EQ(all_devices().size(), 1);
  EXPECT_EQ(on_gpu(), std::string_view(admitted) == "gpu");
  cl_device_id other = nullptr;
  EXPECT_EQ(clGetDeviceIDs(platform(), on_gpu() ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, 1, &other, nullptr),
            CL_DEVICE_NOT_FOUND);
}

TEST_F(Device, AnswersEveryQueryOfTheStandard) {
  for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; ++name) {
    // The standard leaves this number to no query.
    if (name == 0x105F) continue;
    std::size_t size = 0;
    EXPECT_EQ(clGetDeviceInfo(device_, name, 0, nullptr, &size), CL_SUCCESS) << std::hex << name;
  }
}

TEST_F(Device, RefusesAnUnknownQueryAndTooLittleRoom) {
  std::array<char, 2> text{'a', 'b'};
  EXPECT_EQ(clGetDeviceInfo(device_, 0x7777, text.size(), text.data(), nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceInfo(device_, CL_DEVICE_VERSION, text.size(), text.data(), nullptr), CL_INVALID_VALUE);
  EXPECT_THAT(text, ElementsAre('a', 'b'));
}

TEST_F(Device, ReportsWhatApplicationsRelyOn) {
  EXPECT_THAT(query_text(clGetDeviceInfo, device_, CL_DRIVER_VERSION), MatchesRegex("[0-9.]+\\+[0-9a-f]{12}"));
  EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, device_, CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT), 1);
  EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, device_, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT), 1);
  cl_uint count = 0;
  EXPECT_EQ(clGetDeviceIDs(platform(), ~cl_device_type{0}, 0, nullptr, &count), CL_SUCCESS);
  EXPECT_EQ(count, all_devices().size());
  EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, device_, CL_DEVICE_ADDRESS_BITS), on_gpu() ? 32 : 64);
  EXPECT_TRUE(has_extension("cl_khr_il_program"));
  EXPECT_NE(clGetExtensionFunctionAddressForPlatform(platform(), "clCreateProgramWithILKHR"), nullptr);
  EXPECT_EQ(clGetExtensionFunctionAddressForPlatform(platform(), "clNoSuchCallKHR"), nullptr);
}

TEST_F(Device, ListsTheSpirvCapabilitiesOfItsFeatures) {
  constexpr cl_device_info kInstructionSets = 0x12B9;
  constexpr cl_device_info kCapabilities = 0x12BB;
  EXPECT_STREQ(query<const char*>(clGetDeviceInfo, device_, kInstructionSets), "OpenCL.std");
  const auto capabilities = query_list<cl_uint>(clGetDeviceInfo, device_, kCapabilities);
  const auto has = [&](spv::Capability capability) { return std::ranges::count(capabilities, capability) == 1; };
  EXPECT_TRUE(has(spv::CapabilityKernel));
  EXPECT_EQ(has(spv::CapabilityFloat16), has_extension("cl_khr_fp16"));
  EXPECT_FALSE(has(spv::CapabilityPipes));
}

TEST_F(Device, FillsEveryEntryOfTheLoadersTable) {
  void* const* table = *reinterpret_cast<void* const* const*>(device_);
  EXPECT_THAT(std::vector(table, table + sizeof(cl_icd_dispatch) / sizeof(void*)), Each(NotNull()));
}

TEST_F(Device, RefusesOptionalFeaturesThatItLacks) {
  EXPECT_EQ(refusal(clCreatePipe, context_, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context_, device_, queue_), CL_INVALID_OPERATION);
  const std::array<cl_queue_properties, 3> on_device{CL_QUEUE_PROPERTIES,
                                                     CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  EXPECT_EQ(refusal(clCreateCommandQueueWithProperties, context_, device_, on_device.data()),
            CL_INVALID_QUEUE_PROPERTIES);
}

TEST_F(Device, RefusesHandlesOfAnotherType) {
  const Buffer buffer = zeros(4);
  EXPECT_EQ(clRetainContext(reinterpret_cast<cl_context>(queue_.get())), CL_INVALID_CONTEXT);
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(buffer.get())), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clReleaseMemObject(reinterpret_cast<cl_mem>(context_.get())), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clReleaseEvent(reinterpret_cast<cl_event>(device_)), CL_INVALID_EVENT);
  EXPECT_EQ(clReleaseProgram(reinterpret_cast<cl_program>(buffer.get())), CL_INVALID_PROGRAM);
  EXPECT_EQ(clReleaseKernel(reinterpret_cast<cl_kernel>(platform())), CL_INVALID_KERNEL);
  EXPECT_EQ(clReleaseSampler(reinterpret_cast<cl_sampler>(buffer.get())), CL_INVALID_SAMPLER);
  EXPECT_EQ(clRetainDevice(reinterpret_cast<cl_device_id>(context_.get())), CL_INVALID_DEVICE);
}

TEST_F(Device, TellsTheContextWhyACallFailed) {
  EXPECT_EQ(refusal(clCreateBuffer, context_, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_THAT(messages(), HasSubstr("clCreateBuffer"));
  EXPECT_THAT(messages(), HasSubstr("not 0"));
}

TEST_F(Device, KeepsAContextUntilItsQueueIsReleased) {
  bool is_destroyed = false;
  check(clSetContextDestructorCallback(
      context_, [](cl_context, void* flag) { *static_cast<bool*>(flag) = true; }, &is_destroyed));
  cl_context handle = context_;
  context_.reset();
  EXPECT_EQ(clReleaseContext(handle), CL_INVALID_CONTEXT);
  EXPECT_EQ(query<cl_uint>(clGetContextInfo, query<cl_context>(clGetCommandQueueInfo, queue_, CL_QUEUE_CONTEXT),
                           CL_CONTEXT_NUM_DEVICES),
            1);
  EXPECT_FALSE(is_destroyed);
  queue_.reset();
  EXPECT_TRUE(is_destroyed);
}

TEST_F(Device, KeepsAContextToHearOfAFailedCallWhoseCallbackReleasedEverything) {
  const auto note_end = [](cl_context, void* text) { *static_cast<std::string*>(text) += "The end."; };
  check(clSetContextDestructorCallback(context_, note_end, &messages_));
  Program program = program_from_source("int (");
  queue_.reset();
  context_.reset();
  const auto release = [](cl_program, void* owner) { static_cast<Program*>(owner)->reset(); };
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, release, &program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(messages(), HasSubstr("clBuildProgram"));
  EXPECT_THAT(messages(), ::testing::EndsWith("The end."));
}

TEST_F(Device, SubDevicesShareBuffersAndTheirParentsBuild) {
  const std::array<cl_device_partition_property, 3> equally{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  const auto count = query<cl_uint>(clGetDeviceInfo, device_, CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
  std::vector<cl_device_id> devices(count + 1, device_);
  const cl_int code = clCreateSubDevices(device_, equally.data(), count + 1, devices.data(), nullptr);
  ASSERT_EQ(code, count == 0 ? CL_INVALID_VALUE : CL_SUCCESS);
  if (count == 0) return;
  EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, devices[0], CL_DEVICE_MAX_COMPUTE_UNITS), 1);
  EXPECT_EQ(query<cl_device_id>(clGetDeviceInfo, devices[1], CL_DEVICE_PARENT_DEVICE), device_);

  const std::array members{devices[0], devices[1], device_};
  context_ = create<Context>(clCreateContext, nullptr, members.size(), members.data(), nullptr, nullptr);
  const Program program = program_from_source("kernel void k(global int* n) { *n += 7; }");
  check(clBuildProgram(program, 1, &device_, "", nullptr, nullptr));
  cl_int total = 0;
  const auto counter = create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, sizeof total, &total);
  for (cl_device_id member : members) {
    queue_ = create<Queue>(clCreateCommandQueue, context_, member, 0);
    launch(kernel_of(program), {{1}}, counter);
  }
  EXPECT_THAT(read<cl_int>(counter), ElementsAre(21));
  for (cl_device_id part : std::span(devices).first(count)) check(clReleaseDevice(part));
}

}  // namespace
}  // namespace teracl::test
