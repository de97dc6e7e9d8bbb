#include <gmock/gmock.h>

#include <sstream>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using Compile = Shell;

constexpr std::string_view kSource = "kernel void scale(global float* x) { x[get_global_id(0)] *= 3.0f; }\n";

// The first kernel's figure in a column of --stats.
int statistic(const std::string& table, std::string_view column) {
  std::istringstream heads(table.substr(0, table.find('\n')));
  std::istringstream cells(table.substr(table.find('\n')));
  for (std::string head, cell; heads >> head && cells >> cell;) {
    if (head == column) return std::stoi(cell);
  }
  return -1;
}

TEST_F(Compile, PrintsAssemblyAndCounts) {
  write("scale", kSource);
  EXPECT_THAT(output_of("teracl compile --chip cayman -S scale"),
              AllOf(HasSubstr("scale"), HasSubstr("MUL_IEEE"), HasSubstr("MEM_RAT")));
  const std::string table = output_of("teracl compile --stats scale");
  EXPECT_EQ(statistic(table, "fetches"), 1);
  EXPECT_EQ(statistic(table, "stores"), 1);
  EXPECT_EQ(output_of("teracl compile scale"), "");
}

TEST_F(Compile, ShowsTheCodeOfALaunch) {
  write("k.cl", "kernel void k(global uint* x) { x[get_global_id(0)] = get_global_id(0) * x[get_global_id(0)] >> 3; }");
  EXPECT_EQ(statistic(output_of("teracl compile --stats k.cl"), "items"), 1);
  EXPECT_GT(statistic(output_of("teracl compile --stats --local-size 256 --global-size 1048576 k.cl"), "items"), 1);
  EXPECT_THAT(errors_of("teracl compile --local-size 32,32 k.cl"), HasSubstr("at most 256"));
  for (const std::string size : {"0", "-1", "16x16", "16,", "1,1,1,1", "4294967296"}) {
    EXPECT_THAT(errors_of("teracl compile --local-size=" + size + " k.cl"), HasSubstr("positive")) << size;
  }
  EXPECT_EQ(output_of("teracl compile --local-size '010, 2' --global-size 20,2 k.cl"), "");
  EXPECT_THAT(errors_of("teracl compile --local-size 64 --global-size 100 k.cl"), HasSubstr("multiple"));
}

TEST_F(Compile, WritesABinaryThatServesEveryChip) {
  write("scale.cl", kSource);
  output_of("teracl compile scale.cl -o scale.bin");
  const std::string cayman = output_of("teracl compile -S scale.cl");
  const std::string cedar = output_of("teracl compile -S --chip cedar scale.cl");
  EXPECT_NE(cayman, cedar);
  EXPECT_EQ(output_of("teracl disasm scale.bin"), cayman);
  EXPECT_EQ(output_of("teracl disasm --chip cedar scale.bin"), cedar);
  EXPECT_EQ(output_of("teracl compile -S scale.bin"), cayman);
  EXPECT_THAT(errors_of("teracl disasm scale.cl"), HasSubstr("not a TeraCL program binary"));
}

TEST_F(Compile, TakesSpirvOfEitherWidthAndItsTranslation) {
  for (const std::string bits : {"32", "64"}) {
    const std::string module = "\"$BUILD/samples/vector_add." + bits + ".spv\"";
    EXPECT_EQ(statistic(output_of("teracl compile --stats " + module), "fetches"), 2);
    EXPECT_EQ(statistic(output_of("teracl translate " + module + " | teracl compile --stats -"), "fetches"), 2);
  }
}

TEST_F(Compile, FindsHeadersBesideTheSourceAndTakesOptions) {
  write("a \"folder\"/factor.h", "#define FACTOR (BASE + 1)\n");
  write("a \"folder\"/k.cl", "#include \"factor.h\"\nkernel void k(global int* x) { *x = FACTOR; }\n");
  EXPECT_THAT(output_of("teracl compile -S --options '-D BASE=0x12344' 'a \"folder\"/k.cl'"), HasSubstr("12345"));
  EXPECT_THAT(errors_of("teracl compile 'a \"folder\"/k.cl'"), HasSubstr("undeclared identifier 'BASE'"));
}

