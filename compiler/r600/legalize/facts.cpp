#include "compiler/r600/legalize/facts.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>

#include "compiler/passes/pass_runner.h"

namespace teracl::r600::legalize {
namespace {

using llvm::ConstantRange;
using llvm::Instruction;

// A larger bound on a loop's length only reflects the width of its counter.
constexpr unsigned kLongestTellingBound = 16;

void note_length(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  llvm::BasicBlock* exiting = loop.getExitingBlock();
  unsigned rounds = evolution.getSmallConstantTripCount(&loop);
  if (const unsigned bound = evolution.getSmallConstantMaxTripCount(&loop);
      rounds == 0 && bound <= kLongestTellingBound) {
    rounds = (bound + 1) / 2;
  }
  if (exiting == nullptr || rounds == 0) return;
  std::array<std::uint32_t, 2> weights{rounds - 1, 1};
  if (!loop.contains(exiting->getTerminator()->getSuccessor(0))) std::swap(weights[0], weights[1]);
  llvm::setBranchWeights(*exiting->getTerminator(), weights, false);
}

bool has_loops(const llvm::Function& function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  return !back_edges.empty();
}

}  // namespace

void note_loop_lengths(llvm::Function& function) {
  if (!has_loops(function)) return;
  compiler::PassRunner analyses(function);
  for (const llvm::Loop* loop : analyses.get<llvm::LoopAnalysis>().getLoopsInPreorder()) {
    note_length(*loop, analyses.get<llvm::ScalarEvolutionAnalysis>());
  }
}

Facts::Facts(llvm::Function& function) {
  if (has_loops(function)) {
    compiler::PassRunner analyses(function);
    auto& evolution = analyses.get<llvm::ScalarEvolutionAnalysis>();
    for (const llvm::Loop* loop : analyses.get<llvm::LoopAnalysis>().getLoopsInPreorder()) {
      for (llvm::PHINode& phi : loop->getHeader()->phis()) {
        if (!phi.getType()->isIntegerTy(32)) continue;
        const llvm::SCEV* sequence = evolution.getSCEV(&phi);
        facts_.insert({&phi, {evolution.getSignedRange(sequence), evolution.getMinTrailingZeros(sequence)}});
      }
    }
  }
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    for (const Instruction& instruction : *block) {
      if (!instruction.getType()->isIntegerTy()) continue;
      const Fact fact = derive(instruction);
      if ((!fact.range.isFullSet() || fact.zeros != 0) && !fact.range.isEmptySet()) facts_.insert({&instruction, fact});
    }
  }
}

Facts::Fact Facts::of(const llvm::Value* value) const {
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) {
    return {constant->getValue(), constant->getValue().countr_zero()};
  }
  const auto known = facts_.find(value);
  return known != facts_.end() ? known->second : Fact{ConstantRange::getFull(value->getType()->getIntegerBitWidth())};
}

Facts::Fact Facts::either(llvm::User::const_op_range choices) const {
  Fact joined = of(*choices.begin());
  for (const llvm::Value* choice : llvm::drop_begin(choices)) {
    const Fact other = of(choice);
    joined = {joined.range.unionWith(other.range), std::min(joined.zeros, other.zeros)};
  }
  return joined;
}

Facts::Fact Facts::derive_call(const llvm::CallInst& call) const {
  if (const std::optional<ConstantRange> range = call.getRange()) return {*range};
  if (!llvm::isa<llvm::MinMaxIntrinsic>(call)) return of(&call);
  return {ConstantRange::intrinsic(call.getIntrinsicID(), {range(call.getArgOperand(0)), range(call.getArgOperand(1))}),
          either(call.args()).zeros};
}

Facts::Fact Facts::derive(const Instruction& instruction) const {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) return derive_call(*call);
  if (llvm::isa<llvm::PHINode>(instruction)) return either(instruction.operands());
  if (llvm::isa<llvm::SelectInst>(instruction)) return either(llvm::drop_begin(instruction.operands()));
  if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(instruction)) {
    return {range(instruction.getOperand(0)).castOp(llvm::cast<llvm::CastInst>(instruction).getOpcode(), 32)};
  }
  if (!llvm::isa<llvm::BinaryOperator, llvm::ICmpInst>(instruction)) return of(&instruction);

  const Fact a = of(instruction.getOperand(0));
  const Fact b = of(instruction.getOperand(1));
  if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
    if (a.range.icmp(comparison->getPredicate(), b.range)) return {llvm::APInt(1, 1)};
    return a.range.icmp(comparison->getInversePredicate(), b.range) ? Fact{llvm::APInt(1, 0)} : of(&instruction);
  }
  // The hardware reads five bits of a count, where LLVM assumes that there are no more.
  if (instruction.isShift() && b.range.getUnsignedMax().uge(32)) return of(&instruction);
  const Instruction::BinaryOps opcode = llvm::cast<llvm::BinaryOperator>(instruction).getOpcode();
  const ConstantRange result = a.range.binaryOp(opcode, b.range);
  switch (opcode) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Or:
    case Instruction::Xor: return {result, std::min(a.zeros, b.zeros)};
    case Instruction::And: return {result, std::max(a.zeros, b.zeros)};
    case Instruction::Mul: return {result, std::min(a.zeros + b.zeros, 32U)};
    case Instruction::Shl: {
      // LLVM's own rule gives up on a range that holds both signs.
      const ConstantRange factor = ConstantRange(llvm::APInt(a.range.getBitWidth(), 1)).shl(b.range);
      return {result.intersectWith(a.range.multiply(factor)),
              std::min<unsigned>(a.zeros + b.range.getUnsignedMin().getZExtValue(), 32)};
    }
    default: return {result};
  }
}

}  // namespace teracl::r600::legalize
