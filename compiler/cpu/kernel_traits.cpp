#include "compiler/cpu/kernel_traits.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

#include <optional>

#include "compiler/passes/ignores_groups.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/widen.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::AtomicRMWInst;
using llvm::Instruction;

// The accesses through a buffer parameter. Empty if its address goes anywhere else.
llvm::SmallVector<Instruction*> accesses_of(const llvm::Argument& parameter) {
  if (parameter.getType() != llvm::PointerType::get(parameter.getContext(), kGlobal)) return {};
  llvm::SmallVector<Instruction*> accesses;
  for (llvm::SmallVector<const llvm::Value*> pointers{&parameter}; !pointers.empty();) {
    for (const llvm::Use& use : pointers.pop_back_val()->uses()) {
      auto* user = llvm::cast<Instruction>(use.getUser());
      if (llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst>(user)) {
        pointers.push_back(user);
      } else if (user->mayReadOrWriteMemory() && use.getOperandNo() == (llvm::isa<llvm::StoreInst>(user) ? 1 : 0)) {
        accesses.push_back(user);
      } else {
        return {};
      }
    }
  }
  return accesses;
}

std::optional<Tally::Operation> tallied_operation(const Instruction& access) {
  const auto* update = llvm::dyn_cast<AtomicRMWInst>(&access);
  if (update == nullptr || !update->use_empty() || update->getOrdering() != llvm::AtomicOrdering::Monotonic ||
      !(update->getType()->isIntegerTy(32) || update->getType()->isIntegerTy(64))) {
    return std::nullopt;
  }
  switch (update->getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub: return Tally::Operation::Add;
    case AtomicRMWInst::And: return Tally::Operation::And;
    case AtomicRMWInst::Or: return Tally::Operation::Or;
    case AtomicRMWInst::Xor: return Tally::Operation::Xor;
    case AtomicRMWInst::Min: return Tally::Operation::Min;
    case AtomicRMWInst::Max: return Tally::Operation::Max;
    case AtomicRMWInst::UMin: return Tally::Operation::UnsignedMin;
    case AtomicRMWInst::UMax: return Tally::Operation::UnsignedMax;
    default: return std::nullopt;
  }
}

bool is_output(const llvm::Argument& parameter) {
  const auto accesses = accesses_of(parameter);
  return !accesses.empty() && llvm::all_of(accesses, [](const Instruction* access) {
    return llvm::isa<llvm::StoreInst>(access) && llvm::cast<llvm::StoreInst>(access)->isSimple();
  });
}

bool is_global_atomic(const Instruction& instruction) {
  return llvm::isa<AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction) &&
         instruction.getOperand(0)->getType()->getPointerAddressSpace() != kLocal;
}

bool has_loops(const llvm::Function& kernel) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(kernel, back_edges);
  return !back_edges.empty();
}

bool is_multiple_of_item_count(const llvm::Value* value, unsigned depth = 4) {
  const std::optional<Primitive> query = primitive_of(*value);
  if (query == Primitive::GlobalSize || query == Primitive::NumGroups || query == Primitive::LocalSize) return true;
  const auto* step = llvm::dyn_cast<Instruction>(value);
  return step != nullptr && depth != 0 &&
         (step->isCast() || step->isShift() || step->getOpcode() == Instruction::Mul) &&
         llvm::any_of(step->operand_values(),
                      [&](const llvm::Value* operand) { return is_multiple_of_item_count(operand, depth - 1); });
}

bool steps_by_item_count(const Instruction& counter) {
  return llvm::isa<llvm::PHINode>(counter) && llvm::any_of(counter.operand_values(), [](const llvm::Value* next) {
           const auto* sum = llvm::dyn_cast<Instruction>(next);
           if (sum != nullptr && sum->isCast()) sum = llvm::dyn_cast<Instruction>(sum->getOperand(0));
           return sum != nullptr && sum->getOpcode() == Instruction::Add &&
                  llvm::any_of(sum->operand_values(),
                               [](const llvm::Value* term) { return is_multiple_of_item_count(term); });
         });
}

bool is_narrow_store(const Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  return store != nullptr && (store->getAccessType()->isIntegerTy(8) || store->getAccessType()->isIntegerTy(16));
}

