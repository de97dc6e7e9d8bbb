// The samples and the benchmark's workloads, which check their own results, on both devices.
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Programs = Shell;

TEST_F(Programs, TheDemoShowsEverySampleOnBothDevices) {
  const std::string table = output_of(R"(TERACL_BUILD=$BUILD "$SOURCE/scripts/demo")");
  for (const std::string sample : {"vector_add", "matrix_multiply", "reduction", "mandelbrot"}) {
    EXPECT_THAT(table, ContainsRegex(sample + " +CPU +[^\n]*the host's +[0-9.]+ ms\n"));
    EXPECT_THAT(table, ContainsRegex(sample + " +(Radeon|virtual Cayman) +[^\n]*the host's +[0-9.]+ (ms|ALU groups)"));
  }
}

TEST_F(Programs, MandelbrotSavesAPicture) {
  EXPECT_THAT(output_of("TERACL_DEVICES=cpu mandelbrot 37 1"), HasSubstr("37 x 28 pixels"));
  EXPECT_THAT(read("mandelbrot.png"), StartsWith("\x89PNG"));
}

TEST_F(Programs, ASampleExplainsAWrongSizeOrAMissingDriver) {
  EXPECT_THAT(errors_of("reduction many", 2), StartsWith("usage:"));
  EXPECT_THAT(errors_of("mkdir none; OCL_ICD_VENDORS=none/ reduction"), HasSubstr("no OpenCL platform"));
}

TEST_F(Programs, RunKernelReadsEachWordWholeOrRefusesIt) {
  write("k.cl", "kernel void k(global float* a, float x, int n) { a[0] = x * n; }");
  EXPECT_EQ(output_of("run_kernel k.cl k 1 1 'float[2]' float=2.5 int=-3"), "-7.5 1\n");
  const auto refusal = [&](const std::string& words) { return errors_of("run_kernel k.cl k " + words); };
  EXPECT_THAT(refusal("1,1 1,1"), HasSubstr("'1,1' is not a size"));
  EXPECT_THAT(refusal("1 1 'float[-1]'"), HasSubstr("'-1' is not a size"));
  EXPECT_THAT(refusal("1 1 'float[2'"), HasSubstr("'float[2' is not an argument"));
  EXPECT_THAT(refusal("1 1 'float[2]' float=2,5"), HasSubstr("'2,5' is not a float"));
  EXPECT_THAT(refusal("1 1 'float[2]' float=2 int=1.9"), HasSubstr("'1.9' is not an int"));
  EXPECT_THAT(errors_of(R"(run_kernel -bogus "$BUILD/samples/vector_add.64.spv" vector_add 1 1)"),
              HasSubstr("clBuildProgram failed"));
}

class Workloads : public Shell, public ::testing::WithParamInterface<const char*> {
 protected:
  // Gives the number of runs, of which there must be one from SPIR-V and one from source for each workload.
  std::ptrdiff_t check(const std::string& launcher) const {
    const std::string lines = output_of(launcher + " teracl-bench check " + GetParam());
    const std::string listed = output_of(std::string("teracl-bench list | grep -w ") + GetParam());
    EXPECT_EQ(std::ranges::count(lines, '\n'), 2 * std::ranges::count(listed, '\n'));
    EXPECT_THAT(lines, Not(HasSubstr("skipped")));
    return std::ranges::count(lines, '\n');
  }
};

TEST_P(Workloads, AreRightOnTheCpu) { EXPECT_GT(check("TERACL_DEVICES=cpu"), 0); }

TEST_P(Workloads, AreRightOnTheVirtualCard) {
  const std::ptrdiff_t runs = check("TERACL_DEVICES=gpu teracl vgpu --stats dispatches --");
  EXPECT_GE(std::ranges::count(read("dispatches"), '\n'), runs);
}

INSTANTIATE_TEST_SUITE_P(Programs, Workloads, ::testing::Values("samples", "tuned", "held-out"));

TEST_F(Programs, TheBenchmarkMeasuresAndFilters) {
  const std::string table =
      output_of(R"(TERACL_BUILD=$BUILD "$SOURCE/scripts/bench" '^reduction, small|of 4 KiB' --rounds 1 --peers)");
  EXPECT_THAT(table, ContainsRegex("reduction, small +[0-9.]+ [um]s\n"));
  EXPECT_THAT(table, ContainsRegex("map of 4 KiB +[0-9.]+ [um]s\n"));
  EXPECT_THAT(table, Not(HasSubstr("mandelbrot")));
}

}  // namespace
}  // namespace teracl::tools
