#include <array>
#include <fstream>
#include <numeric>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Binary = std::vector<unsigned char>;

constexpr const char* kStoreConstant = R"(
           OpCapability Addresses
           OpCapability Kernel
           OpMemoryModel Physical64 OpenCL
           OpEntryPoint Kernel %k "k"
           OpDecorate %answer SpecId 7
    %int = OpTypeInt 32 0
   %void = OpTypeVoid
    %ptr = OpTypePointer CrossWorkgroup %int
   %type = OpTypeFunction %void %ptr
 %answer = OpSpecConstant %int 11
      %k = OpFunction %void None %type
    %out = OpFunctionParameter %ptr
  %entry = OpLabel
           OpStore %out %answer
           OpReturn
           OpFunctionEnd)";

class Programs : public ApiTest {
 protected:
  cl_int result_of(cl_program program) {
    const Buffer out = zeros(4);
    launch(kernel_of(program), {{1}}, out);
    return read<cl_int>(out).front();
  }
  Program compiled(std::string_view source) {
    Program program = program_from_source(source);
    check(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  }
  Program linked(const std::vector<cl_program>& inputs, const char* options = "") {
    return create<Program>(clLinkProgram, context_, 0, nullptr, options, inputs.size(), inputs.data(), nullptr,
                           nullptr);
  }
  static Binary binary_of(cl_program program) {
    Binary binary(query<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    unsigned char* place = binary.data();
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, static_cast<void*>(&place), nullptr));
    return binary;
  }
  Program reloaded(cl_program program) { return loaded(binary_of(program)); }
  Program loaded(const Binary& binary) {
    const unsigned char* bytes = binary.data();
    const std::size_t size = binary.size();
    return create<Program>(clCreateProgramWithBinary, context_, 1, &device_, &size, &bytes, nullptr);
  }
  std::string spirv_refusal(std::span<const std::uint32_t> words, std::size_t bytes) {
    messages_.clear();
    EXPECT_EQ(refusal(clCreateProgramWithIL, context_, words.data(), bytes), CL_INVALID_VALUE);
    return messages();
  }
};

TEST_F(Programs, SpirvTakesSpecialisationConstants) {
  const Program program = program_from_spirv(assemble(kStoreConstant));
  build(program);
  EXPECT_EQ(result_of(program), 11);
  const cl_int value = 29;
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 8, 4, &value), CL_INVALID_SPEC_ID);
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 7, 2, &value), CL_INVALID_VALUE);
  check(clSetProgramSpecializationConstant(program, 7, 4, &value));
  build(program);
  EXPECT_EQ(result_of(program), 29);
}

TEST_F(Programs, BadSpirvIsRefusedWithItsCause) {
  std::vector<std::uint32_t> words = assemble(kStoreConstant);
  const std::size_t size = std::span(words).size_bytes();
  EXPECT_THAT(spirv_refusal(words, 0), HasSubstr("empty"));
  for (std::size_t bytes = 1; bytes < size; ++bytes)
    EXPECT_THAT(spirv_refusal(words, bytes), HasSubstr("SPIR-V")) << bytes;
  words[0] = 0x12345678;
  EXPECT_THAT(spirv_refusal(words, size), HasSubstr("magic"));
  words = assemble("OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450");
  EXPECT_THAT(spirv_refusal(words, std::span(words).size_bytes()), HasSubstr("Vulkan"));
}

