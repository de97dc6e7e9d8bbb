#include "compiler/r600/legalize/emitter.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

#include <bit>

namespace teracl::r600::legalize {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

bool is_real(Val value) { return value.type()->isFloatingPointTy(); }

Val binary(Instruction::BinaryOps opcode, Val a, Operand b) {
  return a.emitter().wrap(a.emitter().builder().CreateBinOp(opcode, a.get(), b.beside(a).get()));
}

// The operands of `value`, if it is the result of `opcode`.
std::optional<std::pair<Val, Val>> operands_of(Instruction::BinaryOps opcode, Val value) {
  auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value.get());
  if (operation == nullptr || operation->getOpcode() != opcode) return std::nullopt;
  return std::pair{value.emitter().wrap(operation->getOperand(0)), value.emitter().wrap(operation->getOperand(1))};
}

Val half_of(Val number, unsigned index) {
  Emitter& emitter = number.emitter();
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantFP>(number.get())) {
    return emitter.word(constant->getValueAPF().bitcastToAPInt().extractBitsAsZExtValue(32, 32 * index));
  }
  if (legal_op_of(*number.get()) == LegalOp::MakeDouble) {
    return emitter.wrap(llvm::cast<llvm::CallInst>(number.get())->getArgOperand(index));
  }
  return emitter.op(index == 0 ? LegalOp::DoubleLow : LegalOp::DoubleHigh, {number});
}

Sum split_constant(Val value, unsigned depth) {
  if (const auto constant = value.constant()) return {value.like(0), *constant};
  auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value.get());
  if (operation == nullptr || depth == 0) return {value};
  const Val left = value.emitter().wrap(operation->getOperand(0));
  const Val right = value.emitter().wrap(operation->getOperand(1));
  const Instruction::BinaryOps opcode = operation->getOpcode();
  if (opcode == Instruction::Add || opcode == Instruction::Sub) {
    const Sum a = split_constant(left, depth - 1);
    const Sum b = split_constant(right, depth - 1);
    if (a.constant == 0 && b.constant == 0) return {value};
    if (opcode == Instruction::Add) return {a.variable + b.variable, a.constant + b.constant};
    return {a.variable - b.variable, a.constant - b.constant};
  }
  if ((opcode == Instruction::Shl || opcode == Instruction::Mul) && right.constant()) {
    const std::uint32_t factor = opcode == Instruction::Shl ? 1U << *right.constant() : *right.constant();
    const Sum a = split_constant(left, depth - 1);
    if (a.constant != 0) return {a.variable * factor, a.constant * factor};
  }
  return {value};
}

}  // namespace

std::optional<std::uint32_t> Val::constant() const {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value_);
  if (constant == nullptr) return std::nullopt;
  return constant->getZExtValue();
}

Val Val::like(double number) const {
  if (type()->isFloatingPointTy()) return {*emitter_, llvm::ConstantFP::get(type(), number)};
  if (type()->isIntegerTy(1)) return emitter_->truth(number != 0);
  return emitter_->word(static_cast<std::int64_t>(number));
}

Emitter::Emitter(llvm::Function& function, const Chip& chip)
    : chip_(chip),
      layout_(function.getDataLayout()),
      builder_(std::make_shared<llvm::IRBuilder<llvm::InstSimplifyFolder>>(function.getContext(),
                                                                           llvm::InstSimplifyFolder(layout_))) {}

Val Emitter::word(std::uint32_t bits) { return wrap(builder_->getInt32(bits)); }
Val Emitter::truth(bool value) { return wrap(builder_->getInt1(value)); }

Val Emitter::op(LegalOp op, std::initializer_list<Operand> operands) {
  llvm::SmallVector<llvm::Value*, 4> values;
  for (const Operand& operand : operands) values.push_back(operand.beside(word(0)).get());
  return wrap(call_legal_op(*builder_, op, values));
}

Val Emitter::bounded(std::uint32_t limit, LegalOp op, std::initializer_list<Operand> operands) {
  if (limit == 0) return word(0);
  const Val result = this->op(op, operands);
  llvm::cast<llvm::CallInst>(result.get())->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, limit + 1)});
  return result;
}

