// The requests of teracl-bench on which the benchmark's checks rest.
#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using ::testing::MatchesRegex;
using Bench = Shell;

TEST_F(Bench, ClearedResultsAreWrongUntilTheNextRun) {
  // One writes a buffer, and the other an image.
  for (const std::string workload : {"vector_add", "image_blur"}) {
    write("requests", "first " + workload + " small source\nclear\ncheck\nrepeat 1\ncheck\n");
    EXPECT_THAT(output_of("TERACL_DEVICES=cpu teracl-bench serve <requests"),
                MatchesRegex("ok [^\n]*\nok 0\nerror wrong result[^\n]*\nok [^\n]*\nok 0\n"));
  }
}

TEST_F(Bench, RefusesAnUnknownSize) {
  EXPECT_EQ(output_of("echo first vector_add smal source | TERACL_DEVICES=cpu teracl-bench serve"),
            "error no size is called smal\n");
}

}  // namespace
}  // namespace teracl::tools
