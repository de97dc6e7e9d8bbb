#include "compiler/cpu/backend.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

#include "compiler/cpu/host.h"
#include "compiler/cpu/item_function.h"
#include "compiler/cpu/object_code.h"
#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/large_stack.h"
#include "compiler/passes/lower_kernel.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

// One item at a time and nothing optimised: what tests compare the real thing against.
bool is_reference() { return debug_enabled("cpu-reference"); }

LoweredKernel lower(const Module& executable, const KernelInfo& kernel, std::optional<Extent> local_size) {
  return lower_kernel(
      executable, kernel,
      {.has_fused_multiply_add = host().has_fused_multiply_add, .local_size = local_size, .optimize = !is_reference()});
}

void check(const llvm::Function& function, std::string_view step) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (debug_enabled("verify") && llvm::verifyFunction(function, &stream)) {
    throw CompileError("the IR is invalid after " + std::string(step) + ": " + faults);
  }
}

CompiledKernel generate(LoweredKernel lowered, const KernelInfo& info, unsigned address_bits, const Variant& variant) {
  CompiledKernel result;
  retarget_to_host(*lowered.module);
  narrow_addresses(*lowered.entry, variant.small_buffers);
  guard_divisions(*lowered.entry);
  llvm::Function* function = bind_to_launch(*lowered.entry, info, variant, result.arenas);
  check(*function, "binding to the launch");

  const BlockShape shape =
      choose_block_shape(*function, variant.local_size, is_reference() ? 1 : host().width, host().registers);
  result.arenas.private_arrays = place_private_arrays(*function, shape);
  resolve_pointer_values(*function, info, address_bits, result.arenas.private_arrays);
  check(*function, "placing memory");

  if (shape.lanes.width > 1) {
    merge_common_values(*function);
    function = widen(*function, shape.lanes, host().unit);
    check(*function, "widening");
  }
  function = loop_over_groups(*function, shape, result.arenas);
  check(*function, "lowering barriers");
  finish_group_function(*function, !is_reference());
  if (debug_enabled("cpu-ir")) llvm::errs() << "; " << info.name << "\n" << *function;
  result.object = emit_object_code(*function);
  return result;
}

}  // namespace

Features features() {
  return {.address_bits = 64,
          .doubles = true,
          .halves = true,
          .int64_atomics = true,
          .generic_address_space = true,
          .program_variables = true};
}

KernelCompiler::KernelCompiler(const Module& executable, const KernelInfo& kernel)
    : executable_(executable), kernel_(kernel) {
  run_on_large_stack([&] { unused_ = std::make_unique<LoweredKernel>(lower(executable, kernel, std::nullopt)); });

  traits_.ignores_groups = kernel.local_bytes == 0 && llvm::none_of(kernel.parameters, [](const Parameter& parameter) {
                             return parameter.kind == Parameter::Kind::Local;
                           });
  for (const llvm::Instruction& instruction : llvm::instructions(*unused_->entry)) {
    const std::optional<Primitive> primitive = primitive_of(instruction);
    reads_local_size_ |= primitive == Primitive::LocalSize;
    traits_.ignores_groups &= primitive != Primitive::LocalId && primitive != Primitive::LocalSize &&
                              primitive != Primitive::GroupId && primitive != Primitive::Barrier;
    if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      traits_.private_bytes += *array->getAllocationSize(array->getDataLayout());
    }
  }
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(*unused_->entry, back_edges);
  traits_.has_loops = !back_edges.empty();
}

KernelCompiler::~KernelCompiler() = default;

CompiledKernel KernelCompiler::compile(const Variant& variant) {
  return with_large_stack([&] {
    const std::unique_ptr<LoweredKernel> unused = std::move(unused_);
    const bool reusable = unused != nullptr && !reads_local_size_;
    return generate(reusable ? std::move(*unused) : lower(executable_, kernel_, variant.local_size), kernel_,
                    executable_.address_bits, variant);
  });
}

}  // namespace teracl::compiler::cpu