Vals Emitter::branch(Val condition, llvm::function_ref<Vals()> if_true, llvm::function_ref<Vals()> if_false) {
  if (const auto known = condition.constant()) return *known != 0 ? if_true() : if_false();
  llvm::BasicBlock* head = builder_->GetInsertBlock();
  llvm::BasicBlock* next = head->getNextNode();
  const auto new_block = [&] { return llvm::BasicBlock::Create(head->getContext(), "", head->getParent(), next); };
  llvm::BasicBlock* true_block = new_block();
  llvm::BasicBlock* false_block = new_block();
  llvm::BasicBlock* join = new_block();
  builder_->CreateCondBr(condition.get(), true_block, false_block);

  builder_->SetInsertPoint(true_block);
  const Vals true_values = if_true();
  llvm::BasicBlock* true_end = builder_->CreateBr(join)->getParent();
  builder_->SetInsertPoint(false_block);
  const Vals false_values = if_false();
  llvm::BasicBlock* false_end = builder_->CreateBr(join)->getParent();

  builder_->SetInsertPoint(join);
  Vals merged;
  for (const auto [a, b] : llvm::zip_equal(true_values, false_values)) {
    llvm::PHINode* phi = builder_->CreatePHI(a.type(), 2);
    phi->addIncoming(a.get(), true_end);
    phi->addIncoming(b.get(), false_end);
    merged.push_back(wrap(phi));
  }
  return merged;
}

unsigned unsigned_width(Val value) {
  return llvm::computeKnownBits(value.get(), value.emitter().layout()).countMaxActiveBits();
}

unsigned signed_width(Val value) { return llvm::ComputeMaxSignificantBits(value.get(), value.emitter().layout()); }

Val operator+(Val a, Operand b) {
  if (is_real(a)) return binary(Instruction::FAdd, a, b);
  const Val right = b.beside(a);
  if (a.constant() && !right.constant()) return right + a;
  if (const auto inner = operands_of(Instruction::Add, a); inner && inner->second.constant() && right.constant()) {
    return inner->first + (inner->second + right);
  }
  return binary(Instruction::Add, a, right);
}

Val operator-(Val a, Operand b) {
  if (is_real(a)) return binary(Instruction::FSub, a, b);
  if (const auto constant = b.beside(a).constant()) return a + (0U - *constant);
  return binary(Instruction::Sub, a, b);
}

Val operator*(Val a, Operand b) {
  if (is_real(a)) return binary(Instruction::FMul, a, b);
  const Val right = b.beside(a);
  if (a.constant() && !right.constant()) return right * a;
  if (const auto factor = right.constant(); factor && std::has_single_bit(*factor)) {
    return a << std::countr_zero(*factor);
  }
  return binary(Instruction::Mul, a, right);
}

Val operator-(Val a) {
  return is_real(a) ? a.emitter().wrap(a.emitter().builder().CreateFNeg(a.get())) : a.like(0) - a;
}

Val compare(CmpInst::Predicate predicate, Val a, Operand b) {
  return a.emitter().wrap(a.emitter().builder().CreateCmp(predicate, a.get(), b.beside(a).get()));
}

Val equal(Val a, Operand b) { return compare(is_real(a) ? CmpInst::FCMP_OEQ : CmpInst::ICMP_EQ, a, b); }
Val not_equal(Val a, Operand b) { return compare(is_real(a) ? CmpInst::FCMP_UNE : CmpInst::ICMP_NE, a, b); }
Val less(Val a, Operand b) { return compare(is_real(a) ? CmpInst::FCMP_OLT : CmpInst::ICMP_ULT, a, b); }
Val greater(Val a, Operand b) { return compare(is_real(a) ? CmpInst::FCMP_OGT : CmpInst::ICMP_UGT, a, b); }
Val at_least(Val a, Operand b) { return compare(is_real(a) ? CmpInst::FCMP_OGE : CmpInst::ICMP_UGE, a, b); }

Val select(Val condition, Operand if_true, Operand if_false) {
  Emitter& emitter = condition.emitter();
  const Val model = if_true.value().value_or(if_false.value().value_or(emitter.word(0)));
  return emitter.wrap(
      emitter.builder().CreateSelect(condition.get(), if_true.beside(model).get(), if_false.beside(model).get()));
}

