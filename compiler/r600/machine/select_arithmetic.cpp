// LLVM's own instructions and intrinsics, but for comparisons and control flow.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <optional>

#include "compiler/r600/machine/selector.h"

namespace teracl::r600::machine {
namespace {

namespace match = llvm::PatternMatch;
using Opcode = llvm::Instruction;

constexpr std::uint32_t kShiftCountMask = 31;

Operand integer_op(Selector& selector, AluOp op, const llvm::User& user) {
  std::vector<Operand> sources;
  sources.reserve(info(op).sources);
  for (unsigned index = 0; index < info(op).sources; ++index) sources.push_back(selector.word(user.getOperand(index)));
  return selector.alu(op, std::move(sources));
}

Operand shift_count(const Selector& selector, const llvm::Value* count) {
  llvm::Value* unmasked = nullptr;
  const bool is_masked =
      match::match(count, match::m_And(match::m_Value(unmasked), match::m_SpecificInt(kShiftCountMask)));
  return selector.word(is_masked ? unmasked : count);
}

Operand shift(Selector& selector, AluOp op, const llvm::User& user) {
  return selector.alu(op, {selector.word(user.getOperand(0)), shift_count(selector, user.getOperand(1))});
}

// A true condition is -1, so adding its extension by zeros is subtracting it.
Operand add_or_subtract(Selector& selector, const llvm::Instruction& instruction) {
  const bool adds = instruction.getOpcode() == Opcode::Add;
  for (unsigned index = adds ? 0 : 1; index < 2; ++index) {
    llvm::Value* condition = nullptr;
    if (!match::match(instruction.getOperand(index), match::m_ZExt(match::m_Value(condition)))) continue;
    return selector.alu(adds ? AluOp::SubInt : AluOp::AddInt,
                        {selector.word(instruction.getOperand(1 - index)), selector.word(condition)});
  }
  return integer_op(selector, adds ? AluOp::AddInt : AluOp::SubInt, instruction);
}

Operand bitwise(Selector& selector, const llvm::BinaryOperator& instruction) {
  if (instruction.getType()->isIntegerTy(1)) return select_logic(selector, instruction);
  const bool is_and = instruction.getOpcode() == Opcode::And;
  // With one operand inverted, both are a bit select.
  for (unsigned index = 0; index < 2; ++index) {
    llvm::Value* mask = nullptr;
    if (!match::match(instruction.getOperand(index), match::m_OneUse(match::m_Not(match::m_Value(mask))))) continue;
    const Operand other = selector.word(instruction.getOperand(1 - index));
    return selector.alu(AluOp::BfiInt, {selector.word(mask), is_and ? Operand::immediate(0) : other,
                                        is_and ? other : Operand::immediate(~0U)});
  }
  return integer_op(selector, is_and ? AluOp::AndInt : AluOp::OrInt, instruction);
}

Words float_op(Selector& selector, AluOp on_floats, AluOp on_doubles, const llvm::Instruction& instruction) {
  const bool is_double = instruction.getType()->isDoubleTy();
  const AluOp op = is_double ? on_doubles : on_floats;
  if (op == AluOp::Nop) refuse(instruction);
  llvm::SmallVector<Words, 3> sources;
  for (unsigned index = 0; index < info(op).sources; ++index) {
    sources.push_back(selector.float_words(instruction.getOperand(index), op));
  }
  if (instruction.getOpcode() == Opcode::FSub) sources[1][is_double ? 1 : 0].neg ^= true;
  if (is_double) return selector.double_alu(op, sources, 2);
  std::vector<Operand> words;
  for (const Words& source : sources) words.push_back(source[0]);
  return {selector.alu(op, std::move(words))};
}

// Computes a float again, with a modifier on the instruction that produces it. The scaling comes before the clamp.
std::optional<Operand> with_output_modifier(Selector& selector, const llvm::Value* value, OutputModifier scale,
                                            bool clamp) {
  const Instruction* producer = selector.producer(selector.word(value));
  if (producer == nullptr || !value->hasOneUse() || !info(producer->op()).has(kFloatResult)) return std::nullopt;
  Instruction modified = *producer;
  Alu& alu = std::get<Alu>(modified.action);
  // Mesa scales no IEEE operation; and a MOV here is a phi, whose source may have changed since.
  if (alu.op == AluOp::Mov || (scale != OutputModifier::None && alu.op != AluOp::Add)) return std::nullopt;
  if (alu.clamp || (scale != OutputModifier::None && alu.output_modifier != OutputModifier::None)) return std::nullopt;
  if (scale != OutputModifier::None) alu.output_modifier = scale;
  alu.clamp = clamp;
  return selector.emit(std::move(modified), 1)[0];
}

Words float_multiply(Selector& selector, const llvm::Instruction& instruction) {
  // The output modifier is not known to keep the sign of a zero.
  if (instruction.getType()->isFloatTy() && instruction.hasNoSignedZeros()) {
    for (const auto& [factor, scale] : {std::pair(2.0, OutputModifier::Times2), std::pair(4.0, OutputModifier::Times4),
                                        std::pair(0.5, OutputModifier::Half)}) {
      if (!match::match(instruction.getOperand(1), match::m_SpecificFP(factor))) continue;
      if (const auto scaled = with_output_modifier(selector, instruction.getOperand(0), scale, false)) return {*scaled};
    }
  }
  return float_op(selector, AluOp::MulIeee, AluOp::Mul64, instruction);
}

// min(max(x, 0), 1) is the clamp, which also turns a NaN into 0.
Words minimum(Selector& selector, const llvm::Instruction& instruction) {
  llvm::Value* value = nullptr;
  const auto at_least_zero = match::m_OneUse(match::m_FMaxNum(match::m_Value(value), match::m_PosZeroFP()));
  if (!instruction.getType()->isFloatTy() ||
      !match::match(&instruction, match::m_FMinNum(at_least_zero, match::m_FPOne()))) {
    return float_op(selector, AluOp::MinDx10, AluOp::Nop, instruction);
  }
  if (const auto clamped = with_output_modifier(selector, value, OutputModifier::None, true)) return {*clamped};
  return selector.emit({.action = Alu{.clamp = true}, .sources = {selector.float_word(value, AluOp::Mov)}}, 1);
}

// For users that cannot apply a modifier. Integer operations keep every other bit.
Words change_sign(Selector& selector, const llvm::Instruction& instruction, AluOp op, std::uint32_t mask) {
  Words words = selector.words(instruction.getOperand(0));
  Operand& signed_word = words[instruction.getType()->isDoubleTy() ? 1 : 0];
  signed_word = selector.alu(op, {signed_word, Operand::immediate(mask)});
  return words;
}

// The conversions round as the mode says, not toward zero.
Operand float_to_integer(Selector& selector, AluOp op, const llvm::Value* value) {
  const Instruction* producer = selector.producer(selector.word(value));
  const bool is_whole = producer != nullptr && !std::get<Alu>(producer->action).clamp &&
                        llvm::is_contained({AluOp::Trunc, AluOp::Floor, AluOp::Ceil, AluOp::Rndne}, producer->op());
  return selector.alu(
      op, {is_whole ? selector.word(value) : selector.alu(AluOp::Trunc, {selector.float_word(value, AluOp::Trunc)})});
}

Words select_cast(Selector& selector, const llvm::CastInst& cast) {
  const llvm::Value* value = cast.getOperand(0);
  const llvm::Type& from = *cast.getSrcTy();
  const llvm::Type& to = *cast.getDestTy();
  const bool from_int = from.isIntegerTy(32);
  switch (cast.getOpcode()) {
    case Opcode::BitCast:
    case Opcode::SExt: return selector.words(value);
    case Opcode::ZExt:
      return {select_choice(selector, cast.getOperand(0), Operand::immediate(1), Operand::immediate(0))};
    case Opcode::SIToFP:
      if (from_int && to.isFloatTy()) return {integer_op(selector, AluOp::IntToFlt, cast)};
      break;
    case Opcode::UIToFP:
      if (from_int && to.isFloatTy()) return {integer_op(selector, AluOp::UintToFlt, cast)};
      break;
    case Opcode::FPToSI:
      if (from.isFloatTy() && to.isIntegerTy(32)) return {float_to_integer(selector, AluOp::FltToInt, value)};
      break;
    case Opcode::FPToUI:
      if (from.isFloatTy() && to.isIntegerTy(32)) return {float_to_integer(selector, AluOp::FltToUint, value)};
      break;
    case Opcode::FPExt:
      return selector.double_alu(AluOp::Flt32ToFlt64, {Words{Operand::immediate(0), selector.word(value)}}, 2);
    case Opcode::FPTrunc:
      return selector.double_alu(AluOp::Flt64ToFlt32, {selector.float_words(value, AluOp::Flt64ToFlt32)}, 1);
    default: break;
  }
  refuse(cast);
}

Words select_intrinsic(Selector& selector, const llvm::IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::smin: return {integer_op(selector, AluOp::MinInt, call)};
    case llvm::Intrinsic::smax: return {integer_op(selector, AluOp::MaxInt, call)};
    case llvm::Intrinsic::umin: return {integer_op(selector, AluOp::MinUint, call)};
    case llvm::Intrinsic::umax: return {integer_op(selector, AluOp::MaxUint, call)};
    case llvm::Intrinsic::ctpop: return {integer_op(selector, AluOp::BcntInt, call)};
    case llvm::Intrinsic::bitreverse: return {integer_op(selector, AluOp::BfrevInt, call)};
    case llvm::Intrinsic::fshr:
      return {selector.alu(AluOp::BitAlignInt, {selector.word(call.getOperand(0)), selector.word(call.getOperand(1)),
                                                shift_count(selector, call.getOperand(2))})};
    case llvm::Intrinsic::fabs: return change_sign(selector, call, AluOp::AndInt, ~kSignBit);
    case llvm::Intrinsic::fmuladd: return float_op(selector, AluOp::MuladdIeee, AluOp::Fma64, call);
    case llvm::Intrinsic::fma: return float_op(selector, AluOp::Fma, AluOp::Fma64, call);
    case llvm::Intrinsic::minnum: return minimum(selector, call);
    case llvm::Intrinsic::maxnum: return float_op(selector, AluOp::MaxDx10, AluOp::Nop, call);
    case llvm::Intrinsic::floor: return float_op(selector, AluOp::Floor, AluOp::Nop, call);
    case llvm::Intrinsic::ceil: return float_op(selector, AluOp::Ceil, AluOp::Nop, call);
    case llvm::Intrinsic::trunc: return float_op(selector, AluOp::Trunc, AluOp::Nop, call);
    case llvm::Intrinsic::roundeven: return float_op(selector, AluOp::Rndne, AluOp::Nop, call);
    default: refuse(call);
  }
}

unsigned element_index(const llvm::Instruction& instruction, unsigned operand) {
  const auto* index = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(operand));
  if (index == nullptr || index->uge(word_count(*instruction.getOperand(0)->getType()))) refuse(instruction);
  return index->getZExtValue();
}

