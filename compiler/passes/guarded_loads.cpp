#include "compiler/passes/guarded_loads.h"

#include <llvm/IR/Instructions.h>

#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {
namespace {

using llvm::Instruction;

constexpr unsigned kLargestFunction = 1000;
constexpr unsigned kLargestCopy = 300;
constexpr unsigned kInstructionsPerGather = 30;

}  // namespace

GuardedLoads::GuardedLoads(const BlockOrder& order, const LaneBuilder& builder) : order_(order), builder_(builder) {
  if (builder.unit().has_mask_registers || builder.original_size() > kLargestFunction) return;
  llvm::SmallVector<const llvm::User*> reached;
  for (const BlockOrder::Entry& entry : order.entries()) {
    for (const Instruction& instruction : *entry.block) {
      if (instruction.mayReadFromMemory() && builder.shape_of(&instruction).varying) reached.push_back(&instruction);
    }
  }
  while (!reached.empty()) {
    const llvm::User* value = reached.pop_back_val();
    if (from_data_.insert(value).second) llvm::append_range(reached, value->users());
  }
}

// No processor could predict which copy to run.
bool GuardedLoads::has_mask_from_data(unsigned index) const {
  while (index != 0) {
    const BlockOrder::Entry& entry = order_.entries()[index];
    index = entry.anchor;
    if (!entry.reconverges && from_data_.contains(order_.entries()[index].block->getTerminator())) return true;
  }
  return false;
}

llvm::ArrayRef<Instruction*> GuardedLoads::worth_copying(unsigned index, llvm::ArrayRef<Instruction*> body) const {
  if (from_data_.empty() || llvm::all_of(builder_.masks(), LaneBuilder::is_full) || has_mask_from_data(index))
    return {};
  const auto is_masked_load = [&](const Instruction* step) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(step);
    const Shape address = load != nullptr ? builder_.shape_of(load->getPointerOperand()) : Shape{};
    return !address.varying && address.stride != 0;
  };
  body = body.drop_until(is_masked_load);
  while (!body.empty() && !llvm::isa<llvm::LoadInst, llvm::StoreInst>(body.back())) body = body.drop_back();
  unsigned size = 0;
  unsigned loads = 0;
  bool needs_branches = false;
  for (const Instruction* step : body) {
    if (step->isAtomic() || (llvm::isa<llvm::CallInst>(step) && step->mayHaveSideEffects())) return {};
    const llvm::Value* address = llvm::getLoadStorePointerOperand(step);
    const bool is_gather = address != nullptr && builder_.shape_of(address).varying;
    size += builder_.rows_of(step) * (is_gather ? kInstructionsPerGather : 1);
    if (!is_masked_load(step)) continue;
    ++loads;
    needs_branches |= step->getType()->getScalarSizeInBits() < 8 * builder_.unit().narrowest_masked_element;
  }
  // A loop keeps its masks ready in registers, and a branch would stop its counters from being widened.
  const bool is_in_loop = order_.loops().getLoopFor(order_.entries()[index].block) != nullptr;
  const bool pays = size <= kLargestCopy && (needs_branches || (loads > 1 && !is_in_loop));
  return pays ? body : llvm::ArrayRef<Instruction*>{};
}

}  // namespace teracl::compiler
