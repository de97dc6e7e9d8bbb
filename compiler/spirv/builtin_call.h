#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <string>
#include <string_view>

#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {

enum class Sign : bool { Unsigned, Signed };

// An argument, with what its OpenCL C type says and its LLVM type does not.
struct Argument {
  llvm::Value* value = nullptr;
  Sign sign = Sign::Unsigned;     // Of the value or the pointee.
  llvm::Type* pointee = nullptr;  // Of a pointer.
  bool is_const = false;          // Likewise.
};

// Calls the overloaded OpenCL C function `name` by its Itanium-mangled name.
llvm::CallInst* call_builtin(Translation& t, std::string_view name, llvm::Type* result,
                             llvm::ArrayRef<Argument> arguments);

// Calls a function by its exact name, and declares it if need be.
llvm::CallInst* call_symbol(Translation& t, const std::string& symbol, llvm::FunctionType* type,
                            llvm::ArrayRef<llvm::Value*> arguments);

// "uint4", of a scalar or a vector.
[[nodiscard]] std::string opencl_type_name(Translation& t, llvm::Type* type, Sign sign);

// "_rtz"
[[nodiscard]] std::string_view rounding_suffix(Translation& t, std::uint32_t mode);

}  // namespace teracl::compiler::spirv