TEST_F(Programs, AFailedBuildHasALogAndCanBeRepeated) {
  const Program program = program_from_source("kernel void k(global int* out) { *out = ANSWER; }");
  int calls = 0;
  EXPECT_EQ(clBuildProgram(
                program, 0, nullptr, nullptr, [](cl_program, void* n) { ++*static_cast<int*>(n); }, &calls),
            CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(build_log(program), HasSubstr("ANSWER"));
  EXPECT_EQ(query<cl_build_status>(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
  EXPECT_EQ(refusal(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-no-such-option", nullptr, nullptr), CL_INVALID_BUILD_OPTIONS);
  EXPECT_THAT(build_log(program), HasSubstr("-no-such-option"));
  build(program, "-DANSWER=6");
  EXPECT_EQ(result_of(program), 6);
  EXPECT_EQ(refusal(clCreateKernel, program, "other"), CL_INVALID_KERNEL_NAME);
  const Kernel attached = kernel_of(program);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-DANSWER=7", nullptr, nullptr), CL_INVALID_OPERATION);
}

TEST_F(Programs, EachOfManyKernelsFindsItsOwnCodeAndConstants) {
  std::string source = "constant int table[] = {5, 7}; constant int* constant tables[] = {table, table + 1};\n";
  for (int n = 0; n < 70; ++n) {
    source += fmt::format(
        "constant int c{0}[] = {{{0}, 0}}; int f{0}(int i) {{ return c{0}[i] * *tables[i + 1]; }}\n"
        "kernel void k{0}(global int* out) {{ *out = f{0}(*out); }}\n",
        n);
  }
  const Program program = program_from_source(source);
  build(program);
  for (const int n : {69, 1, 32, 63}) {
    const Buffer out = zeros(4);
    launch(kernel_of(program, fmt::format("k{}", n)), {{1}}, out);
    EXPECT_THAT(read<cl_int>(out), ElementsAre(7 * n));
  }
}

TEST_F(Programs, ThousandsOfStatementsAndConstantsGiveWhatTheHostComputes) {
  std::string source = "kernel void k(global uint* out) { uint a = get_global_id(0), b = a + 1;\n";
  std::vector<cl_uint> a(64);
  std::vector<cl_uint> b(a.size());
  std::iota(a.begin(), a.end(), 0);
  std::iota(b.begin(), b.end(), 1);
  for (cl_uint line = 0; line < 2500; ++line) {
    source += fmt::format("a = a * {}u + b; b ^= a >> {};\n", 2 * line + 3, line % 13);
    for (std::size_t item = 0; item < a.size(); ++item) {
      a[item] = a[item] * (2 * line + 3) + b[item];
      b[item] ^= a[item] >> line % 13;
    }
  }
  EXPECT_EQ(run<cl_uint>(source + "out[get_global_id(0)] = a; }", a.size(), {{a.size()}}), a);
}

TEST_F(Programs, SourceMayComeInPiecesWhoseLengthsCountTheTerminator) {
  std::array pieces{"kernel void k(global int* out) {", "*out = 3; junk", "}"};
  const std::array<std::size_t, 3> lengths{33, 9, 0};
  const auto program = create<Program>(clCreateProgramWithSource, context_, 3, pieces.data(), lengths.data());
  build(program);
  EXPECT_EQ(result_of(program), 3);
}

TEST_F(Programs, EachPieceOfSourceMayStartWithAByteOrderMark) {
  std::array pieces{"#define A 3\n", "\xEF\xBB\xBF#define B 4\nint a() { return A; }",
                    "\xEF\xBB\xBFkernel void k(global int* out) { *out = a() * B; }"};
  const auto program = create<Program>(clCreateProgramWithSource, context_, 3, pieces.data(), nullptr);
  build(program);
  EXPECT_EQ(result_of(program), 12);
}

TEST_F(Programs, ABinaryHasTheCodeMadeBeforeItWasFirstAskedFor) {
  const Program early = program_from_source("kernel void k(global int* out) { *out = 18; }");
  const Program late = program_from_source("kernel void k(global int* out) { *out = 18; }");
  build(early);
  build(late);
  const Binary before = binary_of(early);
  EXPECT_EQ(result_of(early), 18);
  EXPECT_EQ(result_of(late), 18);
  EXPECT_EQ(binary_of(early), before);
  // The GPU compiles during the build, so both of its binaries have the code.
  EXPECT_EQ(binary_of(late).size() > before.size(), !on_gpu());
  EXPECT_EQ(result_of(reloaded(late)), 18);
}

TEST_F(Programs, BinariesReloadWithOrWithoutABuild) {
  const Program original = program_from_source("kernel void k(global int* out) { *out = 17; }");
  build(original);
  const Program copy = reloaded(original);
  build(copy);
  EXPECT_EQ(result_of(copy), 17);
  EXPECT_EQ(result_of(reloaded(copy)), 17);

  Binary damaged = binary_of(original);
  damaged[damaged.size() / 2] ^= 1;
  const unsigned char* bytes = damaged.data();
  const std::size_t size = damaged.size();
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(refusal(clCreateProgramWithBinary, context_, 1, &device_, &size, &bytes, &status), CL_INVALID_BINARY);
  EXPECT_EQ(status, CL_INVALID_BINARY);
}

TEST_F(Programs, ABinaryMayRequireASizeOfSubGroups) {
  const Program asking = program_from_source("kernel void k(global int* out) { *out = get_max_sub_group_size(); }");
  build(asking, "-cl-std=CL3.0");
  const Buffer sizes = zeros(4);
  launch(kernel_of(asking), {{64}, {64}}, sizes);
  const Program requiring =
      program_from_source("__attribute__((intel_reqd_sub_group_size(N))) kernel void k(global int* p) { *p = 19; }");
  build(requiring, fmt::format("-DN={}", read<cl_int>(sizes).front()));
  EXPECT_EQ(result_of(reloaded(requiring)), 19);
}

// The CPU device of an earlier build saved it, with its machine code. Its source lies beside it.
TEST_F(Programs, ASavedBinaryOfFormatVersion1Runs) {
  std::ifstream file(SAVED_BINARIES "/format-1-features.bin", std::ios::binary);
  const Program program = loaded(Binary(std::istreambuf_iterator<char>(file), {}));
  build(program);
  struct Ramp {
    cl_char step;
    cl_int3 start;
  };
  std::array<cl_int, 4> pixels{1000, 2000, 3000, 4000};
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE1D;
  shape.image_width = pixels.size();
  const auto picture = create<Image>(clCreateImage, context_, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data());
  const Buffer out = zeros(sizeof pixels);
  ::testing::internal::CaptureStdout();
  for (int round = 0; round < 2; ++round) launch(kernel_of(program), {{4}, {4}}, out, Ramp{3, {{0, 0, 10}}}, picture);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "launch 100\nlaunch 101\n");
  EXPECT_THAT(read<cl_int>(out),
              ElementsAre(2 * 19 * 7 + 1000, 2 * 16 * 5 + 2004, 2 * 13 * 3 + 3008, 2 * 10 * 2 + 4012));
}

TEST_F(Programs, OnlyAKernelFromSourceShowsItsAttributes) {
  const auto attributes_in = [&](const Program& program) {
    build(program);
    return query_text(clGetKernelInfo, kernel_of(program), CL_KERNEL_ATTRIBUTES);
  };
  const Program source = program_from_source("__attribute__((vec_type_hint(int4))) kernel void k() {}");
  EXPECT_EQ(attributes_in(source), "vec_type_hint(int4)");
  EXPECT_EQ(attributes_in(reloaded(source)), "");
  std::string text = kStoreConstant;
  text.insert(text.find("OpDecorate"), "OpExecutionMode %k LocalSize 1 1 1\n");
  EXPECT_EQ(attributes_in(program_from_spirv(assemble(text))), "");
}

TEST_F(Programs, ObjectsHeadersAndLibrariesLink) {
  const Program header = program_from_source("int twice(int); int base(void);");
  const Program user =
      program_from_source("#include \"lib/api.h\"\nkernel void k(global int* out) { *out = twice(base()); }");
  cl_program header_handle = header;
  const char* name = "lib/api.h";
  check(clCompileProgram(user, 0, nullptr, "", 1, &header_handle, &name, nullptr, nullptr));
  const Program library = linked(
      {compiled("int twice(int x) { return 2 * x; }"), compiled("int base(void) { return 21; }")}, "-create-library");
  EXPECT_EQ(query<cl_program_binary_type>(clGetProgramBuildInfo, library, device_, CL_PROGRAM_BINARY_TYPE),
            CL_PROGRAM_BINARY_TYPE_LIBRARY);
  EXPECT_EQ(result_of(linked({reloaded(user), reloaded(library)})), 42);

  cl_program alone = user;
  cl_int code = CL_SUCCESS;
  const Program failed(clLinkProgram(context_, 0, nullptr, "", 1, &alone, nullptr, nullptr, &code));
  EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(failed), ::testing::AnyOf(HasSubstr("twice"), HasSubstr("base")));
}

TEST_F(Programs, EachObjectCallsItsOwnInlineFunction) {
  const Program program = linked(
      {compiled(
           "inline int f() { return 1; } int g(); int h(); kernel void k(global int* p) { *p = f() + g() + h(); }"),
       compiled("inline int f() { return 20; } inline int only() { return 300; } int g() { return f(); }"),
       compiled("int only(); int h() { return only(); }")},
      "-O3");
  EXPECT_EQ(result_of(program), 321);
}

TEST_F(Programs, VariablesAreSharedByKernelsAndResetByABuild) {
  const Program program = program_from_source(R"(global int table[2] = {10, 20}; global int* global chosen = &table[1];
      kernel void step() { *chosen += 1; } kernel void k(global int* out) { *out = table[1]; })");
  for (int round = 0; round < 2; ++round) {
    build(program, "-cl-std=CL3.0");
    launch(kernel_of(program, "step"), {{1}});
    EXPECT_EQ(result_of(program), 21);
  }
}

TEST_F(Programs, KernelsDescribeTheirArgumentsWhenAsked) {
  constexpr const char* kSource = "kernel void k(global const float4* restrict input, local int* scratch) {}";
  std::size_t size = 0;
  EXPECT_EQ(clGetKernelArgInfo(kernel(kSource), 0, CL_KERNEL_ARG_NAME, 0, nullptr, &size),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const Kernel described = kernel(kSource, "-cl-kernel-arg-info");
  EXPECT_EQ(query_text(clGetKernelArgInfo, described, 0, CL_KERNEL_ARG_NAME), "input");
  EXPECT_EQ(query_text(clGetKernelArgInfo, described, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
  EXPECT_EQ(query<cl_bitfield>(clGetKernelArgInfo, described, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
  EXPECT_EQ(query<cl_uint>(clGetKernelArgInfo, described, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            CL_KERNEL_ARG_ADDRESS_LOCAL);
}

TEST_F(Programs, ACloneStartsWithTheSameArgumentsAndThenHasItsOwn) {
  const Kernel original = kernel("kernel void k(global int* out, int at, int value) { out[at] = value; }");
  const Buffer out = zeros(8);
  set_arguments(original, out, 0, 5);
  const auto clone = create<Kernel>(clCloneKernel, original);
  set_arguments(original, out, 1, 6);
  launch(clone, {{1}});
  launch(original, {{1}});
  EXPECT_THAT(read<cl_int>(out), ElementsAre(5, 6));
}

}  // namespace
}  // namespace teracl::test
