#pragma once

// What the parts of instruction selection share.

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>

#include <array>
#include <vector>

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/legalize/legal_ir.h"
#include "compiler/r600/machine/ir.h"

namespace teracl::r600::machine {

// What holds an LLVM value: a vector's elements, or a double's low and high word, or just the first. An i1 is 0 or -1.
using Words = std::array<Operand, kChannels>;

class Selector {
 public:
  explicit Selector(const Chip& chip);

  [[nodiscard]] const Chip& chip() const { return chip_; }
  [[nodiscard]] Shader& shader() { return shader_; }

  // Of a constant or of a value that has been defined. They carry no modifier.
  [[nodiscard]] Words words(const llvm::Value* value) const;
  [[nodiscard]] Operand word(const llvm::Value* value) const { return words(value)[0]; }
  // For a float's or a double's use in `op`: with the negations and absolute values folded that `op` can apply.
  [[nodiscard]] Words float_words(const llvm::Value* value, AluOp op) const;
  [[nodiscard]] Operand float_word(const llvm::Value* value, AluOp op) const { return float_words(value, op)[0]; }
  void define(const llvm::Value& value, const Words& words) { values_[&value] = words; }

  // Appends to the last block, with new variables for the first `results`.
  Words emit(Instruction instruction, unsigned results);
  Operand alu(AluOp op, std::vector<Operand> sources);
  // `sources` holds the low and the high word of each operand.
  Words double_alu(AluOp op, llvm::ArrayRef<Words> sources, unsigned results);
  // The ALU operation of the last block that defines `operand`, if there is one.
  [[nodiscard]] const Instruction* producer(const Operand& operand) const;
  void end_block(Exit exit);

  // What the hardware leaves in a register.
  Operand input(unsigned gpr, unsigned channel);
  // This work-item's element of the return buffer.
  [[nodiscard]] Operand return_slot() const { return return_slot_; }

 private:
  void compute_return_slot();

  const Chip& chip_;
  Shader shader_;
  llvm::DenseMap<const llvm::Value*, Words> values_;
  llvm::DenseMap<Variable, unsigned> producers_;  // within the last block
  llvm::DenseMap<unsigned, Variable> inputs_;
  Operand return_slot_;
};

[[nodiscard]] unsigned word_count(const llvm::Type& type);
[[noreturn]] void refuse(const llvm::Value& value);

// Each returns the words of the result.
Words select_arithmetic(Selector& selector, const llvm::Instruction& instruction);
Words select_legal_op(Selector& selector, const llvm::CallInst& call, LegalOp op);
Words select_graphics(Selector& selector, const llvm::CallInst& call);
Words select_comparison(Selector& selector, llvm::CmpInst& comparison);

// `condition ? if_true : if_false`, for one word.
Operand select_choice(Selector& selector, llvm::Value* condition, Operand if_true, Operand if_false);
// `and` or `or` on i1.
Operand select_logic(Selector& selector, const llvm::BinaryOperator& logic);
// Leaves active the work-items for which `condition`, which `block` branches on, is `wanted`.
void select_predicate(Selector& selector, const llvm::BasicBlock& block, llvm::Value* condition, bool wanted);

}  // namespace teracl::r600::machine