Val operator&(Val a, Operand b) {
  if (const auto mask = b.beside(a).constant(); mask && a.type()->isIntegerTy(32)) {
    const std::uint32_t possible = llvm::computeKnownBits(a.get(), a.emitter().layout()).getMaxValue().getZExtValue();
    if ((possible & ~*mask) == 0) return a;
    if ((possible & *mask) == 0) return a.like(0);
  }
  return binary(Instruction::And, a, b);
}

Val operator|(Val a, Operand b) { return binary(Instruction::Or, a, b); }
Val operator^(Val a, Operand b) { return binary(Instruction::Xor, a, b); }
Val operator~(Val a) { return a ^ -1; }

Val operator<<(Val a, Operand count) {
  const Val outer = count.beside(a);
  if (const auto inner = operands_of(Instruction::Shl, a); inner && inner->second.constant() && outer.constant()) {
    const std::uint32_t total = *inner->second.constant() + *outer.constant();
    return total < 32 ? binary(Instruction::Shl, inner->first, total) : a.like(0);
  }
  return binary(Instruction::Shl, a, outer);
}

Val operator>>(Val a, Operand count) {
  if (const auto known = count.beside(a).constant(); known && unsigned_width(a) <= *known) return a.like(0);
  return binary(Instruction::LShr, a, count);
}

Val shift_signed(Val a, Operand count) {
  return unsigned_width(a) < 32 ? a >> count : binary(Instruction::AShr, a, count);
}

Val funnel_right(Val high, Val low, Operand count) {
  const Val amount = count.beside(low);
  const auto known = amount.constant();
  if (known && *known % 32 == 0) return low;
  if (high.is_zero()) return low >> (amount & 31);
  if (known && (low >> (*known % 32)).is_zero()) return high << (32 - (*known % 32));
  if (known && high.constant() && low.constant()) return (high << (32 - (*known % 32))) | (low >> (*known % 32));
  return intrinsic(llvm::Intrinsic::fshr, {high, low, amount});
}

Val min_unsigned(Val a, Operand b) { return intrinsic(llvm::Intrinsic::umin, {a, b.beside(a)}); }

Val intrinsic(llvm::Intrinsic::ID id, std::initializer_list<Val> operands) {
  Emitter& emitter = operands.begin()->emitter();
  llvm::SmallVector<llvm::Value*, 3> values;
  for (const Val operand : operands) values.push_back(operand.get());
  if (values.size() == 2) return emitter.wrap(emitter.builder().CreateBinaryIntrinsic(id, values[0], values[1]));
  return emitter.wrap(emitter.builder().CreateIntrinsic(id, {values[0]->getType()}, values));
}

Val cast(Instruction::CastOps opcode, Val value, llvm::Type* type) {
  Emitter& emitter = value.emitter();
  llvm::Value* result = emitter.builder().CreateCast(opcode, value.get(), type);
  // A conversion out of range folds to poison, which would spread to whatever is packed beside it.
  return emitter.wrap(llvm::isa<llvm::UndefValue>(result) ? llvm::Constant::getNullValue(type) : result);
}

Val as_word(Val value) {
  return cast(is_real(value) ? Instruction::BitCast : Instruction::ZExt, value, value.emitter().builder().getInt32Ty());
}

Val as_float(Val bits) { return cast(Instruction::BitCast, bits, bits.emitter().builder().getFloatTy()); }

Val as_double(Val low, Val high) {
  Emitter& emitter = low.emitter();
  if (low.constant() && high.constant()) {
    const llvm::APInt bits(64, (std::uint64_t{*high.constant()} << 32) | *low.constant());
    return emitter.wrap(llvm::ConstantFP::get(low.get()->getContext(), {llvm::APFloat::IEEEdouble(), bits}));
  }
  return emitter.op(LegalOp::MakeDouble, {low, high});
}

Val low_word(Val number) { return half_of(number, 0); }
Val high_word(Val number) { return half_of(number, 1); }

Sum split_constant(Val value) { return split_constant(value, 6); }

}  // namespace teracl::r600::legalize
