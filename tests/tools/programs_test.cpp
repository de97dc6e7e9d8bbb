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
  const std::string table = output_of(R"("$SOURCE/scripts/demo" "$BUILD")");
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

TEST_F(Programs, EveryWorkloadIsRightOnTheCpu) {
  const std::string lines = output_of("TERACL_DEVICES=cpu teracl-bench check");
  EXPECT_EQ(std::ranges::count(lines, '\n'), 2 * std::ranges::count(output_of("teracl-bench list"), '\n'));
  EXPECT_THAT(lines, Not(HasSubstr("skipped")));
}

TEST_F(Programs, EveryWorkloadIsRightOnTheVirtualCard) {
  const std::string lines = output_of("TERACL_DEVICES=gpu teracl vgpu --stats dispatches -- teracl-bench check");
  EXPECT_EQ(std::ranges::count(lines, '\n'), 2 * std::ranges::count(output_of("teracl-bench list"), '\n'));
  EXPECT_GE(std::ranges::count(read("dispatches"), '\n'), std::ranges::count(lines, '\n'));
}

}  // namespace
}  // namespace teracl::tools
