#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cfenv>
#include <thread>

#include "compiler/limits.h"
#include "tests/compiler/compile_helpers.h"
#include "tests/compiler/signal_handlers.h"
#include "tests/compiler/temporary_folder.h"

namespace teracl::compiler {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kKernel = "kernel void k(global int* p) {\n  p[0] = 41;\n}";

std::string ir_of(std::string_view source, std::string_view options = "", const Features& features = kAllFeatures) {
  return print_ir(compile_object(source, options, features));
}

std::string error_of(std::string_view source, std::string_view options = "", const Features& features = kAllFeatures) {
  return failure_of([&] { return compile_object(source, options, features); });
}

std::string repeat(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(Frontend, CompilesAtTheDevicesAddressWidth) {
  EXPECT_THAT(ir_of("constant int size = sizeof(size_t);"), HasSubstr("constant i32 8"));
  EXPECT_THAT(ir_of("constant int size = sizeof(size_t);", "", kFewFeatures), HasSubstr("constant i32 4"));
  EXPECT_EQ(compile_object(kKernel, "", kFewFeatures).address_bits, 32U);
}

TEST(Frontend, GivesTheSameResultHoweverTheFileWasSaved) {
  const std::string expected = ir_of(kKernel);
  for (const std::string& source : {"\xEF\xBB\xBF"s + kKernel, "#define A\r\n\xEF\xBB\xBF#define B\n"s + kKernel,
                                    kKernel + "\n\0"s, "// gr\xFC\xDF\n"s + kKernel, "/* \xE2\x82\xAC */"s + kKernel,
                                    "kernel void k(global \\\r\nint* p) {\r\n  p[0] = 41;\r\n}\r\n"s}) {
    EXPECT_EQ(ir_of(source, "-Werror"), expected);
  }
}

TEST(Frontend, ReportsTheSamePlaceAfterAByteOrderMark) {
  const TemporaryFolder folder;
  const auto log_of = [&](const std::string& mark) {
    folder.write("bad.h", mark + "int a = first;");
    return failure_of([&] { return compile_object(mark + "int b = second;\n#include <bad.h>", "-I" + folder.path()); });
  };
  EXPECT_THAT(log_of(""), testing::AllOf(HasSubstr("<source>:1:9"), HasSubstr("bad.h:1:9")));
  EXPECT_EQ(log_of("\xEF\xBB\xBF"), log_of(""));
}

TEST(Frontend, KeepsAByteOrderMarkThatIsData) {
  const TemporaryFolder folder;
  folder.write("data", "\xEF\xBB\xBFxy");
  EXPECT_THAT(
      ir_of("constant uchar d[] = {\n#embed \"" + folder.path() + "/data\"\n}; constant int n = sizeof d;", "-I ''"),
      HasSubstr("constant i32 5"));
  EXPECT_THAT(ir_of("constant int n = sizeof \"\\\n\xEF\xBB\xBF\";"), HasSubstr("constant i32 4"));
}

TEST(Frontend, DefinesOnlyWhatTheDeviceHas) {
  for (const char* macro : {"cl_khr_fp64", "cl_khr_fp16", "__IMAGE_SUPPORT__", "cl_khr_int64_base_atomics",
                            "__opencl_c_generic_address_space", "__opencl_c_images"}) {
    const std::string source = "#ifdef "s + macro + "\n#error defined\n#endif";
    EXPECT_THAT(error_of(source, "-cl-std=CL3.0"), HasSubstr("defined")) << macro;
    EXPECT_THAT(error_of(source, "-cl-std=CL3.0", kFewFeatures), IsEmpty()) << macro;
  }
  EXPECT_THAT(error_of("#if defined(__opencl_c_pipes) || defined(cl_intel_subgroups) || __OPENCL_VERSION__ != 300\n"
                       "#error wrong\n#endif",
                       "-cl-std=CL3.0"),
              IsEmpty());
  EXPECT_THAT(error_of(kKernel, "-cl-std=CL2.0", kFewFeatures), HasSubstr("OpenCL C 2.0"));
}

TEST(Frontend, ReportsErrorsAndWarningsWithTheirPlace) {
  EXPECT_THAT(error_of("\nkernel void k() { missing = 1; }"), AllOf(HasSubstr("<source>:2:19"), HasSubstr("missing")));
  std::string log;
  static_cast<void>(compile_source("#warning careful", "", {}, kAllFeatures, log));
  EXPECT_THAT(log, HasSubstr("warning: careful"));
  EXPECT_THAT(error_of("#warning careful", "-Werror"), HasSubstr("careful"));
  log.clear();
  static_cast<void>(compile_source("#warning careful", "-w", {}, kAllFeatures, log));
  EXPECT_THAT(log, IsEmpty());
}

TEST(Frontend, BuildsWhatOlderCompilersOnlyWarnedOf) {
  EXPECT_THAT(error_of("void f(global float2* p) {} static g() { return; }\n"
                       "kernel void k(global float* p, global long* q) { f(p); q[0] = p; }"),
              IsEmpty());
}

TEST(Frontend, AProgramsOverloadsJoinTheBuiltIns) {
  EXPECT_THAT(
      ir_of("__attribute__((overloadable)) float fmax(float a, float b, float c) { return fmax(a, fmax(b, c)); }\n"
            "float length(float a, float b) { return a + b; }\n"
            "kernel void rotate(global float* p, int step) { *p = fmax(*p, 1.f, step) + length(1, 2); }"),
      AllOf(HasSubstr("@_Z4fmaxff("), HasSubstr("@_Z4fmaxfff("), HasSubstr("@length("), HasSubstr("@rotate(")));
}

TEST(Frontend, RefusesWhatClangSilentlyGivesUpOn) {
  EXPECT_THAT(error_of("kernel void k() {\nevent_t e[2] = {0, 0}; wait_group_events(2, e); }"),
              HasSubstr("<source>:2:16: error"));
}

TEST(Frontend, PlainInlineFunctionsLink) {
  for (const char* options : {"", "-cl-opt-disable"}) {
    EXPECT_EQ(build("inline int f() { return 1; } extern inline int g() { return 2; }\n"
                    "kernel void k(global int* p) { *p = f() + g(); }",
                    options)
                  .kernels.size(),
              1U);
  }
}

TEST(Frontend, FindsEmbeddedHeadersBeforeFiles) {
  const TemporaryFolder folder;
  folder.write("a folder/one.h", "#define ONE 100");
  folder.write("a folder/two.h", "#define TWO 20");
  const std::array headers{Header{"one.h", "#include \"sub/three.h\"\n#define ONE 300"},
                           Header{"one.h", "#error second"}, Header{"sub/three.h", "#define THREE 4"}};
  std::string log;
  const Module object = compile_source("#include <one.h>\n#include \"two.h\"\nconstant int sum = ONE + TWO + THREE;",
                                       "-I \"" + folder.path() + "/a folder\"", headers, kAllFeatures, log);
  EXPECT_THAT(print_ir(object), HasSubstr("i32 324"));
}

TEST(Frontend, RefusesToIncludeWhatNeverEnds) {
  const TemporaryFolder folder;
  ASSERT_EQ(mkfifo((folder.path() + "/pipe.h").c_str(), 0600), 0);
  EXPECT_THAT(error_of("#include \"pipe.h\"", "-I" + folder.path()), HasSubstr("pipe.h"));
}

TEST(Frontend, ContractsOnlyWhereAllowed) {
  const std::string source = "float f(float a, float b) { return a * b + a; }";
  EXPECT_THAT(ir_of(source), HasSubstr("llvm.fmuladd"));
  for (const char* options : {"", "-cl-mad-enable"}) {
    EXPECT_THAT(ir_of("#pragma OPENCL FP_CONTRACT OFF\n" + source, options),
                Not(testing::AnyOf(HasSubstr("llvm.fmuladd"), HasSubstr("fadd contract"))));
  }
}

TEST(Frontend, LeavesTheHostAlone) {
  testing::internal::CaptureStderr();
  std::fesetround(FE_UPWARD);
  const std::string error = error_of("#pragma clang __debug crash\n#pragma clang __debug macro NULL\nint broken(");
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), IsEmpty());
  EXPECT_THAT(error, HasSubstr("<source>:3"));
  EXPECT_EQ(signal_handlers(), handlers_at_the_start);
}

