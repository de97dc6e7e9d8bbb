#include "compiler/r600/legalize/coherence.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/kernel_info.h"
#include "compiler/passes/primitives.h"

namespace teracl::r600::legalize {
namespace {

const llvm::Value* written_pointer(const llvm::Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) return store->getPointerOperand();
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) return update->getPointerOperand();
  if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) return swap->getPointerOperand();
  return nullptr;
}

// OpenCL 1.x programs pass data through volatile flags and relaxed atomics too.
bool may_synchronize(const llvm::Instruction& instruction) {
  return instruction.isAtomic() || instruction.isVolatile() ||
         compiler::primitive_of(instruction) == compiler::Primitive::Barrier ||
         compiler::primitive_of(instruction) == compiler::Primitive::SubGroupBarrier;
}

}  // namespace

unsigned Coherence::region_of(const llvm::Argument& buffer) const {
  return disjoint_buffers_ ? buffer.getArgNo() : ever_written_.size() - 1;
}

Coherence::Regions Coherence::regions_of(const llvm::Value& pointer) const {
  Regions regions(ever_written_.size());
  const auto may_be_global = [](const llvm::Value& value) {
    const unsigned space = value.getType()->getPointerAddressSpace();
    return space == compiler::kGlobal || space == compiler::kGeneric;
  };
  if (!may_be_global(pointer)) return regions;
  llvm::SmallVector<const llvm::Value*, 4> objects;
  llvm::getUnderlyingObjects(&pointer, objects, nullptr, 0);
  for (const llvm::Value* object : objects) {
    if (!may_be_global(*object) || llvm::isa<llvm::Constant>(object)) continue;
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
    if (parameter == nullptr) return regions.set();
    regions.set(region_of(*parameter));
  }
  return regions;
}

bool Coherence::may_be_written(const llvm::Argument& buffer) const { return ever_written_.test(region_of(buffer)); }

bool Coherence::is_unread(const llvm::StoreInst& store) const {
  return reads_own_stores() && !regions_of(*store.getPointerOperand()).anyCommon(read_back_);
}

Coherence::Coherence(const llvm::Function& kernel, bool disjoint_buffers)
    : disjoint_buffers_(disjoint_buffers), ever_written_(kernel.arg_size() + 1), read_back_(ever_written_.size()) {
  const Regions none(ever_written_.size());
  llvm::DenseMap<const llvm::Instruction*, Regions> touched;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    const llvm::Value* pointer = load != nullptr ? load->getPointerOperand() : written_pointer(instruction);
    if (pointer == nullptr) continue;
    touched[&instruction] = regions_of(*pointer);
    if (load == nullptr) ever_written_ |= touched[&instruction];
  }

  const llvm::ReversePostOrderTraversal<const llvm::Function*> order(&kernel);
  llvm::DenseMap<const llvm::BasicBlock*, Regions> written_after;
  for (const llvm::BasicBlock& block : kernel) written_after[&block] = none;
  for (bool changed = writes_global_memory(); std::exchange(changed, false);) {
    for (const llvm::BasicBlock* block : order) {
      Regions written = none;
      for (const llvm::BasicBlock* predecessor : llvm::predecessors(block)) written |= written_after[predecessor];
      for (const llvm::Instruction& instruction : *block) {
        if (may_synchronize(instruction)) written = ever_written_;
        const auto regions = touched.find(&instruction);
        if (regions == touched.end()) continue;
        const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
        if (load == nullptr) written |= regions->second;
        if (load == nullptr || !written.anyCommon(regions->second)) continue;
        uncached_.insert(load);
        read_back_ |= regions->second;
      }
      changed |= std::exchange(written_after[block], written) != written;
    }
  }
}

}  // namespace teracl::r600::legalize
