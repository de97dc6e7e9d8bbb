#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using Install = Shell;
using Driver = Shell;

TEST_F(Install, GivesAWorkingDriverToolAndCardUnderAnyPrefix) {
  output_of("cmake --install \"$BUILD\" --prefix 'my prefix'");
  const std::string result = output_of(
      "export OCL_ICD_VENDORS=\"$PWD/my prefix/etc/OpenCL/vendors\" TERACL_DEVICES=gpu;"
      "'my prefix/bin/teracl' vgpu --stats dispatches -- vector_add 64");
  EXPECT_THAT(result, HasSubstr("match"));
  EXPECT_THAT(read("dispatches"), HasSubstr("cycles"));
  EXPECT_THAT(read("my prefix/etc/OpenCL/vendors/teracl.icd"), ContainsRegex("^/.*/my prefix/.*/libteracl.so\n$"));
}

TEST_F(Install, StagesAPackageForTheSystemsLoader) {
  output_of("DESTDIR=$PWD/stage cmake --install \"$BUILD\" --prefix /usr");
  EXPECT_THAT(read("stage/etc/OpenCL/vendors/teracl.icd"), ContainsRegex("^/usr/.*/libteracl.so\n$"));
  output_of("test -f \"stage$(cat stage/etc/OpenCL/vendors/teracl.icd)\" && stage/usr/bin/teracl vgpu -- true");
}

TEST_F(Driver, ExportsOnlyWhatTheLoaderNeeds) {
  EXPECT_EQ(output_of("nm --dynamic --defined-only --just-symbols \"$BUILD/lib/libteracl.so\""),
            "clGetExtensionFunctionAddress\nclIcdGetPlatformIDsKHR\n");
}

TEST_F(Driver, AnswersAllThatClinfoAsksOfBothDevices) {
  const std::string report = output_of("TERACL_DEVICES= teracl vgpu -- clinfo");
  EXPECT_THAT(report, ContainsRegex("Device Type +GPU.*Device Type +CPU"));
  EXPECT_THAT(report, Not(HasSubstr(" error ")));
}

}  // namespace
}  // namespace teracl::tools
