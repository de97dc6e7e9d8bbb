#include "compiler/cpu/backend.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/cache.h"
#include "compiler/cpu/host.h"
#include "compiler/cpu/item_function.h"
#include "compiler/cpu/object_code.h"
#include "compiler/debug.h"
#include "compiler/large_stack.h"
#include "compiler/passes/lower_kernel.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/passes/primitives.h"

namespace teracl::compiler::cpu {
namespace {

// One item at a time and nothing optimised: what tests compare the real thing against.
bool is_reference() { return debug_enabled("cpu-reference"); }

LoweringOptions host_options() {
  return {.has_fused_multiply_add = host().has_fused_multiply_add,
          .optimize = !is_reference(),
          .sub_group_size = host().width};
}

std::uint64_t private_bytes(const llvm::Function& kernel) {
  std::uint64_t total = 0;
  for (const llvm::Instruction& instruction : kernel.getEntryBlock()) {
    const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (array != nullptr) total += *array->getAllocationSize(array->getDataLayout());
  }
  return total;
}

std::uint64_t strictest_alignment(const llvm::Function& kernel) {
  llvm::Align strictest(kBlockAlignment);
  for (const llvm::GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getAddressSpace() == kLocal) strictest = std::max(strictest, variable.getAlign().valueOrOne());
  }
  for (const llvm::Instruction& instruction : kernel.getEntryBlock()) {
    if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      strictest = std::max(strictest, array->getAlign());
  }
  return strictest.value();
}

// Such a pointer may lead into the buffer of any argument.
bool makes_pointer_from_data(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::IntToPtrInst>(instruction) ||
         (instruction.mayReadFromMemory() && instruction.getType()->isPointerTy());
}

// Lanes run in lock step, so only the optimiser needs holding back.
bool remove_sub_group_barriers(llvm::Function& kernel) {
  bool found = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    if (primitive_of(instruction) != Primitive::SubGroupBarrier) continue;
    llvm::IRBuilder<>(&instruction).CreateFence(llvm::AtomicOrdering::AcquireRelease, llvm::SyncScope::SingleThread);
    instruction.eraseFromParent();
    found = true;
  }
  return found;
}

CompiledKernel generate(LoweredKernel lowered, const KernelInfo& info, unsigned address_bits, const Variant& variant) {
  CompiledKernel result;
  retarget_to_host(*lowered.module);
  result.arenas.alignment = strictest_alignment(*lowered.entry);
  narrow_addresses(*lowered.entry, variant.small_buffers);
  guard_divisions(*lowered.entry);
  // A sub-group is one row of lanes, which must then run through the group's items in linear order.
  const bool has_sub_groups = remove_sub_group_barriers(*lowered.entry);
  // A copy of such arrays for each lane would fit no cache, and perhaps not the memory.
  constexpr std::uint64_t kHugePrivateBytes = std::uint64_t{1} << 20;
  const bool prefers_scalar = is_reference() || private_bytes(*lowered.entry) > kHugePrivateBytes;
  const auto [x, y, z] = variant.local_size;
  const Extent lane_space = has_sub_groups ? Extent{x * y * z, 1, 1} : variant.local_size;
  llvm::Function* function = bind_to_launch(*lowered.entry, info, variant, lane_space, result.arenas);
  verify_after(*function, "binding to the launch");

  const Lanes lanes = has_sub_groups ? Lanes::Always : prefers_scalar ? Lanes::One : Lanes::WhereTheyPay;
  const BlockShape shape = choose_block_shape(*function, lane_space, lanes);
  if (shape.lanes.width > 1) {
    if (unroll_row_walks(*function, shape.lanes)) narrow_addresses(*function, variant.small_buffers);
    merge_common_values(*function);
    merge_accesses(*function, shape.lanes);
  }
  result.arenas.private_arrays = place_private_arrays(*function, shape);
  resolve_pointer_values(*function, info, address_bits, result.arenas.private_arrays);
  verify_after(*function, "placing memory");

  if (shape.lanes.width > 1) {
    function = widen(*function, shape.lanes, host().unit);
    verify_after(*function, "widening");
  }
  function = loop_over_groups(*function, shape, result.arenas);
  verify_after(*function, "lowering barriers");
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
          .images = true,
          .int64_atomics = true,
          .generic_address_space = true,
          .program_variables = true,
          .sub_group_size = host().width};
}

