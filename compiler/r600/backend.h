#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/module.h"
#include "compiler/r600/isa/chip.h"
#include "compiler/r600/kernel_abi.h"

// The GPU back end. Every function throws compiler::CompileError, and may be called from any thread.
namespace teracl::r600 {

// Counts of the code as it stands, not as it runs.
struct Statistics {
  unsigned alu_groups = 0;
  unsigned alu_slots = 0;  // Those that hold an instruction.
  unsigned moves = 0;      // The slots among them that only copy.
  unsigned fetches = 0;
  unsigned stores = 0;
  unsigned clauses = 0;
  unsigned loops = 0;
  unsigned unrolled_loops = 0;   // With branches or barriers, that a short kernel's general code no longer has.
  unsigned waves_in_flight = 0;  // On one SIMD, as far as registers, local variables and the size of groups allow.
  // As many of those as take no more than about four times as long together as one does alone.
  unsigned overlapping_waves = 0;
};

struct CompiledKernel {
  std::string name;
  std::vector<std::uint32_t> code;  // It has passed the validator.
  unsigned gprs = 0;
  unsigned stack_entries = 0;
  std::uint32_t spill_bytes = 0;  // For each work-item.
  bool uses_return_buffer = false;
  KernelLayout layout;
  Statistics statistics;
};

[[nodiscard]] compiler::Features features(const Chip& chip);

// What most launches of the kernel are like. Its textures are all the images that can be one.
[[nodiscard]] Variant usual_variant(const compiler::KernelInfo& kernel);

// `kernel` is one of the executable's.
[[nodiscard]] CompiledKernel compile_kernel(const compiler::Module& executable, const compiler::KernelInfo& kernel,
                                            const Chip& chip, const Variant& variant = {});

// Compiles each graphics shader (amdgpu_ps and its kin) of LLVM IR text. Empty if the text has none: its kernels are
// then compiled as any Module's are.
[[nodiscard]] std::vector<CompiledKernel> compile_shaders(std::string_view llvm_ir, const Chip& chip);

// Assembly with AMD's mnemonics.
[[nodiscard]] std::string disassemble(const CompiledKernel& kernel, const Chip& chip);

}  // namespace teracl::r600
