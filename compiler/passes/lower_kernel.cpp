#include "compiler/passes/lower_kernel.h"

#include <fmt/format.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Transforms/Scalar/SROA.h>

#include <cstdio>

#include "compiler/bitcode.h"
#include "compiler/builtins/lower_builtins.h"
#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/large_stack.h"
#include "compiler/limits.h"
#include "compiler/passes/hidden_parameter.h"
#include "compiler/passes/lowering_passes.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/program_parts.h"

namespace teracl::compiler {
namespace {

std::vector<unsigned> restricted_arguments(const llvm::Function& kernel, bool distinct_buffers) {
  std::vector<unsigned> indices;
  for (const llvm::Argument& argument : kernel.args()) {
    const llvm::Type* type = argument.getType();
    if (type->isPointerTy() &&
        (argument.hasNoAliasAttr() || distinct_buffers || type->getPointerAddressSpace() == kLocal)) {
      indices.push_back(argument.getArgNo());
    }
  }
  return indices;
}

std::optional<Extent> known_local_size(const KernelInfo& kernel, const LoweringOptions& options) {
  if (options.local_size) return options.local_size;
  return kernel.uniform_groups_only ? kernel.required_group_size : std::nullopt;
}

// Several of LLVM's passes take time that grows with the cube of the depth.
void check_loop_depth(PassRunner& passes) {
  if (passes.function().size() <= kMaxLoopDepth) return;
  const auto is_too_deep = [](const llvm::Loop* loop) { return loop->getLoopDepth() > kMaxLoopDepth; };
  if (llvm::none_of(passes.get<llvm::LoopAnalysis>().getLoopsInPreorder(), is_too_deep)) return;
  throw CompileError(fmt::format("loops nest deeper than the limit of {}", kMaxLoopDepth));
}

// Nothing here may fold or combine, which could undo an earlier step.
void establish_contract(PassRunner& passes, const LoweringOptions& options, const BlockLayout& block,
                        llvm::Value* block_address) {
  passes.run("expand_memory_intrinsics", expand_memory_intrinsics);
  passes.run("expand_intrinsics", expand_intrinsics);
  passes.run("expand_aggregates", expand_aggregates);
  normalize_flow(passes);
  if (options.keeps_vectors) {
    passes.run("expand_constant_expressions", expand_constant_expressions);
  } else {
    reduce_to_scalars(passes);
  }
  passes.run("settle_contraction", settle_contraction);
  passes.run("place_variables", [&](llvm::Function& entry) { return place_variables(entry, block, block_address); });
  passes.run("freeze_layouts", freeze_layouts);
}

void survey(const llvm::Function& function, LoweredKernel& lowered) {
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType());
    if (vector != nullptr) lowered.longest_vector = std::max(lowered.longest_vector, vector->getNumElements());
    if (!llvm::isa<llvm::FPMathOperator>(instruction)) continue;
    llvm::FastMathFlags flags = instruction.getFastMathFlags();
    // A division or an intrinsic may become a product.
    const bool may_multiply = instruction.getOpcode() == llvm::Instruction::FMul ||
                              instruction.getOpcode() == llvm::Instruction::FDiv ||
                              llvm::isa<llvm::CallInst>(instruction);
    lowered.may_contract |= flags.allowContract() && may_multiply;
    flags.setAllowContract(false);
    lowered.is_relaxed |= flags.any();
  }
}

void lower(LoweredKernel& lowered, const Module& executable, const KernelInfo& kernel, const LoweringOptions& options) {
  llvm::Module& module = *lowered.module;
  const llvm::Function* original = module.getFunction(kernel.name);
  if (original == nullptr) throw CompileError("the program has no kernel '" + kernel.name + "'");
  const BlockLayout block = lay_out_program_data(module);
  const std::vector<unsigned> restricted = restricted_arguments(*original, options.distinct_buffers);
  llvm::Function& entry = extract_kernel(module, kernel);
  if (!options.has_float_denormals || kernel.may_flush_denormals) {
    entry.addFnAttr("denormal-fp-math-f32", "preserve-sign");
  }
  llvm::StripDebugInfo(module);

  PassRunner passes(entry);
  check_loop_depth(passes);
  passes.run(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
  passes.run("lower_builtins", [&](llvm::Function&) {
    lower_builtins(entry, options,
                   {hidden_parameter(entry, kernel, Parameter::Source::PrintfBuffer), executable.printf_strings});
    mark_unaliased_parameters(entry, kernel, restricted);
    return true;
  });
  survey(entry, lowered);
  passes.run("fold_known_words", [&](llvm::Function&) { return fold_known_words(entry, options.known_words); });
  if (const std::optional<Extent> size = known_local_size(kernel, options)) {
    passes.run("fold_local_size", [&](llvm::Function&) { return fold_local_size(entry, *size); });
    if (const std::optional<Extent>& whole = options.global_size) {
      passes.run("fold_global_size", [&](llvm::Function&) { return fold_global_size(entry, *whole, *size); });
    }
  }
  if (options.optimize && !debug_enabled("no-optimize")) optimize(passes, options);
  establish_contract(passes, options, block, hidden_parameter(entry, kernel, Parameter::Source::ProgramData));
  lowered.entry = &entry;
}

}  // namespace

LoweredKernel lower_kernel(const Module& executable, const KernelInfo& kernel, const LoweringOptions& options) {
  return with_large_stack([&] {
    LoweredKernel lowered;
    lowered.context = make_context();
    lowered.context->setDiscardValueNames(!debug_enabled("ir"));
    lowered.module = read_bitcode_lazily(bitcode_for(executable, kernel), *lowered.context);
    // Neither addition moves any data. With no native integer LLVM takes arithmetic to any width, and the extra
    // alignment that it prefers for a struct's copy would stop the original from standing in for it.
    const llvm::DataLayout layout = lowered.module->getDataLayout();
    lowered.module->setDataLayout(layout.getStringRepresentation() + "-n32-a:0:8");
    lower(lowered, executable, kernel, options);
    lowered.module->setDataLayout(layout);
    lowered.context->setDiscardValueNames(false);
    if (debug_enabled("ir")) std::fputs(to_text(*lowered.module).c_str(), stderr);
    check_supported(*lowered.entry);
    if (debug_enabled("verify") && !options.keeps_vectors) check_contract(*lowered.entry);
    return lowered;
  });
}

}  // namespace teracl::compiler
