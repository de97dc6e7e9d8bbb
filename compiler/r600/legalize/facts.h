#pragma once

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/ValueMap.h>

namespace llvm {
class CallInst;
class Function;
}  // namespace llvm

namespace teracl::r600::legalize {

// What is known of the integers of legal IR, from the ranges of the ids and the lengths of loops. Unlike LLVM's known
// bits, it follows chains of any length. A value that replaces another inherits its facts.
class Facts {
 public:
  explicit Facts(llvm::Function& function);

  [[nodiscard]] llvm::ConstantRange range(const llvm::Value* value) const { return of(value).range; }
  [[nodiscard]] unsigned trailing_zeros(const llvm::Value* value) const { return of(value).zeros; }

 private:
  struct Fact {
    llvm::ConstantRange range;
    unsigned zeros = 0;
  };

  [[nodiscard]] Fact of(const llvm::Value* value) const;
  [[nodiscard]] Fact derive(const llvm::Instruction& instruction) const;
  [[nodiscard]] Fact derive_call(const llvm::CallInst& call) const;
  [[nodiscard]] Fact either(llvm::User::const_op_range choices) const;

  llvm::ValueMap<const llvm::Value*, Fact> facts_;
};

// Writes each loop's known length into the weights of its exit, for the guess at its cost.
void note_loop_lengths(llvm::Function& function);

}  // namespace teracl::r600::legalize
