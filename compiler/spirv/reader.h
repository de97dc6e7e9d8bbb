#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "compiler/module.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

// The SPIR-V reader. It takes binary modules of either byte order.
namespace teracl::compiler::spirv {

// Throws InvalidInput, naming the cause, unless `bytes` is a valid OpenCL module. Returns the byte size of each
// specialisation constant, by its SpecId; a Boolean takes one byte. Some faults within instructions are left for
// read() to find.
[[nodiscard]] std::map<std::uint32_t, std::size_t> check(std::span<const std::byte> bytes);

// Gives verified kernel IR, as Clang makes it for spir or spir64. Throws CompileError for a construct that is not
// supported. It does not repeat check(), yet is safe on any bytes: it throws InvalidInput for what has no meaning.
//
// Imports are declarations and exports have external linkage; all else but kernels is internal. Local variables are
// internal globals in the local address space. Debug information is dropped.
[[nodiscard]] std::unique_ptr<llvm::Module> read(std::span<const std::byte> bytes, const SpecializationValues& values,
                                                 llvm::LLVMContext& context);

}  // namespace teracl::compiler::spirv