Program::Program(std::shared_ptr<const Module> executable)
    : executable(std::move(executable)),
      digest(CacheKey{"cpu-program", this->executable->bitcode, host().cpu, host().features}.digest()) {}

void Program::check_kernels() const {
  run_on_large_stack([&] {
    const Cache cache;
    const CacheKey key{"cpu-checked", digest};
    if (cache.find(key)) return;
    LoweringOptions options = host_options();
    options.optimize = false;
    for (const KernelInfo& kernel : executable->kernels) static_cast<void>(lower_kernel(*executable, kernel, options));
    cache.store(key, CacheEntry{});
  });
}

KernelCompiler::KernelCompiler(const Program& program, const KernelInfo& kernel, Assumptions assumptions)
    : executable_(*program.executable), kernel_(kernel), assumptions_(std::move(assumptions)) {
  run_on_large_stack([&] {
    const CacheKey key{"cpu-kernel", program.digest, kernel.name, bytes_of(assumptions_.disjoint_buffers),
                       bytes_of(assumptions_.known_words)};
    key_ = key.digest();
    const Cache cache;
    const auto findings = std::tie(traits_, assumptions_.disjoint_buffers, reads_local_size_);
    if (cache.find(key, findings)) return;
    examine();
    cache.store(key, findings);
  });
}

void KernelCompiler::examine() {
  unused_ = std::make_unique<LoweredKernel>(lower(std::nullopt));
  if (assumptions_.disjoint_buffers && llvm::any_of(llvm::instructions(*unused_->entry), makes_pointer_from_data)) {
    assumptions_.disjoint_buffers = false;
    unused_ = std::make_unique<LoweredKernel>(lower(std::nullopt));
  }

  traits_.ignores_groups =
      kernel_.local_bytes == 0 && llvm::none_of(kernel_.parameters, [](const Parameter& parameter) {
        return parameter.kind == Parameter::Kind::Local;
      });
  for (const llvm::Instruction& instruction : llvm::instructions(*unused_->entry)) {
    const std::optional<Primitive> primitive = primitive_of(instruction);
    reads_local_size_ |= primitive == Primitive::LocalSize;
    traits_.ignores_groups &= primitive != Primitive::LocalId && primitive != Primitive::LocalSize &&
                              primitive != Primitive::GroupId && primitive != Primitive::Barrier &&
                              primitive != Primitive::SubGroupBarrier;
  }
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(*unused_->entry, back_edges);
  traits_.private_bytes = private_bytes(*unused_->entry);
  traits_.has_loops = !back_edges.empty();
  traits_.has_long_arithmetic = has_long_arithmetic(*unused_->entry);
}

KernelCompiler::~KernelCompiler() = default;

LoweredKernel KernelCompiler::lower(std::optional<Extent> local_size) const {
  LoweringOptions options = host_options();
  options.local_size = local_size;
  options.distinct_buffers = assumptions_.disjoint_buffers;
  options.known_words = assumptions_.known_words;
  return lower_kernel(executable_, kernel_, options);
}

CompiledKernel KernelCompiler::compile(const Variant& variant) {
  return with_large_stack([&] {
    const std::unique_ptr<LoweredKernel> unused = std::move(unused_);
    const auto& [local_size, ragged, aligned_start, small_buffers] = variant;
    const CacheKey key{
        "cpu-code", key_, bytes_of(local_size), bytes_of(ragged), bytes_of(aligned_start), bytes_of(small_buffers)};
    const Cache cache;
    CompiledKernel compiled;
    const auto fields = std::tie(compiled.object, compiled.arenas);
    if (cache.find(key, fields)) return compiled;
    const bool reusable = unused != nullptr && !reads_local_size_;
    compiled = generate(reusable ? std::move(*unused) : lower(local_size), kernel_, executable_.address_bits, variant);
    cache.store(key, fields);
    return compiled;
  });
}

}  // namespace teracl::compiler::cpu
