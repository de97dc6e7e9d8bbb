#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Selftest = Shell;

TEST_F(Selftest, PassesOnBothFamilies) {
  EXPECT_THAT(output_of("teracl vgpu --chip cayman --chip cedar -- teracl selftest"),
              AllOf(HasSubstr("Radeon Cayman, 24 SIMDs"), HasSubstr("Radeon Cedar, 2 SIMDs"),
                    HasSubstr("double denormals ... ok"), Not(HasSubstr("FAILED"))));
}

TEST_F(Selftest, NamesTheStepAtWhichACardGoesWrong) {
  const Outcome outcome = run("teracl vgpu --corrupt rat.MSKOR -- teracl selftest");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("a fetch ... ok"), HasSubstr("masked stores of 1 and 2 bytes: word 0 is")));
}

TEST_F(Selftest, SaysWhyACardIsLeftOut) {
  const Outcome outcome = run("teracl vgpu --fault no-permission -- teracl selftest");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("group 'render'"), HasSubstr("No card to test")));
  EXPECT_THAT(run("teracl vgpu --fault old-kernel -- teracl selftest").output, HasSubstr("update Linux"));
  EXPECT_THAT(run("teracl vgpu --fault other-chip -- teracl selftest").output,
              AllOf(HasSubstr("chip 9440 is not a TeraScale 2 or 3"), HasSubstr("use the CPU device")));
}

}  // namespace
}  // namespace teracl::tools
