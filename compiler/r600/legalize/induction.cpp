#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/IR/Dominators.h>

#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;

constexpr unsigned kMaxCounters = 12;  // Each holds a register for the whole loop.
constexpr unsigned kProductCost = 4;

// A value that is start + step x the number of rounds so far. Both parts are computed before the loop.
struct Progression {
  Val start;
  Val step;
  unsigned cost = 0;  // Of computing the value in each round, in slots.
};

class LoopReducer {
 public:
  LoopReducer(llvm::Loop& loop, Emitter& emitter)
      : loop_(loop), emitter_(emitter), preheader_(*loop.getLoopPreheader()), latch_(*loop.getLoopLatch()) {}

  void run(const llvm::LoopInfo& loops) {
    emitter_.builder().SetInsertPoint(preheader_.getTerminator());
    for (llvm::PHINode& phi : loop_.getHeader()->phis()) note_counter(phi);
    llvm::LoopBlocksRPO blocks(&loop_);
    blocks.perform(&loops);
    for (llvm::BasicBlock* block : blocks) {
      for (Instruction& instruction : *block) note_arithmetic(instruction);
    }
    std::vector<Instruction*> worthwhile;
    for (const auto& [instruction, progression] : known_) {
      if (progression.cost >= 2 && !adds_constant(*instruction) && is_wanted(*instruction))
        worthwhile.push_back(instruction);
    }
    if (worthwhile.size() > kMaxCounters) return;
    for (Instruction* instruction : worthwhile) count_directly(*instruction);
  }

 private:
  // A constant stays apart, to become a fetch's offset.
  static bool adds_constant(const Instruction& instruction) {
    return instruction.getOpcode() == Instruction::Add && llvm::isa<llvm::ConstantInt>(instruction.getOperand(1));
  }

  [[nodiscard]] bool is_wanted(Instruction& instruction) const {
    return llvm::any_of(instruction.users(), [&](llvm::User* user) {
      auto* next = llvm::cast<Instruction>(user);
      if (!known_.contains(next)) return loop_.contains(next);
      return adds_constant(*next) && is_wanted(*next);
    });
  }

  void note_counter(llvm::PHINode& phi) {
    llvm::Value* start = phi.getIncomingValueForBlock(&preheader_);
    if (!phi.getType()->isIntegerTy(32) || llvm::isa<llvm::UndefValue>(start)) return;
    // An unrolled loop adds its step several times.
    Val step = emitter_.word(0);
    for (llvm::Value* next = phi.getIncomingValueForBlock(&latch_); next != &phi;) {
      const auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(next);
      if (sum == nullptr || sum->getOpcode() != Instruction::Add) return;
      const unsigned fixed = loop_.isLoopInvariant(sum->getOperand(1)) ? 1 : 0;
      if (!loop_.isLoopInvariant(sum->getOperand(fixed))) return;
      step = step + emitter_.wrap(sum->getOperand(fixed));
      next = sum->getOperand(1 - fixed);
    }
    known_.insert({&phi, {emitter_.wrap(start), step}});
  }

  [[nodiscard]] std::optional<Progression> progression_of(llvm::Value* value) const {
    if (loop_.isLoopInvariant(value)) return Progression{emitter_.wrap(value), emitter_.word(0)};
    const auto* const found = known_.find(llvm::cast<Instruction>(value));
    return found == known_.end() ? std::nullopt : std::optional(found->second);
  }

  void note_arithmetic(Instruction& instruction) {
    if (!llvm::isa<llvm::BinaryOperator>(instruction) || !instruction.getType()->isIntegerTy(32)) return;
    const std::optional<Progression> a = progression_of(instruction.getOperand(0));
    const std::optional<Progression> b = progression_of(instruction.getOperand(1));
    if (!a || !b) return;
    const unsigned cost = a->cost + b->cost + 1;
    const unsigned opcode = instruction.getOpcode();
    if (opcode == Instruction::Add) {
      known_.insert({&instruction, {a->start + b->start, a->step + b->step, cost}});
    } else if (opcode == Instruction::Sub) {
      known_.insert({&instruction, {a->start - b->start, a->step - b->step, cost}});
    } else if (opcode == Instruction::Shl && b->step.is_zero() && b->start.constant()) {
      known_.insert({&instruction, {a->start << b->start, a->step << b->start, cost}});
    } else if (opcode == Instruction::Mul && (a->step.is_zero() || b->step.is_zero())) {
      known_.insert(
          {&instruction, {a->start * b->start, (a->step * b->start) + (b->step * a->start), cost + kProductCost}});
    }
  }

  void count_directly(Instruction& instruction) {
    const Progression& progression = known_[&instruction];
    llvm::PHINode* counter = llvm::PHINode::Create(instruction.getType(), 2, "", loop_.getHeader()->begin());
    counter->addIncoming(progression.start.get(), &preheader_);
    counter->addIncoming(
        llvm::BinaryOperator::CreateAdd(counter, progression.step.get(), "", latch_.getTerminator()->getIterator()),
        &latch_);
    // After the loop the old value is kept, so that the counter and its next value can share a register.
    instruction.replaceUsesWithIf(
        counter, [&](const llvm::Use& use) { return loop_.contains(llvm::cast<Instruction>(use.getUser())); });
  }

  llvm::Loop& loop_;
  Emitter& emitter_;
  llvm::BasicBlock& preheader_;
  llvm::BasicBlock& latch_;
  llvm::MapVector<Instruction*, Progression> known_;
};

}  // namespace

void reduce_induction_strength(llvm::Function& function, Emitter& emitter) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (loop->isInnermost() && loop->getLoopPreheader() != nullptr && loop->getLoopLatch() != nullptr) {
      LoopReducer(*loop, emitter).run(loops);
    }
  }
}

}  // namespace teracl::r600::legalize
