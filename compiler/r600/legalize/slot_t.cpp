#include <llvm/ADT/SmallVectorExtras.h>

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/r600/legalize/accesses.h"
#include "compiler/r600/legalize/polish.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;

constexpr double kVectorSlotsFilled = 3.75;  // Of a group's four, by a good schedule.

// Another way to do an operation of slot t.
struct Detour {
  unsigned slots;
  unsigned groups;
  Val (*emit)(Emitter&, const Instruction&);
};

// The floats within 2^22 of this one are the integers, and their bits count them.
Val convert_by_adding(Emitter& emitter, const Instruction& conversion) {
  constexpr float kMiddle = 0x1.8p23F;
  return as_float(emitter.wrap(conversion.getOperand(0)) + std::bit_cast<std::uint32_t>(kMiddle)) - kMiddle;
}

// A 24-bit product ignores the top byte of each factor, which reaches only the top byte of the result.
Val multiply_in_pieces(Emitter& emitter, const Instruction& product) {
  const Val a = emitter.wrap(product.getOperand(0));
  const Val b = emitter.wrap(product.getOperand(1));
  Val top = emitter.word(0);
  for (const auto& [high, low] : {std::pair(a >> 24, b), std::pair(b >> 24, a)}) {
    if (!high.is_zero()) top = emitter.op(LegalOp::MulAddU24, {high, low, top});
  }
  return emitter.op(LegalOp::MulAddU24, {a, b, top << 24});
}

// The cheaper one first.
constexpr std::array kDetours{Detour{2, 2, convert_by_adding}, Detour{5, 4, multiply_in_pieces}};

const Detour* detour_of(const Instruction& instruction, const Facts& facts) {
  if (instruction.getOpcode() == Instruction::Mul) return &kDetours[1];
  if (!llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(instruction)) return nullptr;
  const llvm::ConstantRange range = facts.range(instruction.getOperand(0));
  const unsigned bits = llvm::isa<llvm::SIToFPInst>(instruction) ? range.getMinSignedBits() : range.getActiveBits();
  return bits <= 22 ? kDetours.data() : nullptr;
}

bool needs_slot_t(const Instruction& instruction) {
  const std::optional<LegalOp> op = legal_op_of(instruction);
  return instruction.getOpcode() == Instruction::Mul || op == LegalOp::MulHiU || op == LegalOp::MulHiS ||
         (op >= LegalOp::Recip && op <= LegalOp::Cos) ||
         llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst, llvm::FPToUIInst>(instruction);
}

bool needs_a_slot(const Instruction& instruction) {
  const std::optional<LegalOp> op = legal_op_of(instruction);
  return !(op && *op <= LegalOp::BufferWord) &&
         !llvm::isa<llvm::BitCastInst, llvm::ZExtInst, llvm::SExtInst, llvm::ExtractElementInst,
                    llvm::InsertElementInst>(instruction);
}

// What only computes where to spill, which most kernels never do.
llvm::DenseSet<const llvm::Value*> spill_arithmetic(const llvm::BasicBlock& block) {
  llvm::DenseSet<const llvm::Value*> found;
  const auto is_found = [&](const llvm::User* user) { return found.contains(user); };
  for (const Instruction& instruction : llvm::reverse(block)) {
    if (legal_op_of(instruction) == LegalOp::SpillBase ||
        (!instruction.use_empty() && llvm::all_of(instruction.users(), is_found))) {
      found.insert(&instruction);
    }
  }
  return found;
}

struct Demand {
  double in_slot_t = 0;
  double elsewhere = 0;
  unsigned longest_chain = 0;  // In groups, if it took every detour.

  // So many bring slot t level with the other slots or with that chain.
  [[nodiscard]] double wanted(const Detour& detour) const {
    return std::min(((kVectorSlotsFilled * in_slot_t) - elsewhere) / (detour.slots + kVectorSlotsFilled),
                    in_slot_t - longest_chain);
  }
};

Demand demand_of(llvm::ArrayRef<Instruction*> work, const Facts& facts) {
  Demand demand;
  llvm::DenseMap<const llvm::Value*, unsigned> chains;
  unsigned last_write = 0;
  for (const Instruction& instruction : llvm::make_pointee_range(work)) {
    unsigned chain = 0;
    for (const llvm::Value* operand : instruction.operand_values()) chain = std::max(chain, chains.lookup(operand));
    if (instruction.mayReadOrWriteMemory() && !is_cached_fetch(instruction)) chain = std::max(chain, last_write);
    if (instruction.mayWriteToMemory()) last_write = chain;
    if (needs_a_slot(instruction)) {
      ++(needs_slot_t(instruction) ? demand.in_slot_t : demand.elsewhere);
      const Detour* detour = detour_of(instruction, facts);
      chain += detour != nullptr ? detour->groups : 1;
    }
    chains[&instruction] = chain;
    demand.longest_chain = std::max(demand.longest_chain, chain);
  }
  return demand;
}

// Those that take a detour lie evenly among the others, since the scheduler looks only so far ahead.
void relieve(llvm::BasicBlock& block, Emitter& emitter, const Facts& facts) {
  const llvm::DenseSet<const llvm::Value*> for_spills = spill_arithmetic(block);
  std::vector<Instruction*> work;
  for (Instruction& instruction : block) {
    if (!llvm::isa<llvm::PHINode>(instruction) && !for_spills.contains(&instruction)) work.push_back(&instruction);
  }
  Demand demand = demand_of(work, facts);
  for (const Detour& detour : kDetours) {
    const auto candidates =
        llvm::filter_to_vector(work, [&](const Instruction* one) { return detour_of(*one, facts) == &detour; });
    const std::size_t count =
        std::min(candidates.size(), static_cast<std::size_t>(std::max(demand.wanted(detour), 0.0)));
    for (std::size_t index = 0; index < count; ++index) {
      Instruction& chosen = *candidates[index * candidates.size() / count];
      emitter.builder().SetInsertPoint(&chosen);
      chosen.replaceAllUsesWith(detour.emit(emitter, chosen).get());
      --demand.in_slot_t;
      demand.elsewhere += detour.slots;
    }
  }
}

}  // namespace

void relieve_slot_t(llvm::Function& function, Emitter& emitter, const Facts& facts) {
  for (llvm::BasicBlock& block : function) {
    if (llvm::any_of(block, needs_slot_t)) relieve(block, emitter, facts);
  }
  remove_dead_code(function);
}

}  // namespace teracl::r600::legalize
