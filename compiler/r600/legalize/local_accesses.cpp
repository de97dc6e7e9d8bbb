// A group has room for only one access to local memory or the frame, so each that is saved saves a group.

#include <llvm/IR/InstIterator.h>

#include <map>

#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

constexpr unsigned kMostKeptAddresses = 16;

bool is_local_read(std::optional<LegalOp> op) { return op >= LegalOp::LocalRead8 && op <= LegalOp::LocalRead32; }
bool is_local_write(std::optional<LegalOp> op) { return op >= LegalOp::LocalWrite8 && op <= LegalOp::LocalWrite64; }
bool orders_local_memory(std::optional<LegalOp> op) { return op >= LegalOp::WaitForStores && op <= LegalOp::Barrier; }

// Writes of different dwords, which can change places.
class WriteRun {
 public:
  void add(llvm::CallInst& write) {
    const Offset address = split_offset(write.getArgOperand(0));
    if (address.base != base_ || writes_.contains(address.constant)) close();
    base_ = address.base;
    writes_[address.constant] = &write;
  }

  void close() {
    while (!writes_.empty()) {
      const auto first = writes_.extract(writes_.begin());
      const auto second = writes_.extract(first.key() + 4);
      if (second.empty()) continue;
      llvm::CallInst* low = first.mapped();
      llvm::CallInst* high = second.mapped();
      llvm::IRBuilder<> builder(low->comesBefore(high) ? high : low);
      call_legal_op(builder, LegalOp::LocalWrite64,
                    {low->getArgOperand(0), low->getArgOperand(1), high->getArgOperand(1)});
      low->eraseFromParent();
      high->eraseFromParent();
    }
  }

 private:
  llvm::Value* base_ = nullptr;
  std::map<std::uint32_t, llvm::CallInst*> writes_;
};

}  // namespace

bool accesses_local_memory(const llvm::Instruction& instruction) {
  const std::optional<LegalOp> op = legal_op_of(instruction);
  return op >= LegalOp::LocalRead8 && op <= LegalOp::LocalCompareExchange;
}

void share_local_reads(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    llvm::DenseMap<std::pair<llvm::Value*, unsigned>, llvm::Instruction*> reads;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      const std::optional<LegalOp> op = legal_op_of(instruction);
      if (is_local_read(op)) {
        const auto [first, is_new] =
            reads.try_emplace({instruction.getOperand(0), static_cast<unsigned>(*op)}, &instruction);
        if (is_new) continue;
        instruction.replaceAllUsesWith(first->second);
        instruction.eraseFromParent();
      } else if (orders_local_memory(op)) {
        reads.clear();
      }
    }
  }
}

void share_frame_reads(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    llvm::DenseMap<llvm::Value*, llvm::Value*> held;  // By index.
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      const std::optional<LegalOp> op = legal_op_of(instruction);
      if (op == LegalOp::FrameWrite) {
        held.clear();
        held[instruction.getOperand(0)] = instruction.getOperand(1);
      } else if (op == LegalOp::FrameRead) {
        const auto [known, is_new] = held.try_emplace(instruction.getOperand(0), &instruction);
        if (is_new) continue;
        instruction.replaceAllUsesWith(known->second);
        instruction.eraseFromParent();
      }
    }
  }
}

void pair_local_writes(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    WriteRun run;
    for (llvm::Instruction& instruction : block) {
      const std::optional<LegalOp> op = legal_op_of(instruction);
      if (op == LegalOp::LocalWrite32) {
        run.add(llvm::cast<llvm::CallInst>(instruction));
      } else if (orders_local_memory(op)) {
        run.close();
      }
    }
    run.close();
  }
}

void sink_local_addresses(llvm::Function& function) {
  std::vector<llvm::Instruction*> accesses;
  llvm::DenseSet<const llvm::Value*> addresses;
  for (llvm::Instruction& access : llvm::instructions(function)) {
    const std::optional<LegalOp> op = legal_op_of(access);
    if ((!is_local_read(op) && !is_local_write(op)) || split_offset(access.getOperand(0)).constant == 0) continue;
    accesses.push_back(&access);
    addresses.insert(access.getOperand(0));
  }
  if (addresses.size() <= kMostKeptAddresses) return;
  for (llvm::Instruction* access : accesses) {
    llvm::Instruction* address = llvm::cast<llvm::Instruction>(access->getOperand(0))->clone();
    address->insertBefore(access->getIterator());
    access->setOperand(0, address);
  }
}

}  // namespace teracl::r600::legalize
