// The clean-ups around widening. InstCombine is left out: it is slow on wide vectors, and would undo the forms that
// widening chose for addresses and masks.
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/cpu/host.h"
#include "compiler/cpu/item_function.h"
#include "compiler/error.h"
#include "compiler/passes/pass_runner.h"

namespace teracl::compiler::cpu {
namespace {

void simplify_private_atomics(llvm::Function& group) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(group))) {
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
      if (is_private_to_thread(*update)) llvm::lowerAtomicRMWInst(update);
    } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      if (exchange->getPointerAddressSpace() == kLocal) llvm::lowerAtomicCmpXchgInst(exchange);
    }
  }
}

// A buffer may borrow host memory that is not aligned for vectors, and only a promise of 16 bytes or more can fault.
void relax_buffer_alignments(llvm::Function& group) {
  for (llvm::Instruction& access : llvm::instructions(group)) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) continue;
    const unsigned space = llvm::getLoadStoreAddressSpace(&access);
    if (space == kPrivate || space == kLocal || access.hasMetadata(llvm::LLVMContext::MD_nontemporal)) continue;
    llvm::setLoadStoreAlignment(&access, std::min(llvm::getLoadStoreAlignment(&access), llvm::Align(8)));
  }
}

// A minimum or a maximum soon stops changing. Reading it first then spares the cores passing its cache line around.
void skip_idle_updates(llvm::Function& group) {
  using llvm::AtomicRMWInst;
  llvm::SmallVector<AtomicRMWInst*> updates;
  for (llvm::Instruction& instruction : llvm::instructions(group)) {
    auto* update = llvm::dyn_cast<AtomicRMWInst>(&instruction);
    constexpr std::array kSettling{AtomicRMWInst::Min, AtomicRMWInst::Max, AtomicRMWInst::UMin, AtomicRMWInst::UMax};
    if (update != nullptr && update->getOrdering() == llvm::AtomicOrdering::Monotonic &&
        llvm::is_contained(kSettling, update->getOperation())) {
      updates.push_back(update);
    }
  }
  for (AtomicRMWInst* update : updates) {
    llvm::IRBuilder<> builder(update);
    llvm::LoadInst* seen =
        builder.CreateAlignedLoad(update->getType(), update->getPointerOperand(), update->getAlign());
    seen->setAtomic(llvm::AtomicOrdering::Monotonic);
    llvm::Value* changes = builder.CreateICmpNE(
        llvm::buildAtomicRMWValue(update->getOperation(), builder, seen, update->getValOperand()), seen);
    llvm::Instruction* slow_path = llvm::SplitBlockAndInsertIfThen(changes, update, /*Unreachable=*/false);
    llvm::PHINode* old = llvm::IRBuilder<>(update).CreatePHI(update->getType(), 2);
    update->replaceAllUsesWith(old);
    update->moveBefore(slow_path->getIterator());
    old->addIncoming(seen, seen->getParent());
    old->addIncoming(update, update->getParent());
  }
}

// The loads that a loop would have to keep on the stack, were they moved out of it. Most can instead be an operand.
llvm::SmallVector<llvm::LoadInst*> loads_beyond_registers(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  const std::size_t room = host().registers * 3 / 4;
  llvm::SmallVector<llvm::LoadInst*> loads;
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (load != nullptr && load->isSimple() && load->getType()->isFPOrFPVectorTy() &&
          llvm::none_of(load->users(), llvm::IsaPred<llvm::ShuffleVectorInst>)) {
        loads.push_back(load);
      }
    }
  }
  if (loads.size() <= room) return {};
  llvm::erase_if(loads, [&](llvm::LoadInst* load) {
    return !evolution.isLoopInvariant(evolution.getSCEV(load->getPointerOperand()), &loop);
  });
  return loads.size() <= room ? llvm::SmallVector<llvm::LoadInst*>{} : loads;
}

void hoist_invariants(PassRunner& passes) {
  llvm::SmallVector<llvm::WeakVH> pinned;
  for (const llvm::Loop* loop : passes.get<llvm::LoopAnalysis>().getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    for (llvm::LoadInst* load : loads_beyond_registers(*loop, passes.get<llvm::ScalarEvolutionAnalysis>())) {
      load->setVolatile(true);
      pinned.emplace_back(load);
    }
  }
  passes.run(llvm::createFunctionToLoopPassAdaptor(llvm::LICMPass(llvm::LICMOptions()), /*UseMemorySSA=*/true));
  passes.run("unpin_loads", [&](llvm::Function&) {
    for (llvm::Value* load : pinned) {
      if (load != nullptr) llvm::cast<llvm::LoadInst>(load)->setVolatile(false);
    }
    return !pinned.empty();
  });
}

}  // namespace

void inline_helpers(llvm::Function& block) {
  llvm::Module& module = *block.getParent();
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (&function == &block || function.isDeclaration()) continue;
    for (llvm::User* call : llvm::make_early_inc_range(function.users())) {
      llvm::InlineFunctionInfo info;
      if (const auto result = llvm::InlineFunction(*llvm::cast<llvm::CallInst>(call), info); !result.isSuccess())
        throw CompileError(std::string("internal error: a helper was not inlined: ") + result.getFailureReason());
    }
    function.eraseFromParent();
  }
}

void merge_common_values(llvm::Function& item) { PassRunner(item).run(llvm::EarlyCSEPass()); }

void settle_accesses(llvm::Function& group) {
  simplify_private_atomics(group);
  relax_buffer_alignments(group);
}

void optimize_group_function(llvm::Function& group, const BlockShape& shape, FetchAhead fetch_ahead) {
  skip_idle_updates(group);
  PassRunner passes(group);
  passes.run(llvm::EarlyCSEPass());
  passes.run(llvm::ADCEPass());
  passes.run(llvm::SimplifyCFGPass(llvm::SimplifyCFGOptions().speculateBlocks(false)));
  hoist_invariants(passes);
  if (fetch_ahead != FetchAhead::Nowhere) {
    passes.run("fetch_for_later_groups",
               [&](llvm::Function&) { return fetch_for_later_groups(passes, shape, fetch_ahead); });
  }
  if (passes.run("widen_counters", [&](llvm::Function&) { return widen_counters(passes); }))
    passes.run(llvm::ADCEPass());
  passes.run(llvm::EarlyCSEPass());
  if (host().unit.has_mask_registers) return;
  passes.run("keep_masks_in_words", [](llvm::Function& function) {
    keep_masks_in_words(function);
    return true;
  });
  passes.run(llvm::ADCEPass());
}

}  // namespace teracl::compiler::cpu
