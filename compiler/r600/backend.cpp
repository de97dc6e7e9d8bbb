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
#include "compiler/passes/ignores_groups.h"
#include "compiler/passes/lower_kernel.h"
#include "compiler/r600/code_cache.h"
#include "compiler/r600/forms.h"
#include "compiler/r600/isa/disassemble.h"
#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/occupancy.h"
#include "compiler/sizes.h"

namespace teracl::r600 {
namespace {

// In instructions. A round of a loop costs as much as dozens of them, but longer code is slower to compile, and
// leaves room to merge fewer items.
constexpr unsigned kUnrollBudget = 192;
constexpr unsigned kFarUnrollBudget = 1024;
constexpr unsigned kBusyUnrollBudget = 1250;
constexpr unsigned kMostSlotsToRetry = 20000;  // Unrolling did not make a longer kernel what it is.

unsigned overlapping_waves(const WaveCost& cost, unsigned in_flight) {
  const double hidden = 4 * cost.alone / std::max({cost.alu, cost.fetch, 1.0});
  return static_cast<unsigned>(std::clamp<double>(hidden, 1, in_flight));
}

CompiledKernel compile_function(llvm::Function& source, std::string name, const Chip& chip, const Variant& variant) {
  auto [legal, machine] = fastest_form(legalize::prepare(source, chip, variant), chip, variant);
  if (machine.spill_bytes != 0) legal.layout.windows.set(abi::rat(abi::Window::Scratch));
  const unsigned waves = Occupancy(legal.layout, chip, variant).waves_in_flight(machine.gprs);
  CompiledKernel kernel{.name = std::move(name),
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
                                       .loops = machine.counts.loops,
                                       .waves_in_flight = waves}};
  kernel.statistics.overlapping_waves = overlapping_waves(machine.cost, waves);
  if (debug_enabled("r600-asm"))
    std::fputs(fmt::format("{}:\n{}", kernel.name, disassemble(kernel, chip)).c_str(), stderr);
  return kernel;
}

compiler::LoweredKernel lower(const compiler::Module& executable, const compiler::KernelInfo& kernel, const Chip& chip,
                              const Variant& variant, unsigned unroll_budget) {
  return compiler::lower_kernel(executable, kernel,
                                {.has_fused_multiply_add = chip.fma,
                                 .has_square_root_and_divide = false,
                                 .has_halves = false,
                                 .has_float_denormals = false,
                                 .local_size = variant.local_size,
                                 .global_size = variant.global_size,
                                 .unroll_budget = unroll_budget,
                                 .unrolls_far = unroll_budget > kUnrollBudget,
                                 .sub_group_size = chip.wave_size,
                                 // A program's variable may still hold a pointer into one of the buffers.
                                 .distinct_buffers = variant.disjoint_buffers && executable.data.size == 0,
                                 .known_words = variant.known_words,
                                 .textures = variant.textures});
}

// A kernel that requires too large a group is never launched, but the rest of its program may be.
Variant with_required_size(Variant variant, const compiler::KernelInfo& kernel) {
  const auto fits = [](const compiler::Extent& size) {
    return std::ranges::all_of(size, [](std::uint64_t count) { return count >= 1 && count <= kMaxGroupSize; }) &&
           volume(size) <= kMaxGroupSize;
  };
  if (!variant.local_size && kernel.uniform_groups_only) variant.local_size = kernel.required_group_size;
  if (variant.local_size && !fits(*variant.local_size)) variant.local_size.reset();
  return variant;
}

// Unrolling lets values live longer, which does not pay once they spill.
CompiledKernel compile_busy(const compiler::Module& executable, const compiler::KernelInfo& kernel, const Chip& chip,
                            const Variant& variant) {
  const auto compile = [&](unsigned budget) {
    return compile_function(*lower(executable, kernel, chip, variant, budget).entry, kernel.name, chip, variant);
  };
  CompiledKernel first = compile(kBusyUnrollBudget);
  if (first.spill_bytes == 0 || first.statistics.alu_slots > kMostSlotsToRetry) return first;
  CompiledKernel modest = compile(kUnrollBudget);
  return modest.spill_bytes < first.spill_bytes ? modest : first;
}

// Every kernel of a program gets this code, so it unrolls far only where that is cheap and saves much.
CompiledKernel compile_general(const compiler::Module& executable, const compiler::KernelInfo& kernel, const Chip& chip,
                               const Variant& variant) {
  const compiler::LoweredKernel modest = lower(executable, kernel, chip, variant, kUnrollBudget);
  // Items that wait for each other may rely on being in different waves.
  const bool ignores_groups =
      compiler::ignores_groups(*modest.entry, kernel) && !legalize::talks_without_barriers(*modest.entry);
  const auto compile = [&](const compiler::LoweredKernel& lowered) {
    CompiledKernel compiled = compile_function(*lowered.entry, kernel.name, chip, variant);
    compiled.layout.ignores_groups = ignores_groups;
    return compiled;
  };
  const bool is_short = modest.entry->getInstructionCount() <= kFarUnrollBudget;
  if (const unsigned loops = is_short ? legalize::count_short_branching_loops(*modest.entry, kFarUnrollBudget) : 0) {
    CompiledKernel compiled = compile(lower(executable, kernel, chip, variant, kFarUnrollBudget));
    compiled.statistics.unrolled_loops = loops;
    if (compiled.spill_bytes == 0) return compiled;
  }
  return compile(modest);
}

// A kernel that built must not fail at a launch because its faster code meets a limit.
CompiledKernel compile_variant(const compiler::Module& executable, const compiler::KernelInfo& kernel, const Chip& chip,
                               Variant variant) {
  if (variant.is_busy) {
    try {
      return compile_busy(executable, kernel, chip, with_required_size(variant, kernel));
    } catch (const compiler::CompileError&) {
      if (debug_enabled("verify")) throw;
    }
    variant.local_size.reset();
    variant.global_size.reset();
    variant.is_busy = false;
    variant.sharing = Sharing::None;
  }
  return compile_general(executable, kernel, chip, with_required_size(variant, kernel));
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
                             [&] { return compile_variant(executable, kernel, chip, variant); });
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
