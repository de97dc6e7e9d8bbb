#include "compiler/passes/lower_kernel.h"

#include <gmock/gmock.h>

#include "compiler/bitcode.h"
#include "compiler/passes/lowering_passes.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The last kernel, once it is seen to meet the contract both with and without optimisation.
std::string lowered(const Module& program, LoweringOptions options = {}) {
  std::string text;
  for (const bool optimize : {false, true}) {
    options.optimize = optimize;
    const LoweredKernel kernel = lower_kernel(program, program.kernels.back(), options);
    check_contract(*kernel.entry);
    EXPECT_EQ(kernel.entry->arg_size(), program.kernels.back().parameters.size());
    text = to_text(*kernel.module);
  }
  return text;
}

std::string lowered(std::string_view source, std::string_view build_options = "", const LoweringOptions& options = {}) {
  return lowered(build(source, build_options), options);
}

std::size_t count(std::string_view text, std::string_view piece) { return llvm::StringRef(text).count(piece); }

TEST(LowerKernel, InlinesEverythingAndKeepsNothingOfOtherKernels) {
  EXPECT_THAT(lowered("constant int unrelated[] = {1, 2}; kernel void other(global int* p) { *p = unrelated[*p]; }\n"
                      "__attribute__((noinline, optnone)) int f(int x) { return x * 6; }\n"
                      "kernel void inner(global int* p) { *p = f(7); } kernel void outer(global int* p) { inner(p); }"),
              AllOf(HasSubstr("store i32 42"), Not(HasSubstr("unrelated")), Not(HasSubstr("call "))));
}

TEST(LowerKernel, KeepsTheFlagsAndWidthOfIndexArithmetic) {
  EXPECT_THAT(lowered("kernel void k(global float* p, int n) { int i = get_global_id(0); p[i] = p[i + n]; }"),
              AllOf(HasSubstr("add nsw i32"), HasSubstr("sext i32"), HasSubstr("getelementptr inbounds"),
                    Not(HasSubstr("ashr"))));
}

TEST(LowerKernel, ScalarisesArithmeticButNotMemoryAccesses) {
  const std::string text = lowered("kernel void k(global float4* p, float4 v, int i) { p[0] = p[1].wzyx + v[i]; }");
  EXPECT_EQ(count(text, "fadd float"), 4U);
  EXPECT_EQ(count(text, "load <4 x float>"), 1U);
  EXPECT_EQ(count(text, "store <4 x float>"), 1U);
}

TEST(LowerKernel, PrivateArraysInConstantLoopsBecomeRegisters) {
  const std::string text = lowered(R"(kernel void k(global float* p, int n) {
    float sums[8][4] = {{0}};
    for (int step = 0; step < n; ++step)
      for (int y = 0; y < 8; ++y)
        for (int x = 0; x < 4; ++x) sums[y][x] += p[step + y] * p[step + x];
    for (int i = 0; i < 32; ++i) p[i] = sums[i / 4][i % 4]; })");
  EXPECT_THAT(text, Not(HasSubstr("alloca")));
  EXPECT_EQ(count(text, "call float @llvm.fmuladd"), 32U);
}

TEST(LowerKernel, UnrollsOnlyWhatIsSmallOrAskedFor) {
  const auto stores = [](const std::string& loop) {
    return count(lowered("kernel void k(global int* p) {\n" + loop + " p[i * p[-1]] = i; }"), "store");
  };
  EXPECT_EQ(stores("for (int i = 0; i < 4; ++i)"), 4U);
  EXPECT_EQ(stores("#pragma nounroll\nfor (int i = 0; i < 4; ++i)"), 1U);
  EXPECT_EQ(stores("for (int i = 0; i < 100; ++i)"), 1U);
  EXPECT_EQ(stores("#pragma unroll\nfor (int i = 0; i < 100; ++i)"), 100U);
  EXPECT_EQ(stores("#pragma unroll\nfor (int i = 0; i < 1000000; ++i)"), 1U);
}

TEST(LowerKernel, NeverCopiesABarrier) {
  EXPECT_EQ(count(lowered(R"(kernel void k(local int* p) {
    const bool first = get_local_id(0) == 0;
    for (int i = 0; i < 2; ++i) {
      if (first) p[0] = i;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (first) p[1] = p[2];
    } })"),
                  "call void @__teracl_barrier"),
            1U);
}

TEST(LowerKernel, RestrictDoesNotCarryAValueAcrossABarrier) {
  const auto loads = [](const std::string& between) {
    return count(lowered("void f(global int* restrict p, global int* restrict q) { q[0] = p[0]; " + between +
                         " q[1] = p[0]; } kernel void k(global int* restrict p, global int* restrict q) { f(p, q); }"),
                 "load");
  };
  EXPECT_EQ(loads(""), 1U);
  EXPECT_EQ(loads("barrier(CLK_GLOBAL_MEM_FENCE);"), 2U);
}

