#include "compiler/r600/legalize/legalize.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Scalar/DeadStoreElimination.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/passes/primitives.h"
#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/facts.h"
#include "compiler/r600/legalize/flatten.h"
#include "compiler/r600/legalize/inputs.h"
#include "compiler/r600/legalize/merge_items.h"
#include "compiler/r600/legalize/own_clearing.h"
#include "compiler/r600/legalize/polish.h"
#include "compiler/r600/legalize/precompute.h"
#include "compiler/r600/legalize/prepare.h"
#include "compiler/r600/legalize/translate.h"
#include "compiler/sizes.h"

namespace teracl::r600::legalize {
namespace {

constexpr unsigned kFewWaves = 4;  // On each SIMD.

// Whether index arithmetic leads from it to a comparison, an address or a divisor.
bool steers(const llvm::Argument& parameter) {
  llvm::SmallSetVector<const llvm::Value*, 16> reached;
  reached.insert(&parameter);
  for (unsigned next = 0; next < reached.size(); ++next) {
    for (const llvm::User* user : reached[next]->users()) {
      const auto& instruction = *llvm::cast<llvm::Instruction>(user);
      if (llvm::isa<llvm::ICmpInst, llvm::GetElementPtrInst>(user) || instruction.isIntDivRem()) return true;
      if (user->getType()->isIntegerTy() && instruction.getOpcode() != llvm::Instruction::Xor &&
          llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::PHINode, llvm::MinMaxIntrinsic>(user)) {
        reached.insert(user);
      }
    }
  }
  return false;
}

// The threads of one wave never get ahead of each other.
void remove_needless_barriers(const LegalFunction& legal, const Chip& chip, const Variant& variant) {
  if (!variant.local_size) return;
  const auto [width, height, depth] = legal.layout.arrangement.shape(*variant.local_size, {}).threads;
  if (width * height * depth > chip.wave_size) return;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*legal.function))) {
    if (legal_op_of(instruction) == LegalOp::Barrier) instruction.eraseFromParent();
  }
}

void simplify(llvm::Function& function) {
  remove_redundancy(function);
  // A branch is seen to be decided only once the constants have reached its condition.
  if (fold_ranges(function)) remove_redundancy(function);
  if (simplify_flow(function)) remove_redundancy(function);
}

}  // namespace

bool is_graphics_shader(const llvm::Function& function) {
  const llvm::CallingConv::ID convention = function.getCallingConv();
  return convention == llvm::CallingConv::AMDGPU_PS || convention == llvm::CallingConv::AMDGPU_VS ||
         convention == llvm::CallingConv::AMDGPU_GS;
}

std::uint64_t likely_waves(const Variant& variant, const Chip& chip) {
  if (variant.global_size) return divide_up(volume(*variant.global_size), chip.simds * chip.wave_size);
  return variant.sharing == Sharing::None ? kFewWaves : variant.waves_per_simd;
}

bool favours_latency(const Variant& variant, const Chip& chip) { return likely_waves(variant, chip) <= kFewWaves; }

bool talks_without_barriers(const llvm::Function& source) {
  return llvm::any_of(llvm::instructions(source), [](const llvm::Instruction& instruction) {
    const bool may_poll = (instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty();
    return may_poll || compiler::primitive_of(instruction) == compiler::Primitive::SubGroupBarrier;
  });
}

LegalFunction prepare(llvm::Function& source, const Chip& chip, const Variant& variant) {
  if (!is_graphics_shader(source) && !debug_enabled("no-optimize")) {
    compiler::PassRunner passes(source);
    keep_small_arrays_in_registers(passes, most_frame_registers(chip, variant));
    if (source.size() > 1 && !debug_enabled("r600-no-flatten")) {
      passes.run("flatten_short_branches", [&](llvm::Function&) {
        flatten_short_branches(source, loads_may_stray(variant) ? Speculation::Loads : Speculation::Arithmetic);
        return true;
      });
    }
    unroll_inner_loops(passes, variant);
    // An unrolled `out[i] += x` stores each partial sum.
    if (variant.is_busy) passes.run(llvm::DSEPass());
  }
  LegalFunction legal = translate(source, chip, variant);
  legal.needs_its_waves = talks_without_barriers(source);
  for (const llvm::Argument& parameter : source.args()) {
    if (parameter.getType()->isIntegerTy(32) && steers(parameter))
      legal.layout.steering_parameters.push_back(parameter.getArgNo());
  }
  llvm::Function& function = *legal.function;
  Emitter emitter(function, chip);
  simplify(function);
  if (legal.layout.frame_registers != 0) share_frame_reads(function);
  if (function.size() > 1) {
    hoist_invariants(function);
    reduce_induction_strength(function, emitter);
    remove_dead_code(function);
    if (favours_latency(variant, chip) && loads_may_stray(variant) && !legal.needs_its_waves)
      fetch_before_branches(function);
  }
  legal.layout.clears_local_memory = suits_own_clearing(legal, chip, variant);
  return legal;
}

LegalFunction copy(const LegalFunction& prepared) {
  LegalFunction legal = prepared;
  llvm::ValueToValueMapTy copies;
  legal.function = llvm::CloneFunction(prepared.function, copies);
  return legal;
}

LegalFunction merge(const LegalFunction& prepared, const Arrangement& arrangement, const compiler::Extent& local_size) {
  LegalFunction legal = prepared;
  legal.layout.arrangement = arrangement;
  legal.function = merge_items(*prepared.function, arrangement, local_size[0]);
  simplify(*legal.function);
  share_local_reads(*legal.function);
  return legal;
}

void finish(LegalFunction& legal, const Chip& chip, const Variant& variant) {
  llvm::Function& function = *legal.function;
  Emitter emitter(function, chip);
  join_narrow_accesses(function, emitter);
  emit_accesses(combine_accesses(function, emitter), emitter, variant, legal.layout);
  pair_local_writes(function);
  gather_host_terms(function, emitter);
  hoist_invariants(function);
  remove_redundancy(function);
  sink_local_addresses(function);
  if (variant.sharing != Sharing::None) note_loop_lengths(function);
  precompute(function, emitter, legal.layout);
  remove_dead_code(function);
  const Facts facts(function);
  form_hardware_operations(function, emitter, facts);
  remove_dead_code(function);
  if (chip.family == Family::Evergreen) relieve_slot_t(function, emitter, facts);
  if (legal.layout.clears_local_memory) clear_own_local_memory(legal, emitter, variant);
  remove_needless_barriers(legal, chip, variant);

  if (debug_enabled("r600-ir")) function.print(llvm::errs());
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (debug_enabled("verify") && llvm::verifyFunction(function, &stream)) {
    throw compiler::CompileError("legalisation made invalid IR: " + faults);
  }
}

}  // namespace teracl::r600::legalize
