// TERACL_DEBUG=errors, as a user meets it.
#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using testing::HasSubstr;

class DebugErrors : public Shell {
 protected:
  [[nodiscard]] Outcome run_source(const std::string& source) const {
    write("k.cl", source);
    return run("XDG_CACHE_HOME=$PWD/cache TERACL_DEVICES=cpu TERACL_DEBUG=errors run_kernel k.cl k 1 1 'int[1]'");
  }
};

TEST_F(DebugErrors, PrintsWarningsAndCountsLaunches) {
  const Outcome outcome = run_source("#warning look here\nkernel void k(global int* a) { *a = 7; }");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("warning: look here"));
  EXPECT_THAT(outcome.errors, HasSubstr("TeraCL: 1 launch of 1 kernel on "));
}

TEST_F(DebugErrors, SaysWhyNothingWasLaunched) {
  const Outcome outcome = run_source("kernel void k(global int* a) { *a = missing; }");
  EXPECT_THAT(outcome.errors, HasSubstr("TeraCL: clBuildProgram failed with -11"));
  EXPECT_THAT(outcome.errors, testing::EndsWith("TeraCL: no kernel was launched\n"));
}

TEST_F(DebugErrors, KeepsTheKernelCache) {
  EXPECT_EQ(run_source("kernel void k(global int* a) { *a = 7; }").status, 0);
  EXPECT_NE(output_of("find cache/teracl -type f"), "");
}

}  // namespace
}  // namespace teracl::tools