// Moves of elements, which need no instruction.
Words select_vector_move(const Selector& selector, const llvm::Instruction& instruction) {
  Words words = selector.words(instruction.getOperand(0));
  if (llvm::isa<llvm::ExtractElementInst>(instruction)) return {words[element_index(instruction, 1)]};
  if (!llvm::isa<llvm::InsertElementInst>(instruction)) refuse(instruction);
  words[element_index(instruction, 2)] = selector.word(instruction.getOperand(1));
  return words;
}

Words select_select(Selector& selector, const llvm::Instruction& instruction) {
  Words words = selector.words(instruction.getOperand(1));
  const Words otherwise = selector.words(instruction.getOperand(2));
  if (llvm::isa<llvm::UndefValue>(instruction.getOperand(1))) return otherwise;
  if (llvm::isa<llvm::UndefValue>(instruction.getOperand(2))) return words;
  for (unsigned index = 0; index < word_count(*instruction.getType()); ++index) {
    words[index] = select_choice(selector, instruction.getOperand(0), words[index], otherwise[index]);
  }
  return words;
}

}  // namespace

Words select_arithmetic(Selector& selector, const llvm::Instruction& instruction) {
  const llvm::Type& type = *instruction.getType();
  if (word_count(type) == 0) refuse(instruction);
  if (type.isVectorTy() || llvm::isa<llvm::ExtractElementInst>(instruction)) {
    return select_vector_move(selector, instruction);
  }
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) return select_cast(selector, *cast);
  switch (instruction.getOpcode()) {
    case Opcode::Freeze: return selector.words(instruction.getOperand(0));
    case Opcode::Select: return select_select(selector, instruction);
    case Opcode::And:
    case Opcode::Or: return {bitwise(selector, llvm::cast<llvm::BinaryOperator>(instruction))};
    case Opcode::Xor: return {integer_op(selector, AluOp::XorInt, instruction)};
    default: break;
  }
  if (type.isIntegerTy(1)) refuse(instruction);
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) return select_intrinsic(selector, *call);
  switch (instruction.getOpcode()) {
    case Opcode::Add:
    case Opcode::Sub: return {add_or_subtract(selector, instruction)};
    case Opcode::Mul: return {integer_op(selector, AluOp::MulloInt, instruction)};
    case Opcode::Shl: return {shift(selector, AluOp::LshlInt, instruction)};
    case Opcode::LShr: return {shift(selector, AluOp::LshrInt, instruction)};
    case Opcode::AShr: return {shift(selector, AluOp::AshrInt, instruction)};
    case Opcode::FNeg: return change_sign(selector, instruction, AluOp::XorInt, kSignBit);
    case Opcode::FAdd:
    case Opcode::FSub: return float_op(selector, AluOp::Add, AluOp::Add64, instruction);
    case Opcode::FMul: return float_multiply(selector, instruction);
    default: refuse(instruction);
  }
}

}  // namespace teracl::r600::machine
