#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <optional>

#include "compiler/module.h"
#include "compiler/passes/known_words.h"

namespace teracl::compiler {

struct LoweringOptions {
  bool has_fused_multiply_add = true;      // Without it, no llvm.fma on float remains, and fma() is exact in software.
  bool has_square_root_and_divide = true;  // Correctly rounded. Without them the built-ins assume only OpenCL's bounds.
  bool has_halves = true;                  // Without them, vload_half and vstore_half convert in software.
  bool has_float_denormals = true;         // Without them, a comparison and a test of the bits are not interchanged.
  std::optional<Extent> local_size{};      // When given, the LocalSize primitive is folded to it.
  std::optional<Extent> global_size{};     // With `local_size`: the launch has equal groups and no offset.
  bool optimize = true;                    // Without it, only what the contract below needs is run.
  unsigned unroll_budget = 192;            // A loop of constant length is unrolled if that gives no more instructions.
  bool unrolls_far = false;                // Even one that holds a barrier, or decides the length of an inner loop.
  bool keeps_vectors = false;              // Operations on vectors stay whole, against the contract below.
  unsigned sub_group_size = 0;             // As in Features.
  // The memory of each pointer argument is reached through that argument alone.
  bool distinct_buffers = false;
  std::span<const KnownWord> known_words{};
  // The image arguments that the Sample primitive can read. It serves wherever the image and the sampler are known.
  std::span<const std::uint32_t> textures{};
};

// One kernel, ready for a back end. The module keeps SPIR's data layout at the program's own address width.
//
// - `entry` is the only function with a body. Its parameters are KernelInfo::parameters: pointers, scalars, vectors
//   and byval pointers. A byval parameter is never written: a kernel that changes one works on its own copy.
// - It calls only primitives and LLVM intrinsics that need no C library: arithmetic, bit counts, funnel shifts,
//   saturation, min and max, rounding, sqrt, fma, fmuladd, fabs and copysign, on scalars. There is no frem, and no
//   memcpy, memset, lifetime, assume, debug or with.overflow intrinsic.
// - Whether a*b+c may be fused is settled: it is llvm.fmuladd, and no contract or reassoc flag is left.
// - Atomics are atomicrmw, cmpxchg, atomic loads and stores, and fence.
// - Vectors remain only as parameters and in loads, stores, bitcasts, and insertelement and extractelement with a
//   constant index. No value is a struct or an array, except the result of cmpxchg.
// - Layouts are frozen: each getelementptr has one index over i8 or an array of i8, and each alloca and global
//   variable is an array of i8. No operand is a constant expression. Allocas are in the entry block.
// - The global variables are local memory, and constant data without pointers in it. Other constants lie in the
//   ProgramData parameter, a global pointer that is cast to the constant address space for them.
// - Control flow is reducible and has no switch or unreachable; loops are in simplified form; one block returns.
struct LoweredKernel {
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  llvm::Function* entry = nullptr;
  // Of the kernel before it was optimised.
  unsigned longest_vector = 1;  // In components.
  bool may_contract = false;    // The optimiser had the choice of what to fuse.
  bool is_relaxed = false;      // Some floating-point result may be changed in another way.
};

// `kernel` is one of the executable's. Throws CompileError.
[[nodiscard]] LoweredKernel lower_kernel(const Module& executable, const KernelInfo& kernel,
                                         const LoweringOptions& options);

}  // namespace teracl::compiler