TEST(Frontend, CompilesOnManyThreadsAtOnce) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 1; i <= 8; ++i) {
    threads.emplace_back([i] {
      EXPECT_THAT(ir_of("constant int n = N;", "-DN=" + std::to_string(i)),
                  HasSubstr("constant i32 " + std::to_string(i)));
    });
  }
}

// A refusal leaves Clang's memory allocated, so these tests turn LeakSanitizer off for their process.
struct SourceLimits : testing::Test {
  static inline bool may_leak = false;
  SourceLimits() { may_leak = true; }
};

TEST_F(SourceLimits, AllowLongExpressionsAndTables) {
  EXPECT_THAT(error_of("int f(int a) { return a" + repeat("+a", kMaxExpressionOperators - 10) + "; }"), IsEmpty());
  EXPECT_THAT(error_of("constant int t[] = {" + repeat("-(1),", kMaxExpressionOperators + 10) + "};"), IsEmpty());
  EXPECT_THAT(error_of("void f(int a) {" + repeat("if (a) a++; else ", 2500) + "; }"), IsEmpty());
}

TEST_F(SourceLimits, RefuseWhatWouldOverflowTheStack) {
  EXPECT_THAT(error_of("int f(int a) { return a" + repeat("+a", 1'000'000) + "; }"), HasSubstr("50000 operators"));
  EXPECT_THAT(error_of("int f(int a) { return a" + repeat(",a", 1'000'000) + "; }"), HasSubstr("50000 operators"));
  EXPECT_THAT(error_of("int f(int a) { return " + repeat("!", 40'000) + "a; }"), HasSubstr("nested too deeply"));
  EXPECT_THAT(error_of("int " + repeat("*", 40'000) + "f(void);"), HasSubstr("nested too deeply"));
  EXPECT_THAT(error_of("#if " + repeat("(", 1'000'000) + "\n#endif"), HasSubstr("nested too deeply"));
  EXPECT_THAT(error_of("int a = " + repeat("(", kMaxBracketDepth + 1)), HasSubstr("nesting level"));
}

TEST_F(SourceLimits, RefuseAFewWordsThatAskForGigabytes) {
  for (const char* source : {"constant char t[] = {[1000000000] = 1};", "constant int t[] = {[0 ... 200000000] = 1};",
                             "constant char t[1 << 30] = \"a\";"}) {
    EXPECT_THAT(error_of(source), HasSubstr("the limit is 512 MiB"));
  }
}

TEST_F(SourceLimits, RefuseATokenThatDoubles) {
  std::string source = "#define PASTE(a) a##a\n#define D0(a) PASTE(a)\n";
  for (int i = 0; i < 6; ++i) source += fmt::format("#define D{0}(a) D{1}(D{1}(a))\n", i + 1, i);
  EXPECT_THAT(error_of(source + "int D6(x);"), HasSubstr("tokens"));
}

TEST_F(SourceLimits, RefuseMacrosThatDouble) {
  std::string source = "#define M0\n";
  for (int i = 0; i < 40; ++i) source += fmt::format("#define M{} M{} M{}\n", i + 1, i, i);
  EXPECT_THAT(error_of(source + "M40"), HasSubstr("tokens"));
}

}  // namespace

[[gnu::visibility("default")]] int is_leak_check_off() asm("__lsan_is_turned_off");
int is_leak_check_off() { return SourceLimits::may_leak ? 1 : 0; }

}  // namespace teracl::compiler
