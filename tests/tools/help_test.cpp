#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Help : public Shell {
 protected:
  // What bash offers for the last of these words.
  std::string completions(const std::string& words) const {
    return output_of("source <(teracl completion); COMP_WORDS=(teracl " + words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _teracl; echo -n ${COMPREPLY[*]}");
  }
};

TEST_F(Help, CompletesCommandsOptionsChipsAndPrograms) {
  EXPECT_EQ(completions("compa"), "compare");
  EXPECT_EQ(completions("--v"), "--version");
  EXPECT_EQ(completions("check --"), "--help --chip --json");
  EXPECT_EQ(completions("compile --chip cy"), "cypress");
  EXPECT_EQ(completions("vgpu --chip = cay"), "cayman");
  EXPECT_EQ(completions("check -- vector_ad"), "vector_add");
  EXPECT_EQ(completions("check -- vector_add --"), "");
  EXPECT_EQ(completions("report ''"), "");
}

TEST_F(Help, TheManualPageHasEachCommandsOptionsAndExamples) {
  const std::string page = output_of("teracl manual | groff -man -ww -Tutf8 -P-cbou -rLL=200n");
  EXPECT_THAT(page, AllOf(HasSubstr("teracl check [--chip NAME] [--json FILE] -- command..."),
                          HasSubstr("teracl compile [--chip NAME] [-o FILE] [-S] [--stats] [--options TEXT] "
                                    "[--local-size X[,Y[,Z]]] [--global-size X[,Y[,Z]]] file"),
                          ContainsRegex("-o, --output FILE\\s+Write a timeline"),
                          HasSubstr("teracl compile --chip cypress --stats --options '-D TILE=16' kernels.cl")));
}

TEST_F(Help, ShowsProgressOnlyToATerminal) {
  write("k.cl", "kernel void one() {} kernel void two() {}");
  EXPECT_THAT(output_of("script -qec 'teracl compile k.cl' /dev/null </dev/null"),
              testing::EndsWith("Compiling kernel 2 of 2: two\r\x1b[K"));
  EXPECT_EQ(output_of("teracl compile k.cl"), "");
}

}  // namespace
}  // namespace teracl::tools
