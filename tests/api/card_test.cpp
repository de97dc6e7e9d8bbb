// What a card finds hard: kernels that strain its lack of flat memory and of jumps, and its faults.
#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>

#include "kmd_shim/virtual/control.h"
#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Card : public ApiTest {
 protected:
  void SetUp() override {
    if (!on_gpu()) GTEST_SKIP() << "needs a card";
  }
};

TEST_F(Card, ChoosesAmongFortyBuffersAndNullAtRunTime) {
  constexpr cl_uint kBuffers = 40;
  std::string parameters;
  std::string names;
  for (cl_uint i = 0; i < kBuffers; ++i) {
    parameters += fmt::format("global int* b{}, ", i);
    names += fmt::format("b{}, ", i);
  }
  const Kernel chooser = kernel(fmt::format(R"(kernel void k({} global int* none) {{
      global int* all[] = {{{} none}};
      global int* mine = all[get_global_id(0)];
      if (mine != 0) *mine = get_global_id(0) + 1;
    }})",
                                            parameters, names));
  std::vector<Buffer> buffers;
  for (cl_uint i = 0; i <= kBuffers; ++i) {
    cl_mem handle = i < kBuffers ? buffers.emplace_back(zeros(4)).get() : nullptr;
    check(clSetKernelArg(chooser, i, sizeof(cl_mem), static_cast<const void*>(&handle)));
  }
  launch(chooser, {{kBuffers + 1}});
  for (cl_uint i = 0; i < kBuffers; ++i) EXPECT_THAT(read<cl_uint>(buffers[i]), ElementsAre(i + 1));
}

TEST_F(Card, ReadsAMebibyteOfConstantData) {
  EXPECT_THAT(run<cl_int>(R"(constant int table[1 << 18] = {[0] = 5, [1 << 17] = 6};
      kernel void k(global int* out) { out[get_global_id(0)] = table[get_global_id(0) << 16]; })",
                          4, {{4}}),
              ElementsAre(5, 0, 6, 0));
}

TEST_F(Card, RunsTwentyNestedLoopsAroundAHundredNestedBranches) {
  std::string source = "kernel void k(volatile global uint* out, uint one) { const uint id = get_global_id(0);";
  for (int depth = 0; depth < 20; ++depth) source += fmt::format("for (uint i{0} = 0; i{0} < one; ++i{0})", depth);
  for (int depth = 0; depth < 100; ++depth) source += fmt::format("if (id > {}) {{ ++out[id];", depth);
  for (int depth = 0; depth < 100; ++depth) source += "++out[id]; }";
  std::vector<cl_uint> expected(128);
  for (cl_uint id = 0; id < expected.size(); ++id) expected[id] = 2 * std::min(id, 100U);
  EXPECT_EQ(run<cl_uint>(source + "}", expected.size(), {{expected.size()}}, cl_uint{1}), expected);
}

TEST_F(Card, StatesItsPlaceOnTheBus) {
  ASSERT_TRUE(has_extension("cl_khr_pci_bus_info"));
  cl_uint bus = 0;
  for (cl_device_id device : all_devices()) {
    if (query<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) != CL_DEVICE_TYPE_GPU) continue;
    EXPECT_EQ(query<cl_device_pci_bus_info_khr>(clGetDeviceInfo, device, CL_DEVICE_PCI_BUS_INFO_KHR).pci_bus, ++bus);
  }
}

TEST_F(Card, AResetFailsTheEventAndTheCallbackSaysWhy) {
  const Kernel store = kernel("kernel void k(global int* out) { *out = 1; }");
  const Buffer out = zeros(4);
  launch(store, {{1}}, out);
  ASSERT_TRUE(vgpu::inject_fault("reset:1"));
  cl_event handle = nullptr;
  check(enqueue(queue_, store, {{1}}, {}, &handle));
  const Event launched(handle);
  EXPECT_EQ(clWaitForEvents(1, &handle), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(query<cl_int>(clGetEventInfo, handle, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(messages(), HasSubstr("the GPU was reset"));
}

}  // namespace
}  // namespace teracl::test
