#pragma once

#include <llvm/IR/IRBuilder.h>

namespace teracl::compiler::check {

// Gives each value a shadow: integers of the same shape, whose set bits mark the undefined ones. Moves and masks carry
// single bits; any other operation spoils the whole of each component that an undefined bit reaches.
class Definedness {
 public:
  explicit Definedness(const llvm::DataLayout& layout) : layout_(layout) {}

  [[nodiscard]] llvm::Type* shadow_type(llvm::Type* type) const;
  // All zeros for what has not been given one.
  [[nodiscard]] llvm::Value* shadow_of(llvm::Value* value) const;
  void set(const llvm::Value& value, llvm::Value* shadow) { shadows_[&value] = shadow; }

  // For an instruction that touches no memory. Its operands must have been visited, unless it is a phi.
  void visit(llvm::Instruction& instruction);
  // Once all have been.
  void complete_phis();

 private:
  [[nodiscard]] llvm::Value* propagate(llvm::IRBuilderBase& builder, llvm::Instruction& instruction) const;
  [[nodiscard]] llvm::Value* through_mask(llvm::IRBuilderBase& builder, llvm::Instruction& mask) const;
  [[nodiscard]] llvm::Value* spoiled_by(llvm::IRBuilderBase& builder, llvm::Value* operand, llvm::Type* type) const;

  const llvm::DataLayout& layout_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> shadows_;
  std::vector<llvm::PHINode*> phis_;
};

}  // namespace teracl::compiler::check
