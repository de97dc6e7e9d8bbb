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

TEST_F(Help, NamesWhatIsWrongWithACommandLine) {
  EXPECT_EQ(errors_of("teracl help compile", 2), "teracl: there is no command 'help'\nSee `teracl --help`.\n");
  EXPECT_EQ(errors_of("teracl compile", 2), "teracl: file is required\nSee `teracl compile --help`.\n");
  for (const std::string option : {"check --json", "compare --json", "trace -o", "vgpu --stats", "vgpu --chip"}) {
    EXPECT_THAT(errors_of("teracl " + option + " -- echo ran", 2), HasSubstr("its value is missing")) << option;
  }
  for (const std::string number : {"nan", "2", "0,5"}) {
    EXPECT_THAT(errors_of("teracl compare --tolerance " + number + " -- true", 2), HasSubstr("from 0 to 1")) << number;
  }
  EXPECT_THAT(errors_of("teracl --help > /dev/full"), HasSubstr("No space left"));
}

TEST_F(Help, ShowsProgressOnlyToATerminal) {
  write("k.cl", "kernel void one() {} kernel void two() {}");
  EXPECT_THAT(output_of("script -qec 'teracl compile k.cl' /dev/null </dev/null"),
              testing::EndsWith("Compiling kernel 2 of 2: two\r\x1b[K"));
  EXPECT_EQ(output_of("teracl compile k.cl"), "");
}

}  // namespace
}  // namespace teracl::tools
