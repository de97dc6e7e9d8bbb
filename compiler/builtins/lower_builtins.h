#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Function;
class IRBuilderBase;
class Module;
class Type;
class Value;
}  // namespace llvm

namespace teracl::compiler {

struct LoweringOptions;

// Whether a declared function is a built-in: a mangled OpenCL C name, printf, __translate_sampler_initializer,
// __to_global, __to_local or __to_private.
[[nodiscard]] bool is_builtin(std::string_view name);

// The local memory that a kernel needs if it calls `name`, and otherwise 0. A kernel needs the largest of its calls'
// figures. Sub-group functions take more in groups of over 256 items, for which LoweringOptions must give the size.
[[nodiscard]] std::uint64_t builtin_local_bytes(std::string_view name);

// Module::printf_strings, for a linked module.
[[nodiscard]] std::vector<std::string> collect_printf_strings(const llvm::Module& module);

// The value of a kernel's image or sampler argument, of the type that the kernel declares, from the parameters of the
// lowered kernel. `descriptor` is the byval pointer to an ImageDescriptor, and `bits` an i32.
[[nodiscard]] llvm::Value* image_argument(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* pixels,
                                          llvm::Value* descriptor);
[[nodiscard]] llvm::Value* sampler_argument(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* bits);

struct PrintfTarget {
  llvm::Value* buffer = nullptr;  // The hidden parameter, in a kernel that has one.
  std::span<const std::string> strings{};
};

// Replaces each call of a built-in in `kernel` by plain IR and primitives, with library code already inlined. It does
// the same for frem and the intrinsics that would need a C library, and leaves no image, sampler or event value.
//
// The program's own functions must have been inlined and SROA run, because an image, a sampler or a printf string is
// traced to its origin, through phis and selects only. What it emits may hold whole-vector loads and stores, allocas,
// switches and typed getelementptrs, as any kernel does. Throws CompileError.
void lower_builtins(llvm::Function& kernel, const LoweringOptions& options, const PrintfTarget& printf_target);

}  // namespace teracl::compiler
