#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The commands that run the GPU back end. Each throws compiler::CompileError for a fault in its input.
namespace teracl::tools {

struct CompileOptions {
  std::string chip = "cayman";
  std::string build_options{};  // As clBuildProgram takes them.
  std::string output{};         // Of the program binary, if one is wanted.
  // Of a launch whose own code is wanted. A missing dimension is 1.
  std::vector<std::uint64_t> local_size{};
  std::vector<std::uint64_t> global_size{};
  bool assembly = false;
  bool statistics = false;
};

// The file holds SPIR-V in any form, OpenCL C, LLVM IR text or a program binary.
void run_compile(const std::string& path, const CompileOptions& options);

// The file holds a program binary.
void run_disasm(const std::string& path, const std::string& chip);

}  // namespace teracl::tools