TEST_F(Compile, NamesTheFileInEachDiagnostic) {
  write("bad.h", "#warning careful\n");
  write("k.cl", "#include \"bad.h\"\nkernel void k() { oops; }");
  EXPECT_THAT(errors_of("teracl compile k.cl"),
              AllOf(::testing::StartsWith("In file included from k.cl:1:\n"), HasSubstr("\nk.cl:2:19: error: use of")));
  EXPECT_THAT(errors_of("echo '#warning careful' | teracl compile -", 0),
              ::testing::StartsWith("<stdin>:1:2: warning"));
}

// Looks up a shadow cube map: CUBE fills one group, and the reciprocal and the two coordinates take at most three more.
TEST_F(Compile, TakesAGraphicsShader) {
  write("shadow", R"(; A pixel shader.
define amdgpu_ps void @shadow(<4 x float> inreg %direction) {
  %face = call <4 x float> @llvm.r600.cube(<4 x float> %direction)
  %t = extractelement <4 x float> %face, i32 0
  %s = extractelement <4 x float> %face, i32 1
  %axis = extractelement <4 x float> %face, i32 2
  %length = call float @llvm.fabs.f32(float %axis)
  %scale = fdiv float 1.0, %length
  %s1 = fmul float %s, %scale
  %s2 = fadd float %s1, 1.5
  %t1 = fmul float %t, %scale
  %t2 = fadd float %t1, 1.5
  %at0 = shufflevector <4 x float> %face, <4 x float> %direction, <4 x i32> <i32 0, i32 0, i32 3, i32 7>
  %at1 = insertelement <4 x float> %at0, float %s2, i32 0
  %at2 = insertelement <4 x float> %at1, float %t2, i32 1
  %lit = call <4 x float> @llvm.r600.texc(<4 x float> %at2, i32 0, i32 0, i32 0, i32 18, i32 2, i32 1, i32 1, i32 1, i32 1)
  %colour = insertelement <4 x float> %lit, float 1.0, i32 3
  call void @llvm.r600.store.swizzle(<4 x float> %colour, i32 0, i32 0)
  ret void
}
declare <4 x float> @llvm.r600.cube(<4 x float>)
declare <4 x float> @llvm.r600.texc(<4 x float>, i32, i32, i32, i32, i32, i32, i32, i32, i32)
declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)
)");
  EXPECT_THAT(output_of("teracl compile --chip cayman -S shadow"),
              AllOf(HasSubstr("CUBE"), HasSubstr("SAMPLE_C"), HasSubstr("EXPORT")));
  EXPECT_THAT(statistic(output_of("teracl compile --stats shadow"), "alu_groups"),
              AllOf(::testing::Ge(3), ::testing::Le(4)));
  EXPECT_THAT(errors_of("teracl compile shadow -o out"), HasSubstr("graphics shader"));
}

TEST_F(Compile, LosesNothingWhenItFails) {
  write("scale.cl", kSource);
  write("broken.cl", "kernel void k() { oops; }");
  write("kept.bin", "precious");
  EXPECT_THAT(errors_of("teracl compile broken.cl -o kept.bin"), HasSubstr("oops"));
  EXPECT_THAT(errors_of("teracl compile scale.cl -o ./scale.cl"), HasSubstr("overwrite the input"));
  EXPECT_THAT(errors_of("teracl compile - -o scale.cl < scale.cl"), HasSubstr("overwrite the input"));
  EXPECT_THAT(errors_of("teracl compile --chip tahiti scale.cl -o kept.bin"),
              ContainsRegex("no chip 'tahiti'.*cayman"));
  EXPECT_EQ(read("kept.bin"), "precious");
  EXPECT_EQ(read("scale.cl"), kSource);
}

}  // namespace
}  // namespace teracl::tools
