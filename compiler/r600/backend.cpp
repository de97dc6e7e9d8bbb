#include "compiler/r600/backend.h"

#include <fmt/format.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <cstdio>

#include "compiler/bitcode.h"
#include "compiler/builtins/image_abi.h"
#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/large_stack.h"
#include "compiler/passes/lower_kernel.h"
#include "compiler/r600/code_cache.h"
#include "compiler/r600/isa/disassemble.h"
#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/legalize/legalize.h"
#include "compiler/r600/machine/machine.h"

namespace teracl::r600 {
namespace {

// What a SIMD's waves can share of its 256 registers.
unsigned shared_gprs(const Chip& chip) { return chip.family == Family::Cayman ? 248 : 240; }

std::uint64_t group_size(const Variant& variant) {
  if (!variant.local_size) return kMaxGroupSize;
  return (*variant.local_size)[0] * (*variant.local_size)[1] * (*variant.local_size)[2];
}

unsigned waves_per_group(const KernelLayout& layout, const Chip& chip, const Variant& variant) {
  return llvm::divideCeil(group_size(variant) / layout.narrowing(), chip.wave_size);
}

unsigned wave_slots(const Chip& chip) { return chip.waves_per_engine * chip.engines / chip.simds; }

MachineCode generate(const legalize::LegalFunction& legal, const Chip& chip, const Variant& variant) {
  constexpr unsigned kSmallestStack = 256;  // Of any chip's SIMD, in entries.
  const unsigned waves = waves_per_group(legal.layout, chip, variant);
  return generate_machine_code(*legal.function, chip,
                               {.max_gprs = std::min(kFirstClauseTemporary, shared_gprs(chip) / waves),
                                .max_stack_size = kSmallestStack / std::max(waves, 2U)});
}

// Merged code does less for each item, but has fewer waves to hide its latencies behind.
double cost_per_item(const MachineCode& code, const KernelLayout& layout, const Chip& chip, const Variant& variant) {
  constexpr unsigned kGroupsPerSimd = 8;
  const unsigned waves = waves_per_group(layout, chip, variant);
  const unsigned groups = std::min({kGroupsPerSimd, wave_slots(chip) / waves, shared_gprs(chip) / code.gprs / waves,
                                    chip.lds_bytes / std::max(layout.local_bytes, 1U)});
  const double launched = static_cast<double>(variant.waves_per_simd) / layout.items_per_thread;
  return code.cost.among(std::min<double>(std::max(groups, 1U) * waves, launched)) / layout.items_per_thread;
}

unsigned overlapping_waves(const WaveCost& cost, unsigned in_flight) {
  const double hidden = 4 * cost.alone / std::max({cost.alu, cost.fetch, 1.0});
  return static_cast<unsigned>(std::clamp<double>(hidden, 1, in_flight));
}

CompiledKernel compile_function(llvm::Function& source, std::string name, const Chip& chip, const Variant& variant) {
  std::vector<legalize::LegalFunction> forms = legalize::legalize(source, chip, variant);
  legalize::LegalFunction legal = std::move(forms.front());
  MachineCode machine = generate(legal, chip, variant);
  // A merged form needs a little more stack, so it is not tried where that could run out.
  constexpr unsigned kRoomyStack = 16;
  if (forms.size() > 1 && machine.stack_size <= kRoomyStack) {
    constexpr double kMargin = 0.9;  // A merged loop runs until the last of more items has left it.
    MachineCode merged = generate(forms.back(), chip, variant);
    if (cost_per_item(merged, forms.back().layout, chip, variant) <
            kMargin * cost_per_item(machine, legal.layout, chip, variant) ||
        debug_enabled("r600-always-merge")) {
      legal = std::move(forms.back());
      machine = std::move(merged);
    }
  }
  if (machine.spill_bytes != 0) legal.layout.windows.set(abi::rat(abi::Window::Scratch));
  CompiledKernel kernel{
      .name = std::move(name),
      .code = std::move(machine.words),
      .gprs = machine.gprs,
      .stack_entries = machine.stack_size,
      .spill_bytes = machine.spill_bytes,
      .uses_return_buffer = machine.uses_return_buffer,
      .layout = std::move(legal.layout),
      .statistics = {.alu_groups = machine.counts.alu_groups,
                     .alu_slots = machine.counts.alu_slots,
                     .moves = machine.counts.move_slots,
                     .fetches = machine.counts.fetches,
                     .stores = machine.counts.stores,
                     .clauses = machine.counts.clauses,
                     .waves_in_flight = std::min(wave_slots(chip), shared_gprs(chip) / std::max(machine.gprs, 1U))}};
  kernel.statistics.overlapping_waves = overlapping_waves(machine.cost, kernel.statistics.waves_in_flight);
  if (debug_enabled("r600-asm"))
    std::fputs(fmt::format("{}:\n{}", kernel.name, disassemble(kernel, chip)).c_str(), stderr);
  return kernel;
}

CompiledKernel lower_and_compile(const compiler::Module& executable, const compiler::KernelInfo& kernel,
                                 const Chip& chip, Variant variant) {
  // A kernel that requires too large a group is never launched, but the rest of its program may be.
  const auto fits = [](const compiler::Extent& size) {
    return std::ranges::all_of(size, [](std::uint64_t count) { return count >= 1 && count <= kMaxGroupSize; }) &&
           size[0] * size[1] * size[2] <= kMaxGroupSize;
  };
  if (!variant.local_size && kernel.uniform_groups_only) variant.local_size = kernel.required_group_size;
  if (variant.local_size && !fits(*variant.local_size)) variant.local_size.reset();
  const compiler::LoweredKernel lowered =
      compiler::lower_kernel(executable, kernel,
                             {.has_fused_multiply_add = chip.fma,
                              .has_square_root_and_divide = false,
                              .has_halves = false,
                              .has_float_denormals = false,
                              .local_size = variant.local_size,
                              .sub_group_size = chip.wave_size,
                              // A program's variable may still hold a pointer into one of the buffers.
                              .distinct_buffers = variant.disjoint_buffers && executable.data.size == 0,
                              .known_words = variant.known_words,
                              .textures = variant.textures});
  return compile_function(*lowered.entry, kernel.name, chip, variant);
}

std::vector<CompiledKernel> parse_and_compile(std::string_view llvm_ir, const Chip& chip) {
  const std::unique_ptr<llvm::LLVMContext> context = compiler::make_context();
  llvm::SMDiagnostic fault;
  const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(std::string(llvm_ir), fault, *context);
  if (!module) {
    throw compiler::InvalidInput(
        fmt::format("line {} of the LLVM IR: {}", fault.getLineNo(), fault.getMessage().str()));
  }
  compiler::check_valid(*module);

  std::vector<llvm::Function*> shaders;
  for (llvm::Function& function : *module) {
    if (!function.isDeclaration() && legalize::is_graphics_shader(function)) shaders.push_back(&function);
  }
  std::vector<CompiledKernel> compiled;
  compiled.reserve(shaders.size());
  for (llvm::Function* shader : shaders) {
    compiled.push_back(compile_function(*shader, shader->getName().str(), chip, {.local_size = {{1, 1, 1}}}));
  }
  return compiled;
}

}  // namespace

compiler::Features features(const Chip& chip) {
  return {.address_bits = 32,
          .doubles = chip.fp64,
          .images = true,
          .generic_address_space = true,
          .program_variables = true,
          .sub_group_size = chip.wave_size};
}

Variant usual_variant(const compiler::KernelInfo& kernel) {
  Variant variant;
  for (const auto [index, argument] : llvm::enumerate(kernel.arguments)) {
    if (argument.kind == compiler::ArgumentKind::Sampler) {
      variant.known_words.emplace_back(index, 0,
                                       compiler::sampler_bits(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST));
    } else if (argument.access == compiler::ImageAccess::Read && variant.textures.size() < abi::kMaxTextures) {
      variant.textures.push_back(index);
    }
  }
  if (variant.textures.empty()) variant.known_words.clear();
  return variant;
}

CompiledKernel compile_kernel(const compiler::Module& executable, const compiler::KernelInfo& kernel, const Chip& chip,
                              const Variant& variant) {
  try {
    return compiler::with_large_stack([&] {
      return find_or_compile(executable, kernel, chip, variant,
                             [&] { return lower_and_compile(executable, kernel, chip, variant); });
    });
  } catch (const compiler::CompileError& error) {
    throw compiler::CompileError(fmt::format("kernel {} on {}: {}", kernel.name, chip.display_name, error.what()));
  }
}

std::vector<CompiledKernel> compile_shaders(std::string_view llvm_ir, const Chip& chip) {
  return compiler::with_large_stack([&] { return parse_and_compile(llvm_ir, chip); });
}

std::string disassemble(const CompiledKernel& kernel, const Chip& chip) {
  return disassemble(decode(kernel.code, chip.family));
}

}  // namespace teracl::r600
