#pragma once

#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {

// Turns one function's OpLines into the source locations of what the builder emits, for reports and debuggers.
class Lines {
 public:
  Lines(Translation& t, llvm::Function& function, std::span<const Instruction> code);
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;
  ~Lines() { t_.builder.SetCurrentDebugLocation({}); }

  // Before each instruction is translated.
  void follow(const Instruction& in);

 private:
  [[nodiscard]] llvm::DIFile* file_of(const Instruction& line);

  Translation& t_;
  llvm::DISubprogram* subprogram_ = nullptr;
  llvm::DILocation* location_ = nullptr;
};

}  // namespace teracl::compiler::spirv
