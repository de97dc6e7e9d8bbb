#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>

#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = Parameter::Kind;
using Source = Parameter::Source;

std::string build_error(std::string_view source, std::string_view options = "", const Features& device = kAllFeatures) {
  return failure_of([&] { return link_alone(compile_object(source, options), device); });
}

Module link_both(const Module& first, const Module& second, std::string_view options = "") {
  return link(std::array{&first, &second}, options, kAllFeatures);
}

auto is_parameter(Kind kind, Source source) {
  return AllOf(Field(&Parameter::kind, kind), Field(&Parameter::source, source));
}

TEST(Link, ResolvesImportsThroughLibraries) {
  const std::string shared = "inline int twice(int x) { return 2 * x; }\n";
  const Module user =
      compile_object(shared + "int f(int); extern constant int c; kernel void k(global int* p) { *p = f(twice(c)); }");
  const Module library = link_both(compile_object(shared + "int g(int); int f(int x) { return twice(g(x)); }"),
                                   compile_object("constant int c = 3; int g(int x) { return x; }"), "-create-library");
  EXPECT_EQ(library.kind, ModuleKind::Library);
  const Module executable = link_both(user, library);
  EXPECT_EQ(executable.kind, ModuleKind::Executable);
  EXPECT_THAT(executable.kernels, ElementsAre(Field(&KernelInfo::name, "k")));
}

TEST(Link, NamesWhatIsUndefinedEvenIfTheHostHasIt) {
  EXPECT_THAT(build_error("int getpid(void); kernel void k(global int* p) { *p = getpid(); }"),
              HasSubstr("undefined function 'getpid', called by 'k'"));
  EXPECT_THAT(build_error("extern constant int lost; kernel void k(global int* p) { *p = lost; }"),
              HasSubstr("undefined variable 'lost'"));
}

TEST(Link, RefusesModulesThatDisagree) {
  const Module first = compile_object("int f(int x) { return x; }");
  EXPECT_THAT(failure_of([&] { return link_both(first, first); }),
              AllOf(HasSubstr("'f'"), HasSubstr("multiply defined")));
  EXPECT_THAT(failure_of([&] { return link_both(first, compile_object("", "", kFewFeatures)); }),
              HasSubstr("32-bit and 64-bit"));
  const Module user = compile_object("int f(float, float); kernel void k(global int* p) { *p = f(1, 2); }");
  EXPECT_THAT(failure_of([&] { return link_both(user, first); }), HasSubstr("conflicting types for function 'f'"));
}

TEST(Link, NamesTheCycleOfARecursion) {
  EXPECT_THAT(build_error("int b(int); int a(int x) { return b(x); } int b(int x) { return x ? a(x - 1) : 0; }\n"
                          "kernel void k(global int* p) { *p = a(*p); }"),
              HasSubstr("a -> b -> a"));
}

TEST(Link, RefusesACallTreeThatCannotBeInlined) {
  std::string source = "int f0(int x) { return x * x; }\n";
  for (int i = 0; i < 80; ++i) source += fmt::format("int f{0}(int x) {{ return f{1}(f{1}(x)); }}\n", i + 1, i);
  EXPECT_THAT(build_error(source + "kernel void k(global int* p) { *p = f80(*p); }"),
              HasSubstr("the limit is 4000000"));
}

TEST(Link, NamesTheFeatureThatTheDeviceLacks) {
  const std::map<std::string, std::string> kernels{
      {"cl_khr_fp64", "kernel void k(global double* p) { *p += 1; }"},
      {"cl_khr_fp16", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half* p) { *p += *p; }"},
      {"images", "kernel void k(read_only image2d_t image) {}"},
      {"64-bit atomics", "kernel void k(global long* p) { atom_inc(p); }"}};
  for (const auto& [feature, source] : kernels) {
    EXPECT_THAT(build_error(source), IsEmpty());
    EXPECT_THAT(build_error(source, "", kFewFeatures), HasSubstr(feature));
  }
  EXPECT_THAT(build_error("kernel void k(global int* p) { int* q = p; *q = 1; }", "-cl-std=CL2.0", kFewFeatures),
              HasSubstr("generic"));
  EXPECT_THAT(build_error("int n; kernel void k() { n++; }", "-cl-std=CL2.0", kFewFeatures),
              HasSubstr("program-scope"));
  EXPECT_THAT(build_error("kernel void k(global half* p, global int* q) { vstore_half(atomic_inc(q) * 1.f, 0, p); }",
                          "", kFewFeatures),
              IsEmpty());
}

