#pragma once

#include <filesystem>
#include <string>

namespace teracl::tools {

// One of the libraries that were built or installed with this program. Throws if it is missing.
[[nodiscard]] std::filesystem::path find_library(const char* name);

struct Diagnosis {
  bool is_sound = false;
  std::string text;  // Whole lines.
};

// Whether a program that starts in this environment finds the driver through the OpenCL loader, and if not, what to do.
[[nodiscard]] Diagnosis diagnose_installation();

}  // namespace teracl::tools
