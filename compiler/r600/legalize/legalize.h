#pragma once

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/kernel_abi.h"

namespace llvm {
class Function;
}

// A kernel is prepared once. Each of its forms is then a copy or a merging of that, which is finished. Every function
// throws CompileError.
namespace teracl::r600::legalize {

struct LegalFunction {
  llvm::Function* function = nullptr;  // In the source's module. It is legal IR once it is finished.
  KernelLayout layout;
  // It talks without barriers, so its items cannot be rearranged.
  bool needs_its_waves = false;
};

// Whether it has the calling convention of a pixel, vertex or geometry shader.
[[nodiscard]] bool is_graphics_shader(const llvm::Function& function);

// Whether its items talk within sub-groups, or may be waiting for each other.
[[nodiscard]] bool talks_without_barriers(const llvm::Function& source);

// Whether a load may run for work-items that do not need it, with any address.
[[nodiscard]] inline bool loads_may_stray(const Variant& variant) { return variant.one_heap && variant.local_fits; }

// That a launch has on each SIMD without merging.
[[nodiscard]] std::uint64_t likely_waves(const Variant& variant, const Chip& chip);

// Whether a launch may have too few waves to hide each other's waits. Such a one has slots and bandwidth to spare.
[[nodiscard]] bool favours_latency(const Variant& variant, const Chip& chip);

// How many of a lowered kernel's loops have a known length, hold a branch or a barrier, and would unroll to at most
// `budget` instructions. Each round of one costs several control-flow instructions.
[[nodiscard]] unsigned count_short_branching_loops(llvm::Function& kernel, unsigned budget);

// `source` is a graphics shader or the entry of a compiler::LoweredKernel, and may be changed. In the result each
// thread runs one work-item.
[[nodiscard]] LegalFunction prepare(llvm::Function& source, const Chip& chip, const Variant& variant);

[[nodiscard]] LegalFunction copy(const LegalFunction& prepared);
[[nodiscard]] LegalFunction merge(const LegalFunction& prepared, const Arrangement& arrangement,
                                  const compiler::Extent& local_size);

void finish(LegalFunction& legal, const Chip& chip, const Variant& variant);

}  // namespace teracl::r600::legalize
