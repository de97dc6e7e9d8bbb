#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/legalize/legal_ir.h"

// Writes legal IR as expressions, folding as it goes.
namespace teracl::r600::legalize {

class Emitter;

// An i1, an i32, a float or a double.
class Val {
 public:
  Val() = default;
  Val(Emitter& emitter, llvm::Value* value) : emitter_(&emitter), value_(value) {}

  [[nodiscard]] Emitter& emitter() const { return *emitter_; }
  [[nodiscard]] llvm::Value* get() const { return value_; }
  [[nodiscard]] llvm::Type* type() const { return value_->getType(); }
  [[nodiscard]] bool is_double() const { return type()->isDoubleTy(); }
  [[nodiscard]] std::optional<std::uint32_t> constant() const;
  [[nodiscard]] bool is_zero() const { return constant() == 0U; }
  // A constant of the same type.
  [[nodiscard]] Val like(double number) const;

 private:
  Emitter* emitter_ = nullptr;
  llvm::Value* value_ = nullptr;
};

// The legal values that together stand for one of the program's. A wide integer has its low word first.
using Vals = llvm::SmallVector<Val, 2>;

// A value, or a number that takes the type of the operand beside it.
class Operand {
 public:
  Operand(Val value) : value_(value) {}
  Operand(double number) : number_(number) {}
  [[nodiscard]] Val beside(Val other) const { return value_ ? *value_ : other.like(number_); }
  [[nodiscard]] const std::optional<Val>& value() const { return value_; }

 private:
  std::optional<Val> value_;
  double number_ = 0;
};

class Emitter {
 public:
  Emitter(llvm::Function& function, const Chip& chip);

  [[nodiscard]] const Chip& chip() const { return chip_; }
  [[nodiscard]] const llvm::DataLayout& layout() const { return layout_; }
  [[nodiscard]] llvm::IRBuilderBase& builder() const { return *builder_; }
  [[nodiscard]] Val wrap(llvm::Value* value) { return {*this, value}; }
  [[nodiscard]] Val word(std::uint32_t bits);
  [[nodiscard]] Val truth(bool value);

  // Numbers among the operands are i32.
  Val op(LegalOp op, std::initializer_list<Operand> operands = {});
  // The same, for a result that is known to be at most `limit`.
  Val bounded(std::uint32_t limit, LegalOp op, std::initializer_list<Operand> operands);

  // Emits both alternatives in blocks of their own, and continues in a new block where their results meet. The
  // insertion point must be the end of a block that has no terminator yet.
  Vals branch(Val condition, llvm::function_ref<Vals()> if_true, llvm::function_ref<Vals()> if_false);

 private:
  const Chip& chip_;
  const llvm::DataLayout& layout_;
  std::shared_ptr<llvm::IRBuilderBase> builder_;  // Its deleter knows the builder's real type.
};

// How many low bits of an i32 may be set, and how many it needs as a signed number.
[[nodiscard]] unsigned unsigned_width(Val value);
[[nodiscard]] unsigned signed_width(Val value);

// On integers and floating point alike. Integers compare as unsigned; of floats, only not_equal holds for NaN.
Val operator+(Val a, Operand b);
Val operator-(Val a, Operand b);
Val operator*(Val a, Operand b);
Val operator-(Val a);
Val equal(Val a, Operand b);
Val not_equal(Val a, Operand b);
Val less(Val a, Operand b);
Val greater(Val a, Operand b);
Val at_least(Val a, Operand b);
// If both alternatives are numbers, they are i32.
Val select(Val condition, Operand if_true, Operand if_false);

// On integers. A shift count must be below 32.
Val operator&(Val a, Operand b);
Val operator|(Val a, Operand b);
Val operator^(Val a, Operand b);
Val operator~(Val a);
Val operator<<(Val a, Operand count);
Val operator>>(Val a, Operand count);
Val shift_signed(Val a, Operand count);
// The low word of high:low, shifted right by the low five bits of `count`.
Val funnel_right(Val high, Val low, Operand count);
Val min_unsigned(Val a, Operand b);
Val compare(llvm::CmpInst::Predicate predicate, Val a, Operand b);
Val intrinsic(llvm::Intrinsic::ID id, std::initializer_list<Val> operands);
Val cast(llvm::Instruction::CastOps opcode, Val value, llvm::Type* type);

// An i1 as 0 or 1, and a float as its bits; and back.
Val as_word(Val value);
Val as_float(Val bits);
Val as_double(Val low, Val high);
Val low_word(Val number);
Val high_word(Val number);

// An i32 as a sum of what varies and a constant, through additions and constant factors.
struct Sum {
  Val variable;
  std::uint32_t constant = 0;
};
[[nodiscard]] Sum split_constant(Val value);

}  // namespace teracl::r600::legalize
