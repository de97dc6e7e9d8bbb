#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/clc/options.h"
#include "compiler/module.h"

namespace teracl::compiler::clc {

struct Compilation {
  std::unique_ptr<llvm::Module> ir;
  std::string warnings;
  std::vector<std::string> included_files;  // IncludedFiles::findings.
  bool reads_clock = false;                 // Through __TIME__ or its kin.
};

// With the source and the headers, these decide what compile() gives, included files aside.
[[nodiscard]] std::vector<std::string> clang_arguments(const CompileOptions& options, const Features& features);

// Gives the kernel IR of OpenCL C source. A CompileError holds all of Clang's diagnostics. It needs a large stack.
[[nodiscard]] Compilation compile(std::string_view source, std::span<const std::string> arguments,
                                  std::span<const Header> headers, llvm::LLVMContext& context);

}  // namespace teracl::compiler::clc
