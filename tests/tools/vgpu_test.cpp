#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Vgpu = Shell;

const std::string kReadFirstId = "cat /sys/dev/char/226:128/device/device";
// The card's own tests, as a client that shares no code with the driver.
const std::string kClient = R"("$BUILD/tests/bin/vgpu_card_test")";
const std::string kRunKernels = kClient + " --gtest_filter=Execution.EachFamilyRunsAKernel";

TEST_F(Vgpu, PresentsACaymanToTheCommandsChildren) {
  const Outcome outcome = run("teracl vgpu -- sh -c 'sh -c \"" + kReadFirstId + "\"; exit 7'");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.output + outcome.errors, "0x6718\n");
}

TEST_F(Vgpu, PresentsACardForEachChip) {
  EXPECT_EQ(output_of("teracl vgpu --chip cypress --chip cayman -- cat /sys/dev/char/226:{128,129}/device/device"),
            "0x6898\n0x6718\n");
}

TEST_F(Vgpu, LeavesTheCommandItsOwnOptions) {
  EXPECT_EQ(output_of("teracl vgpu -- printf '%s|' --chip 'a b' '' --help"), "--chip|a b||--help|");
}

TEST_F(Vgpu, NamesWhatIsWrongAndRunsNothing) {
  const auto refusal = [&](const std::string& option) { return errors_of("teracl vgpu " + option + " -- echo ran"); };
  EXPECT_THAT(refusal("--chip tahiti"), HasSubstr("unknown chip 'tahiti'; choose from cayman"));
  EXPECT_THAT(refusal("--relax bounds"), HasSubstr("unknown cautious rule 'bounds'"));
  EXPECT_THAT(refusal("--fault fire"), HasSubstr("unknown fault 'fire'"));
  EXPECT_THAT(refusal("--fault reset:0"), HasSubstr("from 1, not '0'"));
  EXPECT_THAT(refusal("--seed 1x"), HasSubstr("not '1x'"));
  EXPECT_THAT(refusal("--stats missing/counts"), HasSubstr("missing/counts: No such file"));
  EXPECT_THAT(refusal("--stats -"), HasSubstr("appends to a file"));
  EXPECT_THAT(errors_of("teracl vgpu -- ./missing"), HasSubstr("cannot run ./missing"));
}

TEST_F(Vgpu, AppendsALineOfCountsForEachDispatchWhereverTheCommandGoes) {
  for (int round = 0; round < 2; ++round) output_of("teracl vgpu --stats counts -- env -C / " + kRunKernels);
  // Cedar's waves have 32 lanes, so it executes each instruction twice.
  EXPECT_THAT(output_of(R"(python3 -c 'import json
for row in map(json.loads, open("counts")):
  print(row["chip"], row["fetches"], row["stores"], row["gprs"], row["cycles"] > 0)')"),
              StartsWith("cayman 1 1 2 True\ncypress 1 1 2 True\ncedar 2 2 2 True\ncayman"));
}

TEST_F(Vgpu, CorruptsWhatItsCoverageNames) {
  output_of("teracl vgpu --coverage used -- " + kRunKernels);
  const auto status_with = [&](const std::string& name) {
    return run("teracl vgpu --corrupt " + name + " -- " + kRunKernels).status;
  };
  for (const char* name : {"alu.ADD_INT", "packet.DISPATCH_DIRECT", "register.CB_COLOR_BASE"}) {
    EXPECT_THAT(read("used"), HasSubstr(name));
    EXPECT_EQ(status_with(name), 1) << name;
  }
  EXPECT_THAT(read("used"), Not(HasSubstr("alu.SUB_INT")));
  EXPECT_EQ(status_with("alu.SUB_INT"), 0);
}

TEST_F(Vgpu, InjectsAFault) {
  const Outcome outcome = run("teracl vgpu --fault refuse -- " + kRunKernels);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("a submission is refused"));
}

TEST_F(Vgpu, RelaxesOnlyTheNamedRule) {
  const auto is_refused_with = [&](const std::string& rule) {
    return run("teracl vgpu --relax " + rule + " -- " + kClient + " --gtest_filter='*/FlushNotWaitedFor'").status == 0;
  };
  EXPECT_FALSE(is_refused_with("two-step-flush"));
  EXPECT_TRUE(is_refused_with("stale-reads"));
}

TEST_F(Vgpu, FindsItsLibraryUnderAnyPrefix) {
  output_of(R"(mkdir -p 'my tools'/{bin,lib} && cp "$BUILD/bin/teracl" 'my tools/bin' && ln -s 'my tools/bin/teracl')");
  EXPECT_THAT(errors_of("./teracl vgpu -- true"), HasSubstr("libteracl-vgpu.so is missing"));
  output_of(R"(cp "$BUILD/lib/libteracl-vgpu.so" 'my tools/lib')");
  EXPECT_EQ(output_of("./teracl vgpu -- " + kReadFirstId), "0x6718\n");
}

TEST_F(Vgpu, TheLibraryExportsOnlyWhatLibcDoes) {
  EXPECT_EQ(output_of(R"sh(names() { nm -D --defined-only --format=just-symbols "$1" | cut -d@ -f1 | sort -u; }
      names "$BUILD/lib/libteracl-vgpu.so" >ours
      names "$(ldd /bin/sh | grep -o '/.*libc.so.6')" >libc
      comm -23 ours libc
      grep -x ioctl ours)sh"),
            "ioctl\n");
}

}  // namespace
}  // namespace teracl::tools
