#pragma once

#include <string>

// The commands that run the GPU back end. Each throws compiler::CompileError for a fault in its input.
namespace teracl::tools {

struct CompileOptions {
  std::string chip = "cayman";
  std::string build_options{};  // As clBuildProgram takes them.
  std::string output{};         // Of the program binary, if one is wanted.
  // Of a launch whose own code is wanted, as X[,Y[,Z]].
  std::string local_size{};
  std::string global_size{};
  bool assembly = false;
  bool statistics = false;
};

// The file holds SPIR-V in any form, OpenCL C, LLVM IR text or a program binary.
void run_compile(const std::string& path, const CompileOptions& options);

// The file holds a program binary.
void run_disasm(const std::string& path, const std::string& chip);

}  // namespace teracl::tools
