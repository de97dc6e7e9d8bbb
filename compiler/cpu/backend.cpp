#include "compiler/cpu/backend.h"

#include <llvm/Analysis/LoopInfo.h>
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
#include "compiler/program_parts.h"

namespace teracl::compiler::cpu {
namespace {

// One item at a time and nothing optimised: what tests compare the real thing against.
bool is_reference() { return debug_enabled("cpu-reference"); }

LoweringOptions host_options() {
  return {.has_fused_multiply_add = host().has_fused_multiply_add,
          .optimize = !is_reference(),
          .sub_group_size = host().width};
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
void remove_sub_group_barriers(llvm::Function& kernel) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    if (primitive_of(instruction) != Primitive::SubGroupBarrier) continue;
    llvm::IRBuilder<>(&instruction).CreateFence(llvm::AtomicOrdering::AcquireRelease, llvm::SyncScope::SingleThread);
    instruction.eraseFromParent();
  }
}

// Asked to vectorise a loop, LLVM reorders its floating-point sums. An access past the caches needs an alignment that
// the host's memory may lack.
void drop_unsafe_hints(llvm::Function& kernel) {
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    instruction.setMetadata(llvm::LLVMContext::MD_nontemporal, nullptr);
    if (llvm::MDNode* hints = instruction.getMetadata(llvm::LLVMContext::MD_loop)) {
      instruction.setMetadata(
          llvm::LLVMContext::MD_loop,
          llvm::makePostTransformationMetadata(kernel.getContext(), hints, {"llvm.loop.vectorize."}, {}));
    }
  }
}

// Gives the function of one block of items.
llvm::Function* run_in_lanes(llvm::Function& item, const LaneLayout& lanes) {
  outline_retry_loops(item);
  split_off_full_rounds(item, lanes);
  llvm::Function* block = widen_interior_apart(item, lanes, [](llvm::Function& function, const LaneLayout& layout) {
    keep_memory_order(function, layout);
    verify_after(function, "preparing to widen");
    return widen(function, layout, host().unit);
  });
  inline_helpers(*block);
  return block;
}

// Other loops mostly read what neighbouring groups have just brought in, or run along memory.
FetchAhead where_to_fetch_ahead(const Variant& variant, const KernelTraits& traits, const BlockShape& shape) {
  // One item after another makes steady streams, which the processor follows better by itself.
  if (variant.footprint == Footprint::Small || shape.lanes.width == 1) return FetchAhead::Nowhere;
  if (traits.strides_over_items) return FetchAhead::Everywhere;
  // So does a row of whole blocks. In narrower registers its loads are the limit, and each prefetch takes one's turn.
  const bool is_one_row = variant.local_size[1] * variant.local_size[2] == 1 && variant.lane_axis == 0;
  const bool is_steady = is_one_row && variant.footprint == Footprint::Large && !host().unit.has_mask_registers;
  return is_steady ? FetchAhead::Nowhere : FetchAhead::OutsideLoops;
}

CacheKey code_key(const std::string& kernel_key, const Variant& variant, const Choice& choice) {
  static_assert(std::has_unique_object_representations_v<Variant>);
  return {"cpu-code", kernel_key, bytes_of(variant), bytes_of(choice)};
}

CacheKey verdict_key(const std::string& kernel_key, const Variant& variant) {
  return {"cpu-verdict", kernel_key, bytes_of(variant)};
}

}  // namespace

Features features() {
  return {.address_bits = 64,
          .doubles = true,
          .halves = true,
          .images = true,
          .int64_atomics = true,
          .host_atomics = true,
          .generic_address_space = true,
          .program_variables = true,
          .sub_group_size = host().width};
}

Program::Program(std::shared_ptr<const Module> executable)
    : executable(std::move(executable)),
      digest(CacheKey{"cpu-program", digest_of(*this->executable), host().cpu, host().features}.digest()) {}

void Program::check_kernels() const {
  run_on_large_stack([&] {
    const Cache cache(executable->machine_code.get());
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
    const Cache cache(executable_.machine_code.get());
    const auto findings = std::tie(traits_, assumptions_.disjoint_buffers, tallies_);
    if (cache.find(key, findings)) return;
    examine();
    cache.store(key, findings);
  });
}

void KernelCompiler::examine() {
  auto lowered = std::make_unique<LoweredKernel>(lower(std::nullopt));
  if (assumptions_.disjoint_buffers && llvm::any_of(llvm::instructions(*lowered->entry), makes_pointer_from_data)) {
    assumptions_.disjoint_buffers = false;
    lowered = std::make_unique<LoweredKernel>(lower(std::nullopt));
  }

  traits_ = find_traits(*lowered->entry, kernel_);
  traits_.may_have_rival = !lowered->is_relaxed;
  traits_.may_keep_vectors = !lowered->may_contract && !is_reference();
  traits_.has_long_vectors = lowered->longest_vector >= std::max(host().width / 2, 4U);
  traits_.has_output &= assumptions_.disjoint_buffers;
  if (assumptions_.disjoint_buffers && !is_reference()) tallies_ = find_tallies(*lowered->entry);
  unused_ = std::move(lowered);
}

KernelCompiler::~KernelCompiler() = default;

