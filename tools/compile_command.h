#pragma once

#include <string>

// The commands that run the GPU back end. Each throws compiler::CompileError for a fault in its input.
namespace teracl::tools {

struct CompileOptions {
  std::string file;
  std::string chip = "cayman";
  std::string build_options{};  // As clBuildProgram takes them.
  std::string output{};        // Of the program binary, if one is wanted.
  bool assembly = false;
  bool statistics = false;
};

// `file` is SPIR-V in any form, OpenCL C, LLVM IR text or a program binary.
void run_compile(const CompileOptions& options);

// `file` is a program binary.
void run_disasm(const std::string& file, const std::string& chip);

}  // namespace teracl::tools
