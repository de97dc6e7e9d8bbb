#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "compiler/clc/options.h"
#include "compiler/module.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace teracl::compiler::clc {

// Gives the kernel IR of OpenCL C source, and appends warnings to `log`. A CompileError holds all of Clang's
// diagnostics. It needs a large stack.
[[nodiscard]] std::unique_ptr<llvm::Module> compile(std::string_view source, const CompileOptions& options,
                                                    std::span<const Header> headers, const Features& features,
                                                    llvm::LLVMContext& context, std::string& log);

}  // namespace teracl::compiler::clc
