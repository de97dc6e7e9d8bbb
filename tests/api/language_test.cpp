// What the shared passes must keep true of a program's meaning.
#include <gmock/gmock.h>

#include <numeric>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Language = ApiTest;

TEST_F(Language, EachItemHasItsOwnCopyOfAStructArgument) {
  std::array<cl_int, 100> record{};
  std::iota(record.begin(), record.end(), 0);
  const std::vector<cl_int> results = run<cl_int>(R"(
    typedef struct { int a[100]; } Record;
    int spoil(Record r, int i) { r.a[i] = -1; return r.a[i + 1]; }
    kernel void k(global int* out, Record r) {
      const int i = get_global_id(0);
      r.a[i] += 1000;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = spoil(r, i) + r.a[i] + r.a[i + 1] - 3 * i;
    })",
                                                  64, {{64}, {32}}, record);
  EXPECT_THAT(results, Each(1002));
}

TEST_F(Language, NanIsAConstantExpression) {
  EXPECT_THAT(run<float>("constant float table[] = {1, NAN};"
                         "kernel void k(global float* out) { out[get_global_id(0)] = table[get_global_id(0)]; }",
                         2, {{2}}),
              ElementsAre(1, testing::IsNan()));
}

TEST_F(Language, StructsOfAnySizeAndAlignmentAreCopiedWhole) {
  for (const int size : {1, 3, 22, 67, 301}) {
    for (const char* alignment : {"1", "2", "16"}) {
      const int stride = (size + std::stoi(alignment) - 1) / std::stoi(alignment) * std::stoi(alignment);
      std::vector<cl_uchar> bytes(std::size_t{4} * stride);
      std::iota(bytes.begin(), bytes.end(), 1);
      const Buffer records = buffer(bytes);
      launch(kernel(R"(typedef struct __attribute__((aligned(ALIGNMENT))) { uchar bytes[SIZE]; } Record;
                       kernel void k(global Record* r) { r[2 * get_global_id(0)] = r[2 * get_global_id(0) + 1]; })",
                    "-DSIZE=" + std::to_string(size) + " -DALIGNMENT=" + alignment),
             {{2}}, records);
      const std::vector<cl_uchar> results = read<cl_uchar>(records);
      for (int record = 0; record < 4; ++record) {
        EXPECT_THAT(std::span(results).subspan(record * stride, size),
                    testing::ElementsAreArray(std::span(bytes).subspan((record | 1) * stride, size)));
      }
    }
  }
}

TEST_F(Language, ADivisionByZeroChangesOnlyItsOwnResult) {
  const std::vector<cl_int> results = run<cl_int>(R"(
    kernel void k(global int* out, int n) {
      int count = 0;
      if (n > 3) count = out[2]; else out[1] = 77;
      out[3] = n / count + n % count + INT_MIN / (count - 1);
      out[0] = count + 5;
    })",
                                                  4, {{1}}, 0);
  EXPECT_THAT(results, ElementsAre(5, 77, 0, testing::_));
}

// Each is constant for all items, or for those that a test of their position picks.
TEST_F(Language, AnUnspecifiedValueMayPickAnElement) {
  for (const std::string_view index :
       {"(int)PICK(1e30f)", "(uchar)PICK(-1.0f)", "(ulong)PICK(NAN)", "convert_int(PICK(1e30f))",
        "PICK(INT_MIN) / PICK(-1)", "PICK(INT_MIN) % PICK(-1)", "PICK(LONG_MIN) / PICK(-1L)", "7 / PICK(0)",
        "x / PICK(0)", "((int2)(7 / PICK(0), x)).x", "(int)(float)(7 / PICK(0))", "over(x, 1) + over(x, PICK(0))",
        "whole(0) + whole(PICK(1e30f))", "((int2)7 / (int2)(1, PICK(0))).y", "((int2)PICK(INT_MIN) / PICK(-1)).y"}) {
    for (const std::string_view pick : {"(v)", "same(v)", "(x > 0 ? v : out[x])", "(x == n ? out[x] : v)"}) {
      const std::string source = "#define PICK(v) " + std::string(pick) + "\n#define INDEX " + std::string(index) + R"(
        int over(int a, int b) { return a / b; }
        int whole(float real) { return real; }
        #define same(v) ({ __typeof__(v) kept = v; kept; })
        kernel void k(global int* out, int n) {
          const int x = get_global_id(0);
          int marks[4] = {0};
          marks[(INDEX) & 3] = 1;
          out[x] = marks[0] + marks[1] + marks[2] + marks[3];
        })";
      EXPECT_THAT(run<cl_int>(source, 256, {{256}, {64}}, 5), testing::Each(1)) << index << " with " << pick;
    }
  }
}

