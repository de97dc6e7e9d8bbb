#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::ElementsAre;
using Launch = ApiTest;

TEST_F(Launch, CoversThreeDimensionsWithAnOffset) {
  const auto ids = run<cl_uint>(R"(kernel void k(global uint* out) {
      size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
      out[(z - 30) * 24 + (y - 20) * 6 + x - 10] = z * 10000 + y * 100 + x; })",
                                48, {{6, 4, 2}, {3, 2, 1}, {10, 20, 30}});
  for (cl_uint i = 0; i < 48; ++i) EXPECT_EQ(ids[i], (i / 24 + 30) * 10000 + (i / 6 % 4 + 20) * 100 + i % 6 + 10);
}

TEST_F(Launch, PassesEveryKindOfArgument) {
  struct Pair {
    cl_char small;
    cl_long large;
  };
  const auto results = run<cl_long>(R"(typedef struct { char small; long large; } Pair;
      kernel void k(global long* out, char c, constant int* table, int3 v, Pair p, local int* shared, global int* none) {
        shared[get_local_id(0)] = table[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = c + shared[1 - get_local_id(0)] + v.z + p.small + p.large + (none == 0); })",
                                    2, {{2}, {2}}, cl_char{-2}, buffer<cl_int>({10, 20}), cl_int3{{0, 0, 300}},
                                    Pair{4, 1LL << 40}, Local{8}, cl_mem{});
  EXPECT_THAT(results, ElementsAre((1LL << 40) + 323, (1LL << 40) + 313));
}

TEST_F(Launch, LocalLoadsSeeStoresToScatteredPlaces) {
  const auto values = run<cl_int>(R"(kernel void k(global int4* out) {
      local int4 ring[8];
      size_t id = get_local_id(0), next = (id + 3) % 8;
      ring[next] = (int)next * 4 + (int4)(1, 2, 3, 4);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[id] = ring[id]; })",
                                  32, {{8}, {8}});
  for (cl_int i = 0; i < 32; ++i) EXPECT_EQ(values[i], i + 1);
}

TEST_F(Launch, WipesTheCardsLocalMemoryOnlyIfAGroupDoesNotClearItsOwn) {
  const char* log = std::getenv("TERACL_VGPU_STATS");  // It gets a line for each dispatch.
  if (!on_gpu() || log == nullptr) GTEST_SKIP() << "needs the virtual card's counts";
  const Kernel peek = kernel("kernel void k(global int* out, volatile local int* words) { *out = words[1]; }");
  const Buffer out = zeros(4);
  std::ignore = read<cl_int>(out);
  for (const auto [bytes, expected] : {std::pair(64U * 16, 1), {(64 * 16) + 1, 2}}) {
    std::ifstream new_lines(log, std::ios::ate);
    launch(peek, {{64}, {64}}, out, Local{bytes});
    EXPECT_EQ(std::count(std::istreambuf_iterator<char>(new_lines), {}, '\n'), expected) << bytes;
  }
}

TEST_F(Launch, TakesArgumentsAsTheyAreWhenEnqueued) {
  const Kernel store = kernel("kernel void k(global int* out, int at, int value) { out[at] += value; }");
  const Buffer first = zeros(8);
  const Buffer second = zeros(8);
  const auto gate = create<Event>(clCreateUserEvent, context_);
  for (const auto& [out, at, value] :
       {std::tuple{first.get(), 0, 1}, {first, 0, 1}, {first, 1, 1}, {first, 1, 5}, {second, 1, 5}}) {
    set_arguments(store, out, at, value);
    check(enqueue(queue_, store, {{1}}, {gate}));
  }
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read<cl_int>(first), ElementsAre(2, 6));
  EXPECT_THAT(read<cl_int>(second), ElementsAre(0, 5));
}