TEST(KernelInfo, DescribesArguments) {
  const KernelInfo kernel =
      build(
          "typedef struct { char c; float3 v; } S; typedef image3d_t Volume;\n"
          "kernel void k(global const float4* restrict in, constant int* table, local volatile double8* scratch,\n"
          "              char small, float3 vector, S record, write_only image2d_array_t out, sampler_t sampler, "
          "Volume v) {}")
          .kernels.at(0);
  std::vector<std::string> arguments;
  arguments.reserve(kernel.arguments.size());
  for (const ArgumentInfo& argument : kernel.arguments) {
    arguments.push_back(fmt::format("{}{}{}{} {} {}", argument.is_const ? "const " : "",
                                    argument.is_volatile ? "volatile " : "", argument.is_restrict ? "restrict " : "",
                                    argument.type_name, argument.name, argument.size));
  }
  EXPECT_THAT(arguments, ElementsAre("const restrict float4* in 0", "const int* table 0", "volatile double8* scratch 0",
                                     "char small 1", "float3 vector 16", "S record 32", "image2d_array_t out 0",
                                     "sampler_t sampler 0", "image3d_t v 0"));
  EXPECT_EQ(kernel.arguments[1].kind, ArgumentKind::Constant);
  EXPECT_EQ(kernel.arguments[6].access, ImageAccess::Write);
  EXPECT_EQ(kernel.arguments[7].kind, ArgumentKind::Sampler);
  EXPECT_EQ(kernel.parameters[2].alignment, 64U);
  EXPECT_EQ(kernel.parameters[5].alignment, 16U);
}

TEST(KernelInfo, ListsOnlyTheHiddenParametersThatAKernelNeeds) {
  const Module program = build(
      "int n; void report() { printf(\"%d\", n); }\n"
      "kernel void all(int i, read_only image2d_t image) { report(); } kernel void none() {}",
      "-cl-std=CL2.0");
  EXPECT_THAT(
      program.kernels.at(0).parameters,
      ElementsAre(is_parameter(Kind::Value, Source::Argument), is_parameter(Kind::Buffer, Source::Argument),
                  AllOf(is_parameter(Kind::Value, Source::ImageDescriptor), Field(&Parameter::argument, 1)),
                  is_parameter(Kind::Buffer, Source::PrintfBuffer), is_parameter(Kind::Buffer, Source::ProgramData)));
  EXPECT_THAT(program.kernels.at(1).parameters, IsEmpty());
}

TEST(KernelInfo, HoldsAttributesAndLocalMemory) {
  const std::string source =
      "kernel void inner() { local float4 a[8]; a[0] = 0; }\n"
      "__attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(uint4)))\n"
      "kernel void outer() { local int b[4]; b[0] = 0; inner(); }";
  const KernelInfo outer = build(source).kernels.at(1);
  EXPECT_EQ(outer.required_group_size, (Extent{4, 2, 1}));
  EXPECT_EQ(outer.attributes, "reqd_work_group_size(4,2,1) vec_type_hint(uint4)");
  EXPECT_EQ(outer.local_bytes, 16U + 128U);
  EXPECT_TRUE(outer.uniform_groups_only);
  EXPECT_FALSE(build(source, "-cl-std=CL3.0").kernels.at(1).uniform_groups_only);
  EXPECT_TRUE(build(source, "-cl-std=CL3.0 -cl-uniform-work-group-size").kernels.at(1).uniform_groups_only);
}

