// Prefetches for what a processor does not fetch ahead by itself.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/cpu/item_function.h"
#include "compiler/passes/pass_runner.h"
#include "compiler/passes/widen_indexed.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::Value;

// Null unless the instruction moves a vector to or from a buffer, through the caches.
Value* buffer_address(llvm::Instruction& instruction) {
  Value* address = nullptr;
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    if (call->getIntrinsicID() == llvm::Intrinsic::masked_load) address = call->getArgOperand(0);
    if (call->getIntrinsicID() == llvm::Intrinsic::masked_store) address = call->getArgOperand(1);
  } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) &&
             llvm::getLoadStoreType(&instruction)->isVectorTy() &&
             !instruction.hasMetadata(llvm::LLVMContext::MD_nontemporal)) {
    address = llvm::getLoadStorePointerOperand(&instruction);
  }
  return address != nullptr && address->getType()->getPointerAddressSpace() == kGlobal ? address : nullptr;
}

// What the index gains from one group to the next, or null. The loop over groups is the outermost.
const llvm::SCEV* step_between_groups(Value& index, llvm::ScalarEvolution& evolution) {
  const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(&index));
  while (counter != nullptr && !counter->getLoop()->isOutermost()) {
    counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(counter->getStart());
  }
  return counter != nullptr && counter->isAffine() ? counter->getOperand(1) : nullptr;
}

// In bytes, from the address to the one that a later group will use.
const llvm::SCEV* distance_ahead(Value& address, const llvm::DataLayout& layout, llvm::ScalarEvolution& evolution) {
  // A small group is done long before memory answers.
  constexpr std::int64_t kLeastDistance = 2048;
  llvm::Type* offset = llvm::Type::getInt64Ty(address.getContext());
  const std::optional<Indexed> indexed = Indexed::of(address, layout);
  const llvm::SCEV* step = indexed ? step_between_groups(*indexed->index, evolution) : nullptr;
  // An index that is clamped, say, most likely runs along a row.
  if (step == nullptr || indexed->scale == 0) return evolution.getConstant(offset, kLeastDistance);
  step =
      evolution.getMulExpr(evolution.getNoopOrSignExtend(step, offset), evolution.getConstant(offset, indexed->scale));
  const auto* known = llvm::dyn_cast<llvm::SCEVConstant>(step);
  if (known == nullptr || known->isZero()) return step;
  const std::uint64_t groups = kLeastDistance / known->getAPInt().abs().getLimitedValue(kLeastDistance);
  return evolution.getMulExpr(step, evolution.getConstant(offset, groups));
}

enum class Purpose : std::uint8_t { Reading, ReadingMuchLater, Writing };

void prefetch(llvm::IRBuilderBase& builder, Value* address, Value* distance, Purpose purpose) {
  constexpr unsigned kSecondLevel = 2;
  constexpr unsigned kFirstLevel = 3;
  constexpr unsigned kData = 1;
  builder.CreateIntrinsic(
      llvm::Intrinsic::prefetch, {address->getType()},
      {builder.CreatePtrAdd(address, distance), builder.getInt32(purpose == Purpose::Writing ? 1 : 0),
       builder.getInt32(purpose == Purpose::ReadingMuchLater ? kSecondLevel : kFirstLevel), builder.getInt32(kData)});
}

// The bytes that the store moves on by each time round the loop, if it writes where the loop has just read.
std::optional<std::int64_t> step_of_update(llvm::StoreInst& store, const llvm::Loop& loop,
                                           llvm::ScalarEvolution& evolution) {
  const auto* place = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(store.getPointerOperand()));
  if (store.getPointerAddressSpace() != kGlobal || place == nullptr || place->getLoop() != &loop) return std::nullopt;
  const auto* step = llvm::dyn_cast<llvm::SCEVConstant>(place->getStepRecurrence(evolution));
  const auto reads_place = [&](llvm::Instruction& load) {
    return llvm::isa<llvm::LoadInst>(load) && evolution.getSCEV(load.getOperand(0)) == place;
  };
  if (step == nullptr || llvm::none_of(*store.getParent(), reads_place)) return std::nullopt;
  return step->getAPInt().getSExtValue();
}

}  // namespace

// A line that another core has read comes in shared, and each store would then wait to own it.
bool fetch_for_updates(PassRunner& passes) {
  constexpr std::int64_t kDistance = 4096;
  bool changed = false;
  for (const llvm::Loop* loop : passes.get<llvm::LoopAnalysis>().getLoopsInPreorder()) {
    if (loop->getNumBlocks() != 1) continue;
    for (llvm::Instruction& instruction : *loop->getHeader()) {
      auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
      if (store == nullptr) continue;
      const auto step = step_of_update(*store, *loop, passes.get<llvm::ScalarEvolutionAnalysis>());
      if (!step) continue;
      llvm::IRBuilder<> builder(store);
      prefetch(builder, store->getPointerOperand(), builder.getInt64(*step < 0 ? -kDistance : kDistance),
               Purpose::Writing);
      changed = true;
    }
  }
  return changed;
}

// The processor loses track of a tile's many rows, of masked accesses, and of loads that come in bursts between
// barriers.
bool fetch_for_later_groups(PassRunner& passes, const BlockShape& shape, FetchAhead where) {
  // Each turn of a loop that steps by many items is in another stretch of memory, all of which must stay in a cache.
  constexpr std::int64_t kDistanceInLoops = 1024;
  const unsigned item_depth = 1 + llvm::count_if(shape.count, [](std::uint64_t blocks) { return blocks > 1; });
  const auto& loops = passes.get<llvm::LoopAnalysis>();
  auto& evolution = passes.get<llvm::ScalarEvolutionAnalysis>();
  llvm::SCEVExpander expander(evolution, "");
  bool changed = false;
  for (llvm::Instruction& access : llvm::instructions(passes.function())) {
    const llvm::Loop* loop = loops.getLoopFor(access.getParent());
    Value* address = buffer_address(access);
    if (address == nullptr || loop == nullptr) continue;
    const bool is_in_loop = loop->getLoopDepth() > item_depth;
    if ((is_in_loop && where != FetchAhead::Everywhere) ||
        evolution.isLoopInvariant(evolution.getSCEV(address), loop->getOutermostLoop())) {
      continue;
    }
    llvm::IRBuilder<> builder(&access);
    const llvm::SCEV* distance = is_in_loop ? evolution.getConstant(builder.getInt64Ty(), kDistanceInLoops)
                                            : distance_ahead(*address, access.getDataLayout(), evolution);
    if (!expander.isSafeToExpandAt(distance, &access)) continue;
    prefetch(builder, address, expander.expandCodeFor(distance, nullptr, &access),
             is_in_loop ? Purpose::ReadingMuchLater : Purpose::Reading);
    changed = true;
  }
  return changed;
}

}  // namespace teracl::compiler::cpu
