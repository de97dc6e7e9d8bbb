#pragma once

#include "compiler/builtins/call.h"

// Images, samplers and printf's strings have no representation at run time. Each use is traced to where it came from.
namespace teracl::compiler::builtins {

inline constexpr llvm::StringLiteral kSamplerInitializer = "__translate_sampler_initializer";

// The value of `type` that `leaf` gives for the origin of `handle`, with a copy of each phi and select on the way. Null
// if `leaf` gives null for any origin.
[[nodiscard]] Value* trace(Value* handle, Type* type, llvm::function_ref<Value*(Value*)> leaf);

// These throw CompileError if the origin is not a kernel argument or a literal.
[[nodiscard]] Value* pixels_of(const Call& call, Value* image);
[[nodiscard]] Value* descriptor_of(const Call& call, Value* image);
[[nodiscard]] Value* sampler_bits_of(const Call& call, Value* sampler);

// Deletes what makes, moves or stores images, samplers and events, once no built-in uses them.
void erase_handles(llvm::Function& kernel);

}  // namespace teracl::compiler::builtins
