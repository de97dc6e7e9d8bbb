#pragma once

namespace clang {
class Preprocessor;
}  // namespace clang

namespace teracl::compiler::clc {

// Makes the compilation throw CompileError as soon as its source passes one of limits.h's limits. Clang itself would
// run out of stack or memory.
void enforce_source_limits(clang::Preprocessor& preprocessor);

}  // namespace teracl::compiler::clc