TEST_F(Launch, RefusesBadArgumentsAndRanges) {
  const Kernel k = kernel("kernel void k(global int* out, local int* scratch, int n) { *out = n; }");
  const Buffer out = zeros(4);
  const cl_long wide = 0;
  EXPECT_EQ(enqueue(queue_, k, {{1}}), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(clSetKernelArg(k, 3, 4, &wide), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(k, 2, 8, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(k, 1, 4, &wide), CL_INVALID_ARG_VALUE);
  set_arguments(k, out, Local{SIZE_MAX}, 1);
  EXPECT_EQ(enqueue(queue_, k, {{1}}), CL_OUT_OF_RESOURCES);
  set_arguments(k, out, Local{4}, 1);
  const auto most = query<std::size_t>(clGetDeviceInfo, device_, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(queue_, k, {{1, 1, 1, 1}}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(enqueue(queue_, k, {{10}, {3}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(queue_, k, {{most, 2}, {most, 2}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(queue_, k, {{most + 1}, {most + 1}}), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(enqueue(queue_, k, {{2}, {}, {SIZE_MAX}}), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(enqueue(queue_, k, {{0}}), CL_SUCCESS);
  EXPECT_THAT(read<cl_int>(out), ElementsAre(0));
}

TEST_F(Launch, UsesTheRequiredOrTheSuggestedLocalSize) {
  const Buffer out = zeros(4);
  const Kernel fixed =
      kernel("kernel __attribute__((reqd_work_group_size(6, 1, 1))) void k(global int* n) { *n = get_local_size(0); }");
  launch(fixed, {{12}}, out);
  EXPECT_THAT(read<cl_int>(out), ElementsAre(6));
  EXPECT_EQ(enqueue(queue_, fixed, {{12}, {4}}), CL_INVALID_WORK_GROUP_SIZE);

  const Kernel open = kernel("kernel void k(global int* n) { *n = get_local_size(0); }");
  const std::size_t global = 3000;
  launch(open, {{global}}, out);
  const auto suggest = reinterpret_cast<clGetKernelSuggestedLocalWorkSizeKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(platform(), "clGetKernelSuggestedLocalWorkSizeKHR"));
  std::size_t local = 0;
  check(suggest(queue_, open, 1, nullptr, &global, &local));
  EXPECT_THAT(read<cl_uint>(out), ElementsAre(local));
}

TEST_F(Launch, ARequiredSizeHoldsInEveryVariant) {
  for (const std::size_t size : {1, 64}) {
    const Kernel ask = kernel("__attribute__((reqd_work_group_size(" + std::to_string(size) + R"(, 1, 1)))
      kernel void k(global uint* out) { out[get_global_id(0)] = get_local_size(0) + 100 * get_local_id(1); })");
    for (const std::size_t offset : {0, 3}) {
      const Buffer out = zeros(4 * (offset + 8192));
      launch(ask, {{8192}, {size}, {offset}}, out);
      std::vector<cl_uint> expected(offset);
      expected.resize(offset + 8192, size);
      EXPECT_TRUE(read<cl_uint>(out) == expected) << size << " " << offset;
    }
  }
}

// A device may regroup such a launch, unless the kernel could tell.
TEST_F(Launch, TinyGroupsRunEachItemOnceAndKeepTheirCount) {
  for (const std::vector<std::size_t>& size : {std::vector<std::size_t>{17011, 1, 1}, {3, 5701, 1}, {7, 5, 503}}) {
    for (const cl_uint counts_groups : {0, 1}) {
      std::vector<cl_uint> expected(size[0] * size[1] * size[2]);
      std::iota(expected.begin(), expected.end(), counts_groups * size[0]);
      EXPECT_TRUE(run<cl_uint>("#define COUNT " + std::to_string(counts_groups) + R"(
        #define ID(axis) (get_global_id(axis) - get_global_offset(axis))
        kernel void k(global uint* out) {
          const uint i = (ID(2) * get_global_size(1) + ID(1)) * get_global_size(0) + ID(0);
          out[i] += i + COUNT * get_num_groups(0);
        })",
                               expected.size(), {size, {1, 1, 1}, {5, 0, 2}}) == expected)
          << size[0] << " " << counts_groups;
    }
  }
}

TEST_F(Launch, HoldsAKernelToTheSubGroupCountThatItRequires) {
  const Kernel k = spirv_kernel(R"(
           OpCapability Addresses
           OpCapability Kernel
           OpCapability SubgroupDispatch
           OpMemoryModel Physical64 OpenCL
           OpEntryPoint Kernel %k "k"
           OpExecutionMode %k SubgroupsPerWorkgroup 2
   %void = OpTypeVoid
   %type = OpTypeFunction %void
      %k = OpFunction %void None %type
  %entry = OpLabel
           OpReturn
           OpFunctionEnd)");
  EXPECT_EQ(query<std::size_t>(clGetKernelSubGroupInfo, k, device_, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0, nullptr), 2);
  const std::size_t many = 256;
  const auto width = query<std::size_t>(clGetKernelSubGroupInfo, k, device_, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                        sizeof many, &many);
  for (const std::size_t items : {width, width + 1, 2 * width, 2 * width + 1}) {
    EXPECT_EQ(enqueue(queue_, k, {{items}, {items}}),
              items > width && items <= 2 * width ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE)
        << items;
  }
  launch(k, {{4 * width}});
}

TEST_F(Launch, GroupsAtTheEdgesMayBeSmaller) {
  const Buffer out = zeros(5 * 3 * 2 * sizeof(cl_uint));
  launch(kernel(R"(kernel void k(global uint* out) { out[get_global_linear_id()] +=
                     get_local_size(0) * 1000 + get_local_size(1) * 100 + get_local_size(2) * 10 + get_group_id(0); })",
                "-cl-std=CL3.0"),
         {{5, 3, 2}, {2, 2, 3}}, out);
  const auto sizes = read<cl_uint>(out);
  for (cl_uint i = 0; i < sizes.size(); ++i) {
    EXPECT_EQ(sizes[i], (i % 5 < 4 ? 2000 : 1000) + (i / 5 % 3 < 2 ? 200 : 100) + 20 + i % 5 / 2) << i;
  }
}

TEST_F(Launch, PrintsWhatItsKernelPrintsByTheTimeItIsFinished) {
  const Kernel greet = kernel(R"(kernel void k(int n) { printf("%s %d %v2hhx\n", "hello", n, (uchar2)(10, 11)); })");
  ::testing::internal::CaptureStdout();
  launch(greet, {{1}}, 1);
  launch(greet, {{1}}, 2);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "hello 1 a,b\nhello 2 a,b\n");
}

}  // namespace
}  // namespace teracl::test
