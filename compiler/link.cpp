#include <fmt/format.h>
#include <llvm/Linker/Linker.h>

#include "compiler/bitcode.h"
#include "compiler/builtins/lower_builtins.h"
#include "compiler/cache.h"
#include "compiler/call_graph.h"
#include "compiler/clc/options.h"
#include "compiler/describe_kernel.h"
#include "compiler/error.h"
#include "compiler/large_stack.h"
#include "compiler/module.h"
#include "compiler/program_data.h"

namespace teracl::compiler {
namespace {

struct OptionalFeature {
  Need need;
  bool Features::* supported;
  std::string_view name;
};

constexpr auto kOptionalFeatures = std::to_array<OptionalFeature>({
    {kNeedsDoubles, &Features::doubles, "double precision (cl_khr_fp64)"},
    {kNeedsHalves, &Features::halves, "half precision (cl_khr_fp16)"},
    {kNeedsImages, &Features::images, "images"},
    {kNeedsInt64Atomics, &Features::int64_atomics, "64-bit atomics (cl_khr_int64_base_atomics)"},
    {kNeedsGenericAddressSpace, &Features::generic_address_space, "the generic address space"},
    {kNeedsProgramVariables, &Features::program_variables, "program-scope global variables"},
});

void check_features(const KernelInfo& kernel, const Reach& reach, const Features& features) {
  for (const OptionalFeature& feature : kOptionalFeatures) {
    if ((reach.needs & feature.need) == 0 || features.*feature.supported) continue;
    throw CompileError(
        fmt::format("kernel '{}' uses {}, which this device does not support", kernel.name, feature.name));
  }
  if (kernel.required_sub_group_size == 0 || kernel.required_sub_group_size == features.sub_group_size) return;
  throw CompileError(fmt::format("kernel '{}' requires sub-groups of {} items, and this device's have {}", kernel.name,
                                 kernel.required_sub_group_size, features.sub_group_size));
}

void describe_executable(const llvm::Module& linked, const std::optional<Features>& device, Module& executable) {
  if (linked.getNamedGlobal("llvm.global_ctors") != nullptr) {
    throw CompileError("program-scope variables with constructors are not supported");
  }
  const BlockLayout block = lay_out_program_data(linked);
  CallGraph calls;
  for (const llvm::Function& function : linked) {
    if (function.isDeclaration() || function.getCallingConv() != llvm::CallingConv::SPIR_KERNEL) continue;
    const Reach reach = calls.reach_of(function);
    executable.kernels.push_back(describe_kernel(function, reach, block));
    if (device) check_features(executable.kernels.back(), reach, *device);
  }
  executable.data = make_program_data(block);
  executable.printf_strings = collect_printf_strings(linked);
}

// Two objects may define different inline functions of one name. The linker would keep only the earlier one.
void keep_own_inline_functions(llvm::Module& later, const llvm::Module& earlier) {
  for (llvm::Function& function : later) {
    if (!function.hasWeakODRLinkage() || function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL) continue;
    const llvm::Function* namesake = earlier.getFunction(function.getName());
    if (namesake != nullptr && namesake->hasWeakODRLinkage()) function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

std::unique_ptr<llvm::Module> merge(std::span<const Module* const> modules, llvm::LLVMContext& context) {
  std::unique_ptr<llvm::Module> merged = read_bitcode(modules.front()->bitcode, context);
  if (modules.size() == 1) return merged;
  llvm::Linker linker(*merged);
  for (const Module* module : modules.subspan(1)) {
    if (module->address_bits != modules.front()->address_bits) {
      throw CompileError("modules with 32-bit and 64-bit addresses cannot be linked together");
    }
    std::unique_ptr<llvm::Module> next = read_bitcode(module->bitcode, context);
    keep_own_inline_functions(*next, *merged);
    if (linker.linkInModule(std::move(next))) throw CompileError("the modules cannot be linked");
  }
  return merged;
}

}  // namespace

Module link(std::span<const Module* const> modules, std::string_view options, const std::optional<Features>& device) {
  const clc::LinkOptions parsed = clc::parse_link_options(options);
  if (modules.empty()) throw CompileError("there is nothing to link");
  return with_large_stack([&] {
    const auto context = make_context();
    const std::unique_ptr<llvm::Module> linked = merge(modules, *context);
    Module result;
    result.kind = parsed.create_library ? ModuleKind::Library : ModuleKind::Executable;
    result.address_bits = modules.front()->address_bits;
    result.bitcode = modules.size() == 1 ? modules.front()->bitcode : write_bitcode(*linked);
    if (parsed.create_library) return result;
    describe_executable(*linked, device, result);
    result.machine_code = modules.size() == 1 ? modules.front()->machine_code : nullptr;
    if (!result.machine_code) result.machine_code = std::make_shared<ProgramEntries>();
    return result;
  });
}

}  // namespace teracl::compiler
