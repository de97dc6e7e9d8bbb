#include "compiler/clc/options.h"

#include <gmock/gmock.h>

#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler::clc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> arguments_of(std::string_view text) { return parse_compile_options(text).clang_arguments; }

TEST(BuildOptions, SplitsAsAShellDoes) {
  EXPECT_THAT(arguments_of(R"(-I "a folder" -I"b/c d" -DX='1 + 2')"),
              ElementsAre("-I", "a folder", "-I", "b/c d", "-D", "X=1 + 2"));
  EXPECT_THAT(arguments_of("\t-D XM2S(x)=#x\r\n-D S=\\\"text\\\" "),
              ElementsAre("-D", "XM2S(x)=#x", "-D", "S=\"text\""));
  EXPECT_THAT(arguments_of(R"(-DA='"a\n"' -DB="'\n'" -DC="\"\\" -DD=a\ b)"),
              ElementsAre("-D", R"(A="a\n")", "-D", R"(B='\n')", "-D", R"(C="\)", "-D", "D=a b"));
  EXPECT_THAT(arguments_of("-I '' \\\n -DX=5 \"\""), ElementsAre("-I", "", "-D", "X=5"));
  EXPECT_THAT(arguments_of("-D \"X=1+\\\n2\" -I \"\\$a\""), ElementsAre("-D", "X=1+2", "-I", "$a"));
  EXPECT_THAT(arguments_of("  "), IsEmpty());
}

TEST(BuildOptions, AQuoteMustBeClosed) {
  EXPECT_THAT(failure_of<InvalidOptions>([] { return arguments_of("-I o'brien -DX=5"); }),
              HasSubstr("not closed: 'brien -DX=5"));
}

TEST(BuildOptions, AValueIsNeverTakenForAnOption) { EXPECT_THAT(arguments_of("-I -load"), ElementsAre("-I", "-load")); }

TEST(BuildOptions, AcceptsWhatProgramsPassToAmdsDriver) {
  EXPECT_THAT(arguments_of("-O3 -fno-bin-source -fbin-exe -fbin-bif30 -fno-alias -save-temps=x -legacy"), IsEmpty());
}

TEST(BuildOptions, TakesTheStandardInEitherCase) {
  EXPECT_EQ(parse_compile_options("").standard, "CL1.2");
  EXPECT_EQ(parse_compile_options("-cl-std=cl3.0").standard, "CL3.0");
}

TEST(BuildOptions, NamesWhatItRefuses) {
  for (const char* option : {"-invalid", "-cl-std=CL4.0", "-D", "-o", "-Wl,x", "-create-library", "file.cl"}) {
    EXPECT_THAT(failure_of<InvalidOptions>([&] { return parse_compile_options(option); }), HasSubstr(option));
  }
}

TEST(LinkOptions, FollowTheStandard) {
  EXPECT_FALSE(parse_link_options("-cl-fast-relaxed-math -cl-denorms-are-zero").create_library);
  EXPECT_TRUE(parse_link_options("-create-library -enable-link-options").create_library);
  EXPECT_THAT(failure_of<InvalidOptions>([] { return parse_link_options("-enable-link-options"); }),
              HasSubstr("needs -create-library"));
  EXPECT_THAT(failure_of<InvalidOptions>([] { return parse_link_options("-DX"); }), HasSubstr("-DX"));
}

}  // namespace
}  // namespace teracl::compiler::clc
