#include "tests/tools/shell.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <iterator>

namespace teracl::tools {

Shell::Shell() {
  std::string name = ::testing::TempDir() + "teracl-tools-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  folder_ = name;
}

Shell::~Shell() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Shell::Outcome Shell::run(const std::string& command) const {
  const char* script = R"(
      cd "$1" || exit
      export BUILD=$2 SOURCE=$3 OCL_ICD_VENDORS=$2/vendors XDG_CACHE_HOME=$1/cache PATH=$2/bin:$2/samples:$2/bench:$PATH
      sanitizer=$5
      foreign() { LD_PRELOAD=$sanitizer LSAN_OPTIONS=detect_leaks=0 "$@"; }
      eval "$4" >.output 2>.errors)";
  const std::array<const char*, 10> arguments{"bash",
                                              "-c",
                                              script,
                                              "test",
                                              folder_.c_str(),
                                              TERACL_BUILD_DIR,
                                              TERACL_SOURCE_DIR,
                                              command.c_str(),
                                              SANITIZER_LIBRARY,
                                              nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "bash", nullptr, nullptr, const_cast<char* const*>(arguments.data()), environ) != 0 ||
      waitpid(child, &status, 0) != child) {
    throw std::runtime_error("cannot run bash");
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".output"), read(".errors")};
}

std::string Shell::output_of(const std::string& command) const {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.output;
  EXPECT_EQ(outcome.errors, "") << command;
  return outcome.output;
}

std::string Shell::errors_of(const std::string& command, int status) const {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, status) << command;
  EXPECT_EQ(outcome.output, "") << command;
  return outcome.errors;
}

void Shell::write(const std::string& name, std::string_view content) const {
  std::filesystem::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << content;
}

std::string Shell::read(const std::string& name) const {
  std::ifstream file(folder_ / name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace teracl::tools