LoweredKernel KernelCompiler::lower(std::optional<Extent> local_size, bool keeps_vectors) const {
  LoweringOptions options = host_options();
  options.local_size = local_size;
  options.keeps_vectors = keeps_vectors;
  options.distinct_buffers = assumptions_.disjoint_buffers;
  options.known_words = assumptions_.known_words;
  LoweredKernel lowered = lower_kernel(executable_, kernel_, options);
  retarget_to_host(*lowered.module);
  if (!is_reference()) index_pointer_phis(*lowered.entry);
  return lowered;
}

Lanes KernelCompiler::lanes_for(const Variant& variant) const {
  if (traits_.has_sub_groups) return Lanes::Always;
  // A copy of such arrays for each lane would fit no cache, and perhaps not the memory.
  constexpr std::uint64_t kHugePrivateBytes = std::uint64_t{1} << 20;
  const bool has_one_lane = is_reference() || variant.local_size[0] == 1 || traits_.private_bytes > kHugePrivateBytes;
  return has_one_lane ? Lanes::One : Lanes::WhereTheyPay;
}

CompiledKernel KernelCompiler::generate(LoweredKernel lowered, const Variant& variant, Lanes lanes) const {
  CompiledKernel result;
  llvm::Function* function = lowered.entry;
  result.arenas.alignment = strictest_alignment(*function);
  drop_unsafe_hints(*function);
  if (variant.private_tallies) make_tallies_private(*function, tallies_);
  if (variant.footprint == Footprint::Streamed) stream_outputs(*function);
  if (!is_reference()) load_late_components_after_loops(*function);
  mark_unchanging_loads(*function);
  narrow_addresses(*function, variant.small_buffers);
  remove_sub_group_barriers(*function);
  // A sub-group is one row of lanes, which must then run through the group's items in linear order.
  const auto [x, y, z] = variant.local_size;
  const Extent lane_space = traits_.has_sub_groups ? Extent{x * y * z, 1, 1} : variant.local_size;
  function = bind_to_launch(*function, kernel_, variant, lane_space, result.arenas);
  verify_after(*function, "binding to the launch");

  const BlockShape shape = choose_block_shape(*function, lane_space, lanes);
  result.has_rival = shape.is_doubtful;
  if (shape.lanes.width > 1) {
    if (unroll_row_walks(*function, shape.lanes)) narrow_addresses(*function, variant.small_buffers);
    merge_common_values(*function);
    merge_accesses(*function, shape.lanes);
  }
  result.arenas.private_arrays = place_private_arrays(*function, shape);
  resolve_pointer_values(*function, kernel_, executable_.address_bits, result.arenas.private_arrays);
  verify_after(*function, "placing memory");
  if (shape.lanes.width > 1) {
    function = run_in_lanes(*function, shape.lanes);
  } else if (!is_reference()) {
    vectorize_loops(*function);
  }
  guard_divisions(*function);
  verify_after(*function, "widening");

  function = loop_over_groups(*function, shape, result.arenas);
  verify_after(*function, "lowering barriers");
  avoid_llvm_faults(*function);
  settle_accesses(*function);
  if (!is_reference()) optimize_group_function(*function, shape, where_to_fetch_ahead(variant, traits_, shape));
  if (debug_enabled("cpu-ir")) llvm::errs() << "; " << kernel_.name << "\n" << *function;
  result.object = emit_object_code(*function);
  return result;
}

Verdict KernelCompiler::recall(const Variant& variant) const {
  Verdict verdict = Verdict::None;
  return Cache().find(verdict_key(key_, variant), std::tie(verdict)) ? verdict : Verdict::None;
}

void KernelCompiler::remember(const Variant& variant, Verdict verdict) const {
  run_on_large_stack([&] { Cache().store(verdict_key(key_, variant), std::tie(verdict)); });
}

CompiledKernel KernelCompiler::compile(const Variant& variant, Choice choice) {
  return with_large_stack([&] {
    const std::unique_ptr<LoweredKernel> unused = std::move(unused_);
    const CacheKey key = code_key(key_, variant, choice);
    const Cache cache(executable_.machine_code.get());
    CompiledKernel compiled;
    const auto fields = std::tie(compiled.object, compiled.arenas, compiled.has_rival);
    compiled.was_cached = cache.find(key, fields);
    if (compiled.was_cached) return compiled;
    Extent local_size = variant.local_size;
    std::swap(local_size[0], local_size.at(variant.lane_axis));
    Lanes lanes = lanes_for(variant);
    const bool vectors_may_win = lanes == Lanes::WhereTheyPay && traits_.may_keep_vectors && traits_.has_long_vectors;
    if (lanes == Lanes::WhereTheyPay && (choice == Choice::Rival) != debug_enabled("cpu-rival"))
      lanes = vectors_may_win ? Lanes::One : Lanes::WhereTheyMayNot;
    const bool keeps_vectors = lanes == Lanes::One && traits_.may_keep_vectors;
    const bool is_reusable =
        unused != nullptr && !traits_.reads_local_size && (unused->longest_vector == 1 || !keeps_vectors);
    compiled = generate(is_reusable ? std::move(*unused) : lower(local_size, keeps_vectors), variant, lanes);
    compiled.has_rival = (compiled.has_rival || vectors_may_win) && traits_.may_have_rival;
    cache.store(key, fields);
    return compiled;
  });
}

}  // namespace teracl::compiler::cpu
