#include "compiler/check/backend.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SCCP.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/bitcode.h"
#include "compiler/builtins/lower_builtins.h"
#include "compiler/check/steps.h"
#include "compiler/cpu/host.h"
#include "compiler/cpu/item_function.h"
#include "compiler/cpu/object_code.h"
#include "compiler/debug.h"
#include "compiler/large_stack.h"
#include "compiler/passes/hidden_parameter.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler::check {
namespace {

// For the hooks, which run on the item's stack and may write a report.
constexpr std::uint64_t kSpareStackBytes = 64 << 10;

void replace_barriers(llvm::Function& entry, Hooks& hooks, CompiledItem& result) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(entry)) {
    if (!is_barrier(*call)) continue;
    llvm::IRBuilder<> builder(call);
    if (primitive_of(*call) == Primitive::Barrier) {
      Hooks::call(builder, hook::kBarrier,
                  {hooks.add_site(builder, {.operation = Operation::Barrier}), call->getArgOperand(0)});
    } else {
      Hooks::call(builder, hook::kSubGroupBarrier, {});
      result.has_sub_group_barriers = true;
    }
    result.has_barriers = true;
    call->eraseFromParent();
  }
}

// The stack is enough even if every value were spilled to a place of its own.
void measure_stack(const llvm::Function& function, CompiledItem& result) {
  const llvm::DataLayout& layout = function.getDataLayout();
  std::uint64_t bytes = kSpareStackBytes;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      result.variable_bytes +=
          variable->getAllocationSize(layout).value_or(llvm::TypeSize::getZero()) + variable->getAlign().value();
    }
    if (instruction.getType()->isSized()) bytes += llvm::alignTo(layout.getTypeAllocSize(instruction.getType()), 8);
  }
  result.stack_bytes = llvm::alignTo(bytes + result.variable_bytes, 4096);
}

void prepare_for_inlining(llvm::Function& kernel, Purpose purpose, Hooks& hooks) {
  llvm::SetVector<llvm::Function*> functions;
  functions.insert(&kernel);
  for (std::size_t next = 0; next < functions.size(); ++next) {
    llvm::Function& function = *functions[next];
    check_read(function.materialize());
    for (const llvm::CallBase* call : instructions_of<llvm::CallBase>(function)) {
      if (llvm::Function* callee = call->getCalledFunction()) functions.insert(callee);
    }
    mark_variables(function, purpose);
    if (purpose == Purpose::Checking) watch_components(function, hooks);
    narrow_to_components(function);
    if (purpose == Purpose::Checking) watch_divisions(function, hooks);
  }
}

llvm::Function& lower(llvm::Module& module, const Module& executable, const KernelInfo& kernel, const Options& options,
                      Hooks& hooks, CompiledItem& result) {
  const bool checks = options.purpose == Purpose::Checking;
  const BlockLayout block = lay_out_program_data(module);
  llvm::Function& entry = extract_kernel(module, kernel);
  PassRunner passes(entry);
  const auto step = [&](llvm::StringRef name, const auto& work) {
    passes.run(name, [&](llvm::Function&) { return work(), true; });
  };
  passes.run(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
  if (checks) step("watch_operations", [&] { watch_operations(entry, hooks); });
  step("lower_builtins", [&] {
    lower_builtins(entry,
                   {.has_fused_multiply_add = cpu::host().has_fused_multiply_add,
                    .local_size = options.local_size,
                    .sub_group_size = options.sub_group_size},
                   {hidden_parameter(entry, kernel, Parameter::Source::PrintfBuffer), executable.printf_strings});
    llvm::removeUnreachableBlocks(entry);
  });
  passes.run(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
  step("release_variables", [&] { release_variables(entry); });
  passes.run("expand_intrinsics", expand_intrinsics);
  passes.run("expand_aggregates", expand_aggregates);
  passes.run("fold_null_casts", fold_null_casts);
  passes.run("settle_contraction", settle_contraction);
  passes.run("expand_constant_expressions", expand_constant_expressions);
  step("replace_barriers", [&] { replace_barriers(entry, hooks, result); });
  if (checks) {
    step("watch_accesses", [&] { result.objects = watch_accesses(entry, kernel, hooks); });
    if (options.flushes_denormals) step("flush_denormals", [&] { flush_denormals(entry); });
    llvm::StripDebugInfo(module);
    // Most shadows are always clean.
    passes.run(llvm::SCCPPass());
    step("guard_faults", [&] { Hooks::guard_faults(entry); });
    passes.run(llvm::EarlyCSEPass());
    passes.run(llvm::ADCEPass());
    passes.run(llvm::SimplifyCFGPass());
  } else {
    step("describe_local_variables", [&] { describe_local_variables(entry); });
    passes.run("expand_memory_intrinsics", expand_memory_intrinsics);
  }
  passes.run("expand_constant_expressions", expand_constant_expressions);
  step("place_variables",
       [&] { place_variables(entry, block, hidden_parameter(entry, kernel, Parameter::Source::ProgramData)); });
  passes.run("freeze_layouts", freeze_layouts);
  return entry;
}

llvm::Function& bind(llvm::Function& entry, const KernelInfo& kernel, unsigned address_bits, const Extent& local_size,
                     CompiledItem& result) {
  cpu::retarget_to_host(*entry.getParent());
  cpu::guard_divisions(entry);
  cpu::ArenaSizes arenas;
  llvm::Function& item = *cpu::bind_to_launch(entry, kernel, {.local_size = local_size}, local_size, arenas);
  result.local_bytes = arenas.local;
  measure_stack(item, result);
  cpu::resolve_pointer_values(item, kernel, address_bits, result.stack_bytes);
  llvm::BasicBlock& start = item.getEntryBlock();
  for (llvm::AllocaInst* variable : instructions_of<llvm::AllocaInst>(item)) variable->moveBefore(start, start.begin());
  return item;
}

}  // namespace

CompiledItem compile_item(const Module& executable, const KernelInfo& kernel, const Options& options) {
  return with_large_stack([&] {
    const auto context = make_context();
    const auto module = read_bitcode_lazily(executable.bitcode, *context);
    llvm::Function& original = *module->getFunction(kernel.name);
    CompiledItem result;
    Hooks hooks(result.sites);
    prepare_for_inlining(original, options.purpose, hooks);
    llvm::DISubprogram* subprogram = original.getSubprogram();

    llvm::Function& entry = lower(*module, executable, kernel, options, hooks, result);
    llvm::Function& item = bind(entry, kernel, executable.address_bits, options.local_size, result);
    if (options.purpose == Purpose::Debugging && subprogram != nullptr) {
      attach_debug_information(item, *subprogram, options.source_path);
    } else {
      llvm::StripDebugInfo(*module);
    }
    if (debug_enabled("cpu-ir")) llvm::errs() << "; " << kernel.name << "\n" << item;
    check_valid(*module);
    result.object = cpu::emit_object_code(item);
    return result;
  });
}

}  // namespace teracl::compiler::check