std::uint64_t private_bytes(const llvm::Function& kernel) {
  std::uint64_t total = 0;
  for (const Instruction& instruction : kernel.getEntryBlock()) {
    const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (array != nullptr) total += *array->getAllocationSize(array->getDataLayout());
  }
  return total;
}

}  // namespace

KernelTraits find_traits(const llvm::Function& kernel, const KernelInfo& info) {
  KernelTraits traits{.ignores_groups = ignores_groups(kernel, info),
                      .has_loops = has_loops(kernel),
                      .strides_over_items = llvm::any_of(llvm::instructions(kernel), steps_by_item_count),
                      .has_long_arithmetic = has_long_arithmetic(kernel),
                      .stores_narrow_values = llvm::any_of(llvm::instructions(kernel), is_narrow_store),
                      .has_global_atomics = llvm::any_of(llvm::instructions(kernel), is_global_atomic),
                      .has_output = llvm::any_of(kernel.args(), is_output),
                      .private_bytes = private_bytes(kernel),
                      .axes = rate_axes(kernel)};
  for (const Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<Primitive> primitive = primitive_of(instruction);
    traits.reads_local_size |= primitive == Primitive::LocalSize;
    traits.has_sub_groups |= primitive == Primitive::SubGroupBarrier;
  }
  return traits;
}

std::vector<Tally> find_tallies(const llvm::Function& kernel) {
  // A fence would promise other threads that they see the updates before it.
  if (llvm::any_of(llvm::instructions(kernel), llvm::IsaPred<llvm::FenceInst>)) return {};
  std::vector<Tally> tallies;
  for (const llvm::Argument& parameter : kernel.args()) {
    const auto accesses = accesses_of(parameter);
    const auto operation = accesses.empty() ? std::nullopt : tallied_operation(*accesses.front());
    if (operation && llvm::all_of(accesses, [&](const Instruction* access) {
          return tallied_operation(*access) == operation && access->getType() == accesses.front()->getType();
        })) {
      tallies.emplace_back(parameter.getArgNo(), accesses.front()->getType()->getIntegerBitWidth() / 8, *operation);
    }
  }
  return tallies;
}

bool has_long_arithmetic(const llvm::Function& function) {
  constexpr unsigned kLongChain = 24;
  llvm::DenseMap<const llvm::Value*, unsigned> chain_lengths;
  for (const Instruction& instruction : llvm::instructions(function)) {
    unsigned length = 0;
    for (const llvm::Value* operand : instruction.operands()) length = std::max(length, chain_lengths.lookup(operand));
    chain_lengths[&instruction] = length += instruction.getType()->isFloatingPointTy() ? 1 : 0;
    if (length >= kLongChain) return true;
  }
  return false;
}

void make_tallies_private(llvm::Function& kernel, const std::vector<Tally>& tallies) {
  for (const Tally& tally : tallies) {
    for (Instruction* access : accesses_of(*kernel.getArg(tally.parameter))) {
      llvm::cast<AtomicRMWInst>(access)->setSyncScopeID(llvm::SyncScope::SingleThread);
    }
  }
}

void mark_unchanging_loads(llvm::Function& kernel) {
  const auto is_plain_load = [](const Instruction* access) {
    return llvm::isa<llvm::LoadInst>(access) && llvm::cast<llvm::LoadInst>(access)->isSimple();
  };
  for (const llvm::Argument& parameter : kernel.args()) {
    const auto accesses = accesses_of(parameter);
    if (!parameter.hasAttribute(kRestrictedAttribute) || !llvm::all_of(accesses, is_plain_load)) continue;
    for (Instruction* load : accesses) load->setMetadata(kUnchanging, llvm::MDNode::get(kernel.getContext(), {}));
  }
}

void stream_outputs(llvm::Function& kernel) {
  for (const llvm::Argument& parameter : llvm::make_filter_range(kernel.args(), is_output)) {
    for (Instruction* store : accesses_of(parameter)) {
      store->setMetadata(kPastCaches, llvm::MDNode::get(kernel.getContext(), {}));
    }
  }
}

}  // namespace teracl::compiler::cpu