TEST_F(Language, DividesByMinusOneThatIsKnownOnlyAtRunTime) {
  EXPECT_THAT(
      run<cl_int>("kernel void k(global int* out, int d) { out[0] = (7 + *out) / d; out[1] = (7 + out[1]) % d; }", 2,
                  {{1}}, -1),
      ElementsAre(-7, 0));
}

TEST_F(Language, ItemsMaySetDifferentComponentsOfOneVector) {
  EXPECT_THAT(run<cl_int>(R"(
    kernel void k(global int4* out) {
      const int i = get_local_id(0);
      if (i % 4 == 0) out[i / 4].x = 1;
      if (i % 4 == 1) out[i / 4].y = 2;
      if (i % 4 == 2) out[i / 4].z = 3;
    })",
                          8, {{8}, {8}}),
              ElementsAre(1, 2, 3, 0, 1, 2, 3, 0));
}

TEST_F(Language, ItemsMaySetDifferentSwizzlesOfOneVector) {
  EXPECT_THAT(run<cl_int>(R"(
    kernel void k(global int4* out) {
      const int i = get_local_id(0);
      if (i % 2 == 0) out[i / 2].xz = (int2)(1, 2);
      if (i % 2 == 1) out[i / 2].wy = (int2)(3, 4);
    })",
                          8, {{4}, {4}}),
              ElementsAre(1, 4, 2, 3, 1, 4, 2, 3));
}

TEST_F(Language, TheFourthLaneOfAThreeVectorDoesNotSpoilTheOthers) {
  const std::vector<cl_uchar> bytes = run<cl_uchar>(R"(
    kernel void k(global uchar* out, uchar3 v) {
      const int i = get_global_id(0);
      v += (uchar)i;
      ((global uchar2*)out)[i] = v.hi;
      ((global uchar3*)(out + 64))[i] = v;
      ((global uint*)(out + 192))[i] = as_uint(v) & 0xFFFFFF;
    })",
                                                    320, {{32}}, cl_uchar3{{1, 2, 3}});
  for (int i = 0; i < 32; ++i) {
    EXPECT_EQ(bytes[2 * i], i + 3);
    EXPECT_THAT(std::span(bytes).subspan(64 + (4 * i), 3), ElementsAre(i + 1, i + 2, i + 3));
    EXPECT_THAT(std::span(bytes).subspan(192 + (4 * i), 4), ElementsAre(i + 1, i + 2, i + 3, 0));
  }
}

TEST_F(Language, DenormalsAreFlushedWhenAskedAndOtherwiseAsReported) {
  const auto twice_a_denormal = [&](const std::string& options) {
    const Buffer bits = buffer(std::vector<cl_uint>{64});
    launch(kernel("kernel void k(global float* p) { *p += *p; }", options), {{1}}, bits);
    return read<cl_uint>(bits).at(0);
  };
  const auto config = query<cl_device_fp_config>(clGetDeviceInfo, device_, CL_DEVICE_SINGLE_FP_CONFIG);
  EXPECT_EQ(twice_a_denormal("-cl-denorms-are-zero"), 0U);
  EXPECT_EQ(twice_a_denormal(""), (config & CL_FP_DENORM) != 0 ? 128U : 0U);
}

TEST_F(Language, OneBufferMayBeTwoArguments) {
  const Kernel twice = kernel("kernel void k(global int* a, global float* b) { a[0] = 1; b[0] = 2.f; a[1] = a[0]; }");
  const Buffer first = zeros(8);
  const Buffer second = zeros(8);
  launch(twice, {{1}}, first, second);
  EXPECT_THAT(read<cl_int>(first), ElementsAre(1, 1));
  launch(twice, {{1}}, first, first);
  EXPECT_THAT(read<cl_float>(first), ElementsAre(2.F, 2.F));
}

