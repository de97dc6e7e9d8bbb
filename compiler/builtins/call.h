#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>
#include <string_view>

#include "compiler/builtins/library.h"
#include "compiler/builtins/lower_builtins.h"
#include "compiler/builtins/signature.h"
#include "compiler/passes/lower_kernel.h"

namespace teracl::compiler::builtins {

using llvm::Type;
using llvm::Value;
using Values = llvm::SmallVector<Value*, 4>;

// A call that is being replaced or, for a built-in that works lane by lane, one lane of it.
struct Call {
  llvm::IRBuilder<>& ir;
  const LoweringOptions& options;
  Library& library;
  const PrintfTarget& printf_target;
  Signature signature;
  Type* type;  // Of the result.
  Values operands{};
  unsigned lane = 0;
  bool is_vector = false;   // The whole call's result is a vector.
  bool was_half = false;    // Half operands were widened to float, and the result will be narrowed.
  bool is_relaxed = false;  // The program allows approximate functions.

  Value* operator[](std::size_t index) const { return operands[index]; }
  [[nodiscard]] bool is_signed() const { return signature.parameters[0].is_signed; }
  [[nodiscard]] llvm::StringRef name() const { return signature.name; }
  [[nodiscard]] llvm::Module& module() const { return *ir.GetInsertBlock()->getModule(); }

  // Throws the CompileError for an overload that OpenCL does not have.
  void require(bool condition) const;
  Value* intrinsic(llvm::Intrinsic::ID id, llvm::ArrayRef<Value*> arguments) const;
  Value* mad(Value* a, Value* b, Value* c) const { return intrinsic(llvm::Intrinsic::fmuladd, {a, b, c}); }
  // Calls __clc_NAME, or __clc_NAME_f32, _f64, _i32 or _i64 by the first argument's type.
  Value* call_library(const llvm::Twine& function, llvm::ArrayRef<Value*> arguments) const;
  Value* call_typed(const llvm::Twine& function, llvm::ArrayRef<Value*> arguments) const;

  [[nodiscard]] Value* bits_of(Value* value) const;
  [[nodiscard]] Value* widen_half(Value* value) const;
  // The lanes of a vector, or a scalar alone; and the reverse.
  [[nodiscard]] Values split(Value* value) const;
  [[nodiscard]] Value* join(llvm::ArrayRef<Value*> lanes) const;
};

[[nodiscard]] unsigned lanes_of(const Type* type);

enum class Shape : std::uint8_t {
  Whole,      // `lower` sees the operands as they are.
  Lanes,      // It is called for each lane of the result, with scalar operands repeated.
  RealLanes,  // The same, with halves computed as floats.
};

// One overload set. `pattern` is "result:operands", a letter for each, and a call must match it before `lower` runs:
//   F, I, G  floating-point, integer, either. Uses of one letter have one type, or one element type in lane shapes.
//   f, i     float, i32        r, n, a  any floating-point, integer or arithmetic type
//   p, v, o  pointer, void, anything        *  any number of further integers        .  any further operands
// In a Whole pattern f, i and n are scalars. `lower` returns the result, or null for void.
struct Builtin {
  std::string_view name;
  std::string_view pattern;
  Shape shape;
  Value* (*lower)(const Call&);
};

// One for each source file.
[[nodiscard]] std::span<const Builtin> atomic_builtins();
[[nodiscard]] std::span<const Builtin> conversion_builtins();
[[nodiscard]] std::span<const Builtin> geometric_builtins();
[[nodiscard]] std::span<const Builtin> image_builtins();
[[nodiscard]] std::span<const Builtin> integer_builtins();
[[nodiscard]] std::span<const Builtin> math_builtins();
[[nodiscard]] std::span<const Builtin> printf_builtins();
[[nodiscard]] std::span<const Builtin> relational_builtins();
[[nodiscard]] std::span<const Builtin> sub_group_builtins();
[[nodiscard]] std::span<const Builtin> vector_builtins();
[[nodiscard]] std::span<const Builtin> work_group_builtins();

}  // namespace teracl::compiler::builtins
