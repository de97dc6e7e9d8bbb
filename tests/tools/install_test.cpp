#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using Install = Shell;
using Driver = Shell;

// With a component named, the record of a real installation from this build is left alone.
const std::string kInstall = R"(cmake --install "$BUILD" --component Unspecified )";

TEST_F(Install, GivesAWorkingDriverToolAndCardUnderAnyPrefix) {
  EXPECT_THAT(output_of(kInstall + "--prefix 'my prefix'"), HasSubstr("OCL_ICD_VENDORS=/"));
  const std::string result = output_of(
      "export OCL_ICD_VENDORS=\"$PWD/my prefix/etc/OpenCL/vendors\" TERACL_DEVICES=gpu;"
      "'my prefix/bin/teracl' vgpu --stats dispatches -- vector_add 64");
  EXPECT_THAT(result, HasSubstr("match"));
  EXPECT_THAT(read("dispatches"), HasSubstr("cycles"));
  EXPECT_THAT(read("my prefix/etc/OpenCL/vendors/teracl.icd"), ContainsRegex("^/.*/my prefix/.*/libteracl.so\n$"));

  output_of("mv 'my prefix' moved && ln -s moved/bin/teracl link");
  EXPECT_THAT(run("./link check --chip cayman -- vector_add 64 1").errors, ContainsRegex("no errors in [1-9]"));
  EXPECT_THAT(run("OCL_ICD_VENDORS=moved/etc/OpenCL/vendors ./link selftest").output,
              ContainsRegex("teracl.icd names a library that cannot be loaded.*echo '/.*/moved/.*/libteracl.so' >"));
}

TEST_F(Install, StagesAPackageForTheSystemsLoader) {
  output_of("umask 077; DESTDIR=$PWD/stage " + kInstall + "--prefix /usr");
  EXPECT_THAT(read("stage/etc/OpenCL/vendors/teracl.icd"), ContainsRegex("^/usr/.*/libteracl.so\n$"));
  output_of("test -f \"stage$(cat stage/etc/OpenCL/vendors/teracl.icd)\" && stage/usr/bin/teracl vgpu -- true");
  EXPECT_EQ(output_of("find stage/etc stage/usr/lib* -not -perm -o=r"), "");
  EXPECT_THAT(read("stage/usr/share/man/man1/teracl.1"), HasSubstr(".TH TERACL 1"));
  EXPECT_THAT(read("stage/usr/share/bash-completion/completions/teracl"), HasSubstr("complete "));
  EXPECT_THAT(read("stage/usr/share/doc/teracl/NOTICE"), HasSubstr("libclc"));
}

TEST_F(Install, IsDiagnosedBySelftest) {
  EXPECT_THAT(run("teracl selftest").output, ContainsRegex("Programs find the driver at [^,]*/libteracl.so\n"));
  write("none/other.icd", "libother.so\n");
  const Outcome unlisted = run("OCL_ICD_VENDORS=none teracl vgpu --chip cedar -- teracl selftest");
  EXPECT_EQ(unlisted.status, 1);
  EXPECT_THAT(unlisted.output, HasSubstr("no .icd file in none names libteracl.so"));
  EXPECT_THAT(run("OCL_ICD_VENDORS=absent teracl selftest").output, HasSubstr("absent cannot be read"));
  write("broken/libOpenCL.so.1", "");
  EXPECT_THAT(run("LD_LIBRARY_PATH=broken teracl selftest").output, HasSubstr("ocl-icd-libopencl1"));
}

TEST_F(Install, HasWhatAnEditorLeftInItsIcdFileNamed) {
  const auto diagnosis = [&](const std::string& format) {
    return run("printf '" + format + R"(' "$BUILD/lib/libteracl.so" > t.icd; OCL_ICD_VENDORS=./t.icd teracl selftest)")
        .output;
  };
  EXPECT_THAT(diagnosis("%s"), HasSubstr("Programs find the driver"));
  EXPECT_THAT(diagnosis(R"(\xEF\xBB\xBF%s\n)"), HasSubstr("t.icd has a byte-order mark"));
  EXPECT_THAT(diagnosis(R"(%s\r\n)"), HasSubstr("t.icd has a carriage return"));
  EXPECT_THAT(diagnosis(R"(# TeraCL\n%s\n)"), HasSubstr("t.icd has a second line"));
  EXPECT_THAT(diagnosis(R"(%s \n)"), HasSubstr("t.icd has white space"));
}

TEST_F(Driver, ExportsOnlyWhatTheLoaderNeeds) {
  EXPECT_EQ(output_of("nm --dynamic --defined-only --just-symbols \"$BUILD/lib/libteracl.so\""),
            "clGetExtensionFunctionAddress\nclIcdGetPlatformIDsKHR\n");
}

TEST_F(Driver, AnswersAllThatClinfoAsksOfBothDevices) {
  const std::string report = output_of("TERACL_DEVICES= foreign teracl vgpu -- clinfo");
  EXPECT_THAT(report, ContainsRegex("Device Type +GPU.*Device Type +CPU"));
  EXPECT_THAT(report, Not(HasSubstr(" error ")));
}

}  // namespace
}  // namespace teracl::tools