TEST_F(Language, SubBuffersOfTwoArgumentsMayOverlap) {
  const Buffer whole = zeros(96 * sizeof(cl_int));
  const auto words_from = [&](std::size_t first) {
    const cl_buffer_region region{first * sizeof(cl_int), 64 * sizeof(cl_int)};
    return create<Buffer>(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  const Kernel chase = kernel(R"(kernel void k(global int* a, global int* b) {
    size_t i = get_global_id(0);
    a[32 + i] = 1; b[i] += 2; a[i] = a[32 + i];
  })");
  launch(chase, {{32}}, words_from(0), words_from(32));
  std::vector<cl_int> expected(64, 3);
  expected.resize(96);
  EXPECT_EQ(read<cl_int>(whole), expected);
}

TEST_F(Language, RestrictPointersStillShareMemoryAcrossABarrier) {
  EXPECT_THAT(run<cl_int>(R"(
    kernel void k(global int* restrict out, local int* restrict shared) {
      const int i = get_local_id(0);
      shared[i] = 1;
      out[i] = 10;
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      shared[(i + 70) % 128] = 2;
      out[(i + 70) % 128] = 20;
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      out[i] += shared[i];
    })",
                          128, {{128}, {128}}, Local{512}),
              Each(22));
}

TEST_F(Language, ConstantsMayHoldPointers) {
  EXPECT_THAT(run<cl_int>(R"(
    constant short numbers[] = {5, 6, 7};
    typedef struct { char tag; constant short* number; constant char* name; } Entry;
    constant Entry entries[] = {{1, &numbers[2], "ab"}, {2, numbers, "cd"}, {3, 0, "ef"}};
    kernel void k(global int* out) {
      constant Entry* entry = &entries[get_global_id(0)];
      out[get_global_id(0)] = entry->tag * 100 + (entry->number ? *entry->number : 0) * 10 + entry->name[1] - 'a';
    })",
                          3, {{3}}),
              ElementsAre(171, 253, 305));
}

TEST_F(Language, ProgramVariablesLastFromLaunchToLaunchAndKernelToKernel) {
  ASSERT_TRUE(has_feature("__opencl_c_program_scope_global_variables"));
  const Program program = program_from_source(R"(
    int totals[2] = {0, 40};
    global int* global last = &totals[1];
    kernel void add() { static global int calls; *last += ++calls; }
    kernel void get(global int* out) { *out = totals[1]; })");
  build(program, "-cl-std=CL3.0");
  const Buffer result = zeros(4);
  for (int i = 0; i < 2; ++i) launch(kernel_of(program, "add"), {{1}});
  launch(kernel_of(program, "get"), {{1}}, result);
  EXPECT_THAT(read<cl_int>(result), ElementsAre(43));
}

TEST_F(Language, NullIsNullInEveryAddressSpace) {
  const Buffer results = zeros(12);
  launch(kernel(R"(
    kernel void k(global int* out, local int* first, global int* none) {
      int own;
      int* pointers[] = {out, first, &own, none, (local int*)0, 0};
      for (int i = out[0]; i < 6; ++i) {
        out[0] |= (pointers[i] == 0) << i;
        out[1] |= (to_local(pointers[i]) != 0) << i;
        out[2] |= (to_private(pointers[i]) != 0) << i;
      }
    })",
                "-cl-std=CL3.0"),
         {{1}}, results, Local{4}, Buffer());
  EXPECT_THAT(read<cl_int>(results), ElementsAre(0b111000, 0b10, 0b100));
}

TEST_F(Language, TwoHundredConditionalBarriersRun) {
  std::string source = "kernel void k(global int* out, int n) { local int l[64]; int i = get_local_id(0), a = i;\n";
  for (int step = 0; step < 200; ++step) {
    source += "if (n > " + std::to_string(step) +
              ") { l[i] = a; barrier(CLK_LOCAL_MEM_FENCE); a = l[(i + 1) % 64]; barrier(CLK_LOCAL_MEM_FENCE); }\n";
  }
  EXPECT_THAT(run<cl_int>(source + "out[i] = (a - i) & 63; }", 64, {{64}, {64}}, 150), Each(150 % 64));
}

TEST_F(Language, LoopsAndVectorsPastTheLimitsFailTheBuild) {
  const auto loops = [](int depth) {
    std::string source = "kernel void k(global int* p) {";
    while (depth-- > 0) source += "for (int i = 0; i <= p[1]; ++i)";
    return source + "++*p; }";
  };
  EXPECT_THAT(run<cl_int>(loops(20), 2, {{1}}), ElementsAre(1, 0));
  const std::string vector =
      "typedef int V __attribute__((ext_vector_type(1 << 20))); kernel void k(global V* p) { p[0] += p[1]; }";
  for (const std::string& source : {loops(1000), vector}) {
    const Program program = program_from_source(source);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(build_log(program), testing::HasSubstr("limit"));
  }
}

TEST_F(Language, RecursionFailsTheBuild) {
  const Program program =
      program_from_source("int f(int n) { return n ? f(n - 1) : 0; } kernel void k(global int* p) { *p = f(*p); }");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr("f -> f"));
}

}  // namespace
}  // namespace teracl::test
