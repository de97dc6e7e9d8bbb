// `teracl vgpu`, as a user types it.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdio>
#include <filesystem>

namespace teracl::vgpu {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

class VgpuCommand : public testing::Test {
 protected:
  VgpuCommand() { fs::create_directories(folder_); }
  ~VgpuCommand() override { fs::remove_all(folder_); }

  // The exit status and both outputs of a shell command, run in the test's own folder.
  [[nodiscard]] std::pair<int, std::string> shell(const std::string& command) const {
    const std::string script = fmt::format("cd '{}'; TERACL='{}' LIBRARY='{}' CLIENT='{}'; exec 2>&1; {}",
                                           folder_.string(), TERACL_PROGRAM, VGPU_LIBRARY, CARD_TEST, command);
    FILE* pipe = popen(script.c_str(), "r");  // NOLINT(bugprone-command-processor): the shell is the user here
    std::string output;
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
    const int status = pclose(pipe);
    return {WEXITSTATUS(status), output};
  }

  [[nodiscard]] std::pair<int, std::string> vgpu(const std::string& arguments) const {
    return shell("\"$TERACL\" vgpu " + arguments);
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / fmt::format("teracl-vgpu-test-{}", getpid());
};

constexpr const char* kReadFirstId = "cat /sys/dev/char/226:128/device/device";
constexpr const char* kRunKernels = "\"$CLIENT\" --gtest_filter=Execution.EachFamilyRunsAKernel";

TEST_F(VgpuCommand, PresentsACaymanToTheCommandsChildren) {
  EXPECT_THAT(vgpu(fmt::format("-- sh -c 'sh -c \"{}\"; exit 7'", kReadFirstId)), Pair(7, "0x6718\n"));
}

TEST_F(VgpuCommand, PresentsACardForEachChip) {
  EXPECT_THAT(vgpu("--chip cypress --chip cayman -- cat /sys/dev/char/226:128/device/device "
                   "/sys/dev/char/226:129/device/device"),
              Pair(0, "0x6898\n0x6718\n"));
}

TEST_F(VgpuCommand, LeavesTheCommandItsOwnOptions) {
  EXPECT_THAT(vgpu("-- printf '%s|' --chip 'a b' '' --help"), Pair(0, "--chip|a b||--help|"));
}

TEST_F(VgpuCommand, NamesWhatIsWrongAndRunsNothing) {
  const auto refuses = [](const char* cause) { return Pair(1, AllOf(HasSubstr(cause), Not(HasSubstr("started")))); };
  EXPECT_THAT(vgpu("--chip tahiti -- echo started"), refuses("unknown chip 'tahiti'; choose from cayman"));
  EXPECT_THAT(vgpu("--relax bounds -- echo started"), refuses("unknown cautious rule 'bounds'"));
  EXPECT_THAT(vgpu("--fault fire -- echo started"), refuses("unknown fault 'fire'"));
  EXPECT_THAT(vgpu("--fault reset:0 -- echo started"), refuses("from 1, not '0'"));
  EXPECT_THAT(vgpu("--seed 1x -- echo started"), refuses("not '1x'"));
  EXPECT_THAT(vgpu("--stats missing/counts -- echo started"), refuses("missing/counts: No such file"));
  EXPECT_THAT(vgpu("-- ./missing"), refuses("cannot run ./missing"));
}

TEST_F(VgpuCommand, AppendsALineOfCountsForEachDispatchWhereverTheCommandGoes) {
  const std::string run = fmt::format("--stats counts -- env -C / {} >/dev/null", kRunKernels);
  ASSERT_THAT(vgpu(run), Pair(0, ""));
  ASSERT_THAT(vgpu(run), Pair(0, ""));
  // Cedar's waves have 32 lanes, so it executes each instruction twice.
  EXPECT_THAT(shell("python3 -c 'import json\n"
                    "for row in map(json.loads, open(\"counts\")):\n"
                    "  print(row[\"chip\"], row[\"fetches\"], row[\"stores\"], row[\"gprs\"], row[\"cycles\"] > 0)'"),
              Pair(0, StartsWith("cayman 1 1 2 True\ncypress 1 1 2 True\ncedar 2 2 2 True\ncayman")));
}

TEST_F(VgpuCommand, CorruptsWhatItsCoverageNames) {
  ASSERT_EQ(vgpu(fmt::format("--coverage used -- {}", kRunKernels)).first, 0);
  const std::string used = shell("cat used").second;
  for (const char* name : {"alu.ADD_INT", "packet.DISPATCH_DIRECT", "register.CB_COLOR_BASE"}) {
    EXPECT_THAT(used, HasSubstr(name));
    EXPECT_EQ(vgpu(fmt::format("--corrupt {} -- {}", name, kRunKernels)).first, 1) << name;
  }
  EXPECT_THAT(used, Not(HasSubstr("alu.SUB_INT")));
  EXPECT_EQ(vgpu(fmt::format("--corrupt alu.SUB_INT -- {}", kRunKernels)).first, 0);
}

TEST_F(VgpuCommand, InjectsAFault) {
  EXPECT_THAT(vgpu(fmt::format("--fault refuse -- {}", kRunKernels)), Pair(1, HasSubstr("a submission is refused")));
}

TEST_F(VgpuCommand, RelaxesOnlyTheNamedRule) {
  const auto refused_with = [&](const char* rule) {
    return vgpu(fmt::format("--relax {} -- \"$CLIENT\" --gtest_filter='*/FlushNotWaitedFor'", rule)).first == 0;
  };
  EXPECT_FALSE(refused_with("two-step-flush"));
  EXPECT_TRUE(refused_with("stale-reads"));
}

TEST_F(VgpuCommand, FindsItsLibraryUnderAnyPrefix) {
  ASSERT_THAT(
      shell("mkdir -p 'my tools/bin' 'my tools/lib'; cp \"$TERACL\" 'my tools/bin'; ln -s 'my tools/bin/teracl'"),
      Pair(0, ""));
  EXPECT_THAT(shell("./teracl vgpu -- true"), Pair(1, HasSubstr("libteracl-vgpu.so is missing")));
  EXPECT_THAT(shell(fmt::format("cp \"$LIBRARY\" 'my tools/lib'; ./teracl vgpu -- {}", kReadFirstId)),
              Pair(0, "0x6718\n"));
}

TEST_F(VgpuCommand, TheLibraryExportsOnlyWhatLibcDoes) {
  EXPECT_THAT(shell("names() { nm -D --defined-only --format=just-symbols \"$1\" | cut -d@ -f1 | sort -u; };"
                    "names \"$LIBRARY\" >ours; names \"$(ldd /bin/sh | grep -o '/.*libc.so.6')\" >libc;"
                    "comm -23 ours libc; grep -x ioctl ours"),
              Pair(0, "ioctl\n"));
}

}  // namespace
}  // namespace teracl::vgpu
