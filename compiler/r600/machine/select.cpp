#include "compiler/r600/machine/select.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/error.h"
#include "compiler/r600/machine/selector.h"
#include "compiler/r600/machine/structure.h"

namespace teracl::r600::machine {
namespace {

// Nothing can be spilled before the spill area is known, so what computes its address goes first.
void hoist_spill_base(llvm::BasicBlock& entry) {
  llvm::SmallPtrSet<const llvm::Value*, 16> needed;
  llvm::SmallVector<llvm::Instruction*> chain;
  for (llvm::Instruction& instruction : llvm::reverse(entry)) {
    if (!needed.contains(&instruction) && legal_op_of(instruction) != LegalOp::SpillBase) continue;
    needed.insert_range(instruction.operand_values());
    chain.push_back(&instruction);
  }
  for (llvm::Instruction* instruction : chain) instruction->moveBefore(entry.begin());
}

// A phi becomes a variable that each predecessor sets before it branches, and a copy of that at the phi's place.
class FunctionSelector {
 public:
  FunctionSelector(llvm::Function& function, const Chip& chip)
      : selector_(chip), label_(selector_.shader().add_variable()) {
    if (function.arg_size() > kFirstClauseTemporary / 2) throw compiler::CompileError("the shader has too many inputs");
    for (const llvm::Argument& argument : function.args()) {
      if (word_count(*argument.getType()) != kChannels) refuse(argument);
      Words words{};
      for (unsigned channel = 0; channel < kChannels; ++channel) {
        words[channel] = selector_.input(argument.getArgNo(), channel);
      }
      selector_.define(argument, words);
    }
  }

  Shader run(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      select_step(step);
      selector_.shader().blocks.back().is_rare = arms_.back().is_rare;
    }
    return std::move(selector_.shader());
  }

 private:
  struct OpenArm {
    bool is_rare;
    bool else_is_rare;
  };

  static llvm::Value* condition_of(const llvm::BasicBlock& block) {
    return llvm::cast<llvm::BranchInst>(block.getTerminator())->getCondition();
  }

  void select_step(const Step& step) {
    switch (step.kind) {
      case Step::Kind::Code: return select_block(step);
      case Step::Kind::If:
      case Step::Kind::Break:
        if (step.kind == Step::Kind::If) open_if(step);
        if (step.kind == Step::Kind::Break) note_rounds(step);
        select_predicate(selector_, *step.block, condition_of(*step.block), step.successor == 0);
        return selector_.end_block(step.kind == Step::Kind::If ? Exit::If : Exit::Break);
      case Step::Kind::Guard: open_if(step); return test_label(AluOp::PredSeteInt, step.label, Exit::If);
      case Step::Kind::Leave: return test_label(AluOp::PredSetgtUint, step.label, Exit::Break);
      case Step::Kind::Else: arms_.back().is_rare = arms_.back().else_is_rare; return selector_.end_block(Exit::Else);
      case Step::Kind::EndIf: arms_.pop_back(); return selector_.end_block(Exit::EndIf);
      case Step::Kind::Loop: return selector_.end_block(Exit::Loop);
      case Step::Kind::EndLoop: return selector_.end_block(Exit::EndLoop);
    }
  }

  void open_if(const Step& step) {
    llvm::SmallVector<std::uint32_t, 2> weights;
    const bool has_weights = step.block != nullptr && llvm::extractBranchWeights(*step.block->getTerminator(), weights);
    const auto is_rare = [&](unsigned side) {
      return arms_.back().is_rare || (has_weights && weights[side] < weights[1 - side]);
    };
    arms_.push_back({is_rare(step.successor), is_rare(1 - step.successor)});
  }

  void note_rounds(const Step& exit) {
    llvm::SmallVector<std::uint32_t, 2> weights;
    if (llvm::extractBranchWeights(*exit.block->getTerminator(), weights) && weights[exit.successor] == 1) {
      selector_.shader().blocks.back().rounds = weights[1 - exit.successor] + 1;
    }
  }

  void test_label(AluOp op, Label label, Exit exit) {
    selector_.emit(make_alu(op, kNoVariable, {Operand::variable(label_), Operand::immediate(label)}), 0);
    selector_.end_block(exit);
  }

  void select_block(const Step& step) {
    llvm::BasicBlock& block = *step.block;
    for (llvm::Instruction& instruction : block) {
      if (!llvm::isa<llvm::BranchInst, llvm::ReturnInst>(instruction))
        selector_.define(instruction, select(instruction));
    }
    for (const llvm::BasicBlock* successor : llvm::successors(&block)) {
      for (const llvm::PHINode& phi : successor->phis()) set_phi_input(phi, block);
    }

    const auto& [first, second] = step.carried;
    if (!first && !second) return;
    Operand label = Operand::immediate(first ? *first : *second);
    if (first && second) label = select_choice(selector_, condition_of(block), label, Operand::immediate(*second));
    selector_.emit(make_copy(label_, label), 0);
  }

  Words select(llvm::Instruction& instruction) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return select_phi(*phi);
    if (auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
      return select_comparison(selector_, *comparison);
    }
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      if (const auto op = legal_op_of(*call)) return select_legal_op(selector_, *call, *op);
      if (llvm::Intrinsic::isTargetIntrinsic(call->getIntrinsicID())) return select_graphics(selector_, *call);
    }
    return select_arithmetic(selector_, instruction);
  }

  // The first of as many consecutive variables as the phi has words.
  Variable input_of(const llvm::PHINode& phi) {
    Shader& shader = selector_.shader();
    const auto [entry, is_new] = phi_inputs_.try_emplace(&phi, shader.variables.size());
    if (is_new) shader.variables.resize(shader.variables.size() + word_count(*phi.getType()));
    return entry->second;
  }

  Words select_phi(const llvm::PHINode& phi) {
    Words words{};
    for (unsigned index = 0; index < word_count(*phi.getType()); ++index) {
      words[index] = selector_.alu(AluOp::Mov, {Operand::variable(input_of(phi) + index)});
    }
    return words;
  }

  void set_phi_input(const llvm::PHINode& phi, const llvm::BasicBlock& predecessor) {
    const llvm::Value* value = phi.getIncomingValueForBlock(&predecessor);
    // The first predecessor always defines it, so that it has a life that can begin.
    if (llvm::isa<llvm::UndefValue>(value) && phi_inputs_.contains(&phi)) return;
    const Words words = selector_.words(value);
    for (unsigned index = 0; index < word_count(*phi.getType()); ++index) {
      selector_.emit(make_copy(input_of(phi) + index, words[index]), 0);
    }
  }

  Selector selector_;
  Variable label_;
  std::vector<OpenArm> arms_{OpenArm{false, false}};
  llvm::DenseMap<const llvm::PHINode*, Variable> phi_inputs_;
};

}  // namespace

Shader select_instructions(llvm::Function& function, const Chip& chip) {
  llvm::EliminateUnreachableBlocks(function);
  for (llvm::BasicBlock& block : function) {
    if (!llvm::isa<llvm::BranchInst, llvm::ReturnInst>(block.getTerminator())) refuse(*block.getTerminator());
    if (block.getUniquePredecessor() != nullptr) llvm::FoldSingleEntryPHINodes(&block);
  }
  hoist_spill_base(function.getEntryBlock());
  return FunctionSelector(function, chip).run(structure(function));
}

}  // namespace teracl::r600::machine
