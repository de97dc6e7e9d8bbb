#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace llvm {
class CallInst;
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace teracl::compiler {

// What is left of the built-ins after lowering, beside plain IR: calls that each back end implements. The built-in
// library's OpenCL C calls them by name, as __teracl_local_id and so on. A dimension is a constant i32 from 0 to 2.
enum class Primitive : std::uint8_t {
  WorkDim,            // i32 ()
  LocalId,            // i32 (dimension)
  LocalSize,          // i32 (dimension)
  EnqueuedLocalSize,  // i32 (dimension)
  GlobalId,           // i64 (dimension): GlobalOffset + GroupId * EnqueuedLocalSize + LocalId
  GlobalSize,         // i64 (dimension)
  GlobalOffset,       // i64 (dimension)
  GroupId,            // i64 (dimension)
  NumGroups,          // i64 (dimension)
  Barrier,            // void (i32 fences): convergent; bit 0 orders local memory and bit 1 global memory
  AddressSpaceOf,     // i32 (generic pointer): kPrivate, kGlobal or kLocal
  // void (i32 fences): convergent. In a kernel that has one, each run of Features::sub_group_size items, by linear
  // local id, is in lock step, so this only orders memory, as Barrier does.
  SubGroupBarrier,
  // <4 x i32> (i32 TEXTURE, i32 SAMPLER, i32 AXES, float x, float y, float z): the bits of the colour that a texture
  // unit reads from LoweringOptions::textures[TEXTURE]. SAMPLER is CLK_ flags, never mirrored, with a border of zeros.
  // Unless AXES is 3, z is a layer and a whole number.
  Sample,
};

[[nodiscard]] std::optional<Primitive> primitive_of(const llvm::Value& value);

// The dimension that a work-item query asks for.
[[nodiscard]] unsigned dimension_of(const llvm::CallInst& query);

// Emits a call, and declares the primitive with the attributes that let the optimiser merge and move it.
llvm::CallInst* call_primitive(llvm::IRBuilderBase& builder, Primitive primitive, llvm::Value* operand = nullptr);
llvm::CallInst* call_sample(llvm::IRBuilderBase& builder, const std::array<llvm::Value*, 6>& operands);

}  // namespace teracl::compiler
