#pragma once

#include "compiler/builtins/call.h"
#include "compiler/builtins/library/constants.h"
#include "compiler/passes/primitives.h"

// What the functions of work-groups and of sub-groups share.
namespace teracl::compiler::builtins {

// Each is an i32. `size` is LocalSize or EnqueuedLocalSize.
[[nodiscard]] Value* local_linear_id(const Call& call);
[[nodiscard]] Value* group_size(const Call& call, Primitive size = Primitive::LocalSize);

// `primitive` is Barrier or SubGroupBarrier, and `flags` are CLK_ fence flags. Gives null, as a void built-in does.
Value* emit_barrier(const Call& call, Primitive primitive, Value* flags);

// The kernel's local array of this name, which is made at its first use.
[[nodiscard]] Value* scratch(const Call& call, llvm::StringRef name, std::uint64_t slots);
inline constexpr std::uint64_t kSlotBytes = 8;

// Runs `combine` on the first operand as a type of at least 32 bits, and narrows its result.
[[nodiscard]] Value* widened(const Call& call, llvm::function_ref<Value*(Value*)> combine);

// A scope's reduction or scan of a value of at least 32 bits.
using Combine = Value* (*)(const Call&, Value*, GroupOperation, GroupResult);

template <Combine kCombine, GroupOperation kOperation, GroupResult kResult>
Value* collective(const Call& c) {
  return widened(c, [&](Value* value) { return kCombine(c, value, kOperation, kResult); });
}

template <Combine kCombine, GroupOperation kOperation>
Value* vote(const Call& c) {
  Value* truth = c.ir.CreateZExt(c.ir.CreateIsNotNull(c[0]), c.ir.getInt32Ty());
  return c.ir.CreateZExtOrTrunc(kCombine(c, truth, kOperation, kGroupTotal), c.type);
}

}  // namespace teracl::compiler::builtins
