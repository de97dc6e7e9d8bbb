#pragma once

#include <stdexcept>

namespace teracl::compiler {

// A failed build. The message names the cause and goes into the build log.
class CompileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Bytes that are not a well-formed OpenCL SPIR-V module or program binary at all.
class InvalidInput : public CompileError {
 public:
  using CompileError::CompileError;
};

// Compile or link options that cannot be parsed.
class InvalidOptions : public CompileError {
 public:
  using CompileError::CompileError;
};

}  // namespace teracl::compiler