TEST(LowerKernel, KnowsWhichAddressSpacesMayAlias) {
  const auto loads = [](const std::string& space) {
    return count(lowered("kernel void k(" + space + " int* p, global float* q) { q[0] = p[0]; q[1] = p[0]; }"), "load");
  };
  EXPECT_EQ(loads("local"), 1U);
  EXPECT_EQ(loads("global"), 2U);
}

TEST(LowerKernel, KnowsThatDistinctBuffersDoNotAliasBetweenBarriers) {
  const std::string source =
      "kernel void k(global int* p, global int* q) { q[0] = p[0]; q[1] = p[0];\n"
      "barrier(CLK_GLOBAL_MEM_FENCE); q[2] = p[0]; q[3] = p[0]; }";
  EXPECT_EQ(count(lowered(source), "load"), 4U);
  EXPECT_EQ(count(lowered(source, "", {.distinct_buffers = true}), "load"), 2U);
}

TEST(LowerKernel, KeepsThePathToADivisionByZero) {
  EXPECT_THAT(lowered("kernel void k(global int* p, int n) { int count = 0; if (n > 3) count = p[2]; else p[1] = 77;\n"
                      "p[0] = n / count; }"),
              HasSubstr("store i32 77"));
  EXPECT_THAT(lowered("kernel void k(global int* p, int n) { int count = 0; if (n > 3) count = p[2];\n"
                      "p[0] = n / count; }"),
              HasSubstr("br i1"));
}

TEST(LowerKernel, LeavesNoConstantThatUsesAVariable) {
  EXPECT_THAT(
      lowered("kernel void k(global int* p) { local int l[4]; l[2] = *p; barrier(CLK_LOCAL_MEM_FENCE); *p = l[1]; }"),
      HasSubstr("= getelementptr"));
}

TEST(LowerKernel, CopiesAStructArgumentOnlyIfItIsWritten) {
  const std::string start = "typedef struct { int a[100]; } S; kernel void k(global int* p, S s) { ";
  EXPECT_THAT(lowered(start + "p[0] = s.a[p[1]]; }"), Not(HasSubstr("alloca")));
  EXPECT_THAT(lowered(start + "s.a[p[2]] = 1; p[0] = s.a[p[1]]; }"), HasSubstr("alloca [400 x i8]"));
}

TEST(LowerKernel, ResolvesGenericPointers) {
  EXPECT_THAT(lowered("void add(int* to, const int* from) { *to += *from + (to_local(to) != 0); }\n"
                      "kernel void k(global int* p, local int* q) { int n = 1; add(&n, p); add(q, &n); }",
                      "-cl-std=CL2.0"),
              AllOf(Not(HasSubstr("addrspace(4)")), Not(HasSubstr("alloca"))));
}

TEST(LowerKernel, ReachesProgramDataThroughItsParameter) {
  EXPECT_THAT(
      lowered("constant char* constant names[] = {\"a\", \"b\"}; int total;\n"
              "kernel void k(int i) { total += *names[i]; }",
              "-cl-std=CL2.0"),
      AllOf(Not(HasSubstr("@total")), Not(HasSubstr("@names")), HasSubstr("addrspacecast ptr addrspace(1) %1")));
}

TEST(LowerKernel, FoldsAKnownLocalSize) {
  const std::string kernel =
      "kernel void k(global int* p) { *p = get_local_size(0) + get_local_id(1) + get_local_id(0) / 64; }";
  EXPECT_THAT(lowered(kernel, "", {.local_size = Extent{64, 1, 1}}), HasSubstr("store i32 64"));
  const std::string required = "__attribute__((reqd_work_group_size(8, 1, 1))) " + kernel;
  EXPECT_THAT(lowered(required), HasSubstr("store i32 8"));
  // The last group of a non-uniform launch is smaller.
  EXPECT_THAT(lowered(required, "-cl-std=CL3.0"), HasSubstr("__teracl_local_size"));
}

TEST(LowerKernel, TakesStructValuesAndMemoryIntrinsicsFromIr) {
  EXPECT_THAT(lowered(link_alone(compile_ir(R"(
    define spir_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, {i8, i32} %pair, i32 %n) {
      store {i8, i32} %pair, ptr addrspace(1) %p
      call void @llvm.memmove(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n, i1 false)
      call void @llvm.memset(ptr addrspace(1) %q, i8 1, i32 %n, i1 false)
      ret void })"))),
              HasSubstr("byval([8 x i8])"));
}

TEST(LowerKernel, NamesWhatNoBackEndCouldCompile) {
  EXPECT_THAT(
      failure_of([] { return lowered("kernel void k(global ulong* p) { *p = __builtin_readcyclecounter(); }"); }),
      HasSubstr("llvm.readcyclecounter"));
}

}  // namespace
}  // namespace teracl::compiler
