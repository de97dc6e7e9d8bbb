#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace teracl::tools {

// Runs commands as a user would, in an empty folder, with this build's programs on the path and its driver as the only
// one. $BUILD and $SOURCE are the build's and the project's folders. `foreign COMMAND` is for a host that this build
// did not link, which must load the build's sanitizer first, if it has one.
class Shell : public ::testing::Test {
 protected:
  struct Outcome {
    int status = 0;
    std::string output;
    std::string errors;
  };

  Shell();
  ~Shell() override;

  [[nodiscard]] Outcome run(const std::string& command) const;
  // The command must succeed and write nothing to standard error.
  std::string output_of(const std::string& command) const;
  // The command must end with `status` and write nothing to standard output.
  [[nodiscard]] std::string errors_of(const std::string& command, int status = 1) const;

  void write(const std::string& name, std::string_view content) const;
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace teracl::tools
