#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>

namespace llvm {
class Constant;
class Instruction;
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace teracl::compiler {

// How a value differs between the work-items of a block: `width` SIMD lanes, in one or more rows that run interleaved.
// It speaks only of the lanes that are active where the value is computed.
struct Shape {
  bool varying = false;     // Nothing is known from lane to lane. Otherwise lane i holds lane 0 + i * stride.
  bool per_row = false;     // Rows may differ.
  std::int64_t stride = 0;  // In bytes for a pointer.
  unsigned zero_bits = 0;   // Lane 0 is a multiple of 2 to this power.

  [[nodiscard]] bool same_in_lanes() const { return !varying && stride == 0; }
  [[nodiscard]] bool uniform() const { return same_in_lanes() && !per_row; }
  bool operator==(const Shape&) const = default;
};

inline constexpr Shape kVarying{.varying = true, .per_row = true};

// What holds of a value that has either shape.
[[nodiscard]] Shape either(const Shape& a, const Shape& b);

// Whether `condition` holds for every active item of the block. The answer is uniform, and only widen() can compute it.
[[nodiscard]] llvm::Value* holds_for_all(llvm::IRBuilderBase& builder, llvm::Value* condition);
[[nodiscard]] bool is_holds_for_all(const llvm::Instruction& instruction);

[[nodiscard]] Shape constant_shape(const llvm::Constant& constant);

// The shape of any instruction but a phi. Where it is not varying, lane 0 is the same operation on the operands'
// lane 0. A getelementptr with an i32 index is taken as a promise that the index does not wrap from lane to lane.
[[nodiscard]] Shape result_shape(const llvm::Instruction& instruction, unsigned width,
                                 llvm::function_ref<Shape(const llvm::Value*)> shape_of);

}  // namespace teracl::compiler