TEST(KernelInfo, ComesFromTypesWhereThereIsNoMetadata) {
  const Module program =
      link_alone(compile_ir("define spir_kernel void @k(ptr addrspace(3) %scratch, {i8, i64} %pair) { ret void }"));
  EXPECT_EQ(program.address_bits, 32U);
  EXPECT_THAT(program.kernels.at(0).arguments,
              ElementsAre(AllOf(Field(&ArgumentInfo::kind, ArgumentKind::Local), Field(&ArgumentInfo::name, "scratch")),
                          Field(&ArgumentInfo::size, 16)));
  EXPECT_THAT(failure_of([] { return link_alone(compile_ir("define spir_kernel void @k(ptr %p) { ret void }")); }),
              HasSubstr("argument 0 of kernel 'k'"));
}

TEST(CompileIr, RefusesInvalidText) {
  EXPECT_THAT(failure_of<InvalidInput>([] { return compile_ir("\nnonsense"); }), HasSubstr("line 2"));
  EXPECT_THAT(failure_of<InvalidInput>([] { return compile_ir("define void @f() { %x = add i32 %x, 1\nret void }"); }),
              HasSubstr("not valid"));
  EXPECT_THAT(failure_of<InvalidInput>([] { return compile_ir("target triple = \"x86_64--\""); }), HasSubstr("x86_64"));
}

TEST(CompileIr, MeansTheSameHoweverItIsSaved) {
  const std::string clean = compile_ir("define void @f() {\n  ret void\n}\n").bitcode;
  EXPECT_EQ(compile_ir("\xEF\xBB\xBF; gr\xFC\xDF\r\ndefine void @f() {\r\n\tret void\r\n}").bitcode, clean);
}

TEST(Link, RefusesCallsThatNestPastTheLimit) {
  std::string text = "define void @f0() { ret void }\n";
  for (int n = 1; n < 10'000; ++n)
    text += fmt::format("define void @f{}() {{ call void @f{}() ret void }}\n", n, n - 1);
  const auto error_from = [&](int top) {
    const std::string kernel = fmt::format("define spir_kernel void @k() {{ call void @f{}() ret void }}", top);
    return failure_of([&] { return link_alone(compile_ir(text + kernel)); });
  };
  EXPECT_EQ(error_from(9998), "");
  EXPECT_THAT(error_from(9999), HasSubstr("limit of 10000"));
}

TEST(ProgramData, RefusesSizesPastTheLimitsEvenIfTheirSumWraps) {
  const auto error_of = [](int count, std::uint64_t bytes) {
    std::string text;
    for (int n = 0; n < count; ++n) {
      text += fmt::format("@v{0} = addrspace(1) global {{i32, [{1} x i8]}} {{i32 1, [{1} x i8] zeroinitializer}}\n", n,
                          bytes - 4);
    }
    return failure_of([&] { return link_alone(compile_ir(text + "@last = addrspace(1) global i32 1")); });
  };
  EXPECT_THAT(error_of(1, 256 << 20), HasSubstr("initialised data"));
  EXPECT_THAT(error_of(16, std::uint64_t{1} << 60), HasSubstr("1 TiB"));
}

TEST(ProgramData, PacksAVectorOfBooleansAsLoadsExpect) {
  const Module program = link_alone(
      compile_ir("@flags = addrspace(1) global <8 x i1> <i1 1, i1 0, i1 undef, i1 1, i1 0, i1 0, i1 0, i1 1>"));
  EXPECT_THAT(program.data.initial_bytes, ElementsAre(std::byte{0b1000'1001}));
}

TEST(ProgramData, HoldsVariablesAndTheConstantsThatNeedAddresses) {
  const ProgramData data = build(
                               "constant int plain[2] = {1, 2}; constant short table[3] = {5, 6, 7};\n"
                               "constant short* constant last = &table[2]; int zeros[1000];",
                               "-cl-std=CL2.0")
                               .data;
  ASSERT_EQ(data.relocations.size(), 1U);
  ASSERT_LE(data.relocations[0].target + 2, data.initial_bytes.size());
  std::int16_t pointee = 0;
  std::memcpy(&pointee, &data.initial_bytes[data.relocations[0].target], sizeof pointee);
  EXPECT_EQ(pointee, 7);
  EXPECT_EQ(data.initial_bytes.size(), 8U + 6U);
  EXPECT_EQ(data.size, 16U + 4000U);
}

}  // namespace
}  // namespace teracl::compiler
