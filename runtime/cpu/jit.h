#pragma once

#include <string_view>

#include "compiler/cpu/abi.h"

namespace llvm::orc {
class JITDylib;
}  // namespace llvm::orc

namespace teracl::runtime::cpu {

// A kernel's object file, linked into executable memory for as long as this lives. It can reach a fixed list of
// support functions, and never the symbols of the host program.
class LoadedCode {
 public:
  explicit LoadedCode(std::string_view object);
  ~LoadedCode();
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  [[nodiscard]] compiler::cpu::GroupFunction function() const { return function_; }
  void keep_forever() { library_ = nullptr; }

 private:
  llvm::orc::JITDylib* library_;
  compiler::cpu::GroupFunction function_;
};

// The address of one of those support functions, or null.
[[nodiscard]] void* support_function(std::string_view name);

}  // namespace teracl::runtime::cpu
