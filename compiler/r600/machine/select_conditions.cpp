// Comparisons, and the selects and branches that use them.

#include <llvm/IR/PatternMatch.h>

#include <optional>

#include "compiler/r600/machine/selector.h"

namespace teracl::r600::machine {
namespace {

namespace match = llvm::PatternMatch;
using Predicate = llvm::CmpInst::Predicate;

constexpr Operand kFalse = Operand::immediate(0);
constexpr Operand kTrue = Operand::immediate(~0U);
constexpr Operand kFloatOne = Operand::immediate(0x3F800000);

// The hardware's forms of one relation. NOP stands for one that it lacks.
struct Relation {
  Predicate predicate;
  AluOp to_mask;       // -1 or 0
  AluOp to_predicate;  // the execute mask
  AluOp to_choice;     // between two words, by comparing a third with zero
  AluOp to_float = AluOp::Nop;
  AluOp on_doubles = AluOp::Nop;
};

constexpr auto kRelations = std::to_array<Relation>({
    {Predicate::ICMP_EQ, AluOp::SeteInt, AluOp::PredSeteInt, AluOp::CndeInt},
    {Predicate::ICMP_NE, AluOp::SetneInt, AluOp::PredSetneInt, AluOp::Nop},
    {Predicate::ICMP_SGT, AluOp::SetgtInt, AluOp::PredSetgtInt, AluOp::CndgtInt},
    {Predicate::ICMP_SGE, AluOp::SetgeInt, AluOp::PredSetgeInt, AluOp::CndgeInt},
    {Predicate::ICMP_UGT, AluOp::SetgtUint, AluOp::PredSetgtUint, AluOp::Nop},
    {Predicate::ICMP_UGE, AluOp::SetgeUint, AluOp::PredSetgeUint, AluOp::Nop},
    {Predicate::FCMP_OEQ, AluOp::SeteDx10, AluOp::PredSete, AluOp::Cnde, AluOp::Sete, AluOp::Sete64},
    {Predicate::FCMP_UNE, AluOp::SetneDx10, AluOp::PredSetne, AluOp::Nop, AluOp::Setne, AluOp::Setne64},
    {Predicate::FCMP_OGT, AluOp::SetgtDx10, AluOp::PredSetgt, AluOp::Cndgt, AluOp::Setgt, AluOp::Setgt64},
    {Predicate::FCMP_OGE, AluOp::SetgeDx10, AluOp::PredSetge, AluOp::Cndge, AluOp::Setge, AluOp::Setge64},
});

const Relation* find_relation(Predicate predicate) {
  const auto* row = std::ranges::find(kRelations, predicate, &Relation::predicate);
  return row == kRelations.end() ? nullptr : row;
}

// An i1 without the negations round it.
struct Condition {
  llvm::Value* value;
  bool wanted;

  Condition(llvm::Value* condition, bool wanted_value) : value(condition), wanted(wanted_value) {
    for (llvm::Value* inner = nullptr; match::match(value, match::m_Not(match::m_Value(inner))); value = inner) {
      wanted = !wanted;
    }
  }
};

struct Comparison {
  const Relation* relation;
  const llvm::Value* left;
  const llvm::Value* right;

  [[nodiscard]] bool is_on_doubles() const { return left->getType()->isDoubleTy(); }

  [[nodiscard]] std::vector<Operand> operands(const Selector& selector, AluOp op) const {
    if (left->getType()->isFloatTy()) return {selector.float_word(left, op), selector.float_word(right, op)};
    return {selector.word(left), selector.word(right)};
  }
};

// The comparison that holds exactly when the condition is as wanted, if the hardware has it.
std::optional<Comparison> as_comparison(Condition condition) {
  const auto* compare = llvm::dyn_cast<llvm::CmpInst>(condition.value);
  if (compare == nullptr || compare->getOperand(0)->getType()->isIntegerTy(1)) return std::nullopt;
  const Predicate predicate = condition.wanted ? compare->getPredicate() : compare->getInversePredicate();
  if (const Relation* relation = find_relation(predicate)) {
    return Comparison{relation, compare->getOperand(0), compare->getOperand(1)};
  }
  if (const Relation* relation = find_relation(llvm::CmpInst::getSwappedPredicate(predicate))) {
    return Comparison{relation, compare->getOperand(1), compare->getOperand(0)};
  }
  return std::nullopt;
}

// A conditional move that tests `tested` itself, and takes its first choice if the condition is as wanted.
struct ZeroTest {
  AluOp op;
  Operand tested;
};

std::optional<ZeroTest> as_zero_test(const Selector& selector, Condition condition) {
  const std::optional<Comparison> comparison = as_comparison(condition);
  if (!comparison || comparison->is_on_doubles()) return std::nullopt;
  const AluOp op = comparison->relation->to_choice;
  if (op == AluOp::Nop) return std::nullopt;
  if (match::match(comparison->right, match::m_Zero())) {
    return ZeroTest{op, comparison->operands(selector, op)[0]};
  }
  if (op == AluOp::CndgtInt && match::match(comparison->right, match::m_AllOnes())) {
    return ZeroTest{AluOp::CndgeInt, selector.word(comparison->left)};
  }
  if (match::match(comparison->left, match::m_AnyZeroFP())) {
    Operand negated = selector.float_word(comparison->right, op);
    negated.neg = !negated.neg;
    return ZeroTest{op, negated};
  }
  return std::nullopt;
}

// The float forms of the conditional move may flush what they move, so they carry only results of float arithmetic.
bool survives_float_move(const Selector& selector, const Operand& operand) {
  if (operand.kind == Operand::Kind::Immediate) {
    return operand.value == 0 || llvm::APFloat(llvm::bit_cast<float>(operand.value)).isNormal();
  }
  const Instruction* producer = selector.producer(operand);
  return producer != nullptr && producer->op() != AluOp::Mov && info(producer->op()).has(kFloatResult);
}

// Whether a conditional move can use the condition without its own instruction.
bool folds_into_choice(const Selector& selector, llvm::Value* value) {
  const Condition condition(value, true);
  const auto tests_integer = [&](bool wanted) {
    const std::optional<ZeroTest> test = as_zero_test(selector, {condition.value, wanted});
    return test && !info(test->op).has(kFloat);
  };
  return condition.value != value || tests_integer(true) || tests_integer(false);
}

// A mask of the condition's being as wanted, if that takes no more than the instruction that computes it anyway.
std::optional<Operand> as_mask(Selector& selector, Condition condition) {
  if (condition.wanted) return selector.word(condition.value);
  const std::optional<Comparison> comparison = as_comparison(condition);
  if (!comparison || comparison->is_on_doubles()) return std::nullopt;
  const AluOp op = comparison->relation->to_mask;
  return selector.alu(op, comparison->operands(selector, op));
}

void emit_predicate(Selector& selector, AluOp op, std::vector<Operand> sources) {
  selector.emit(make_alu(op, kNoVariable, std::move(sources)), 0);
}

// Between masks, `a > b` is `a and not b`, and `a >= b` is `a or not b`. So a predicate can combine two conditions.
bool try_combining_predicate(Selector& selector, Condition condition) {
  std::array<Condition, 2> parts{condition, condition};
  bool is_conjunction = false;
  llvm::Value* first = nullptr;
  llvm::Value* second = nullptr;
  llvm::ConstantInt* constant = nullptr;
  const auto a = match::m_Value(first);
  const auto b = match::m_Value(second);
  if (match::match(condition.value, match::m_LogicalAnd(a, b))) {
    parts = {Condition(first, condition.wanted), Condition(second, condition.wanted)};
    is_conjunction = condition.wanted;
  } else if (match::match(condition.value, match::m_LogicalOr(a, b))) {
    parts = {Condition(first, condition.wanted), Condition(second, condition.wanted)};
    is_conjunction = !condition.wanted;
  } else if (match::match(condition.value, match::m_Select(a, b, match::m_ConstantInt(constant))) ||
             match::match(condition.value, match::m_Select(a, match::m_ConstantInt(constant), b))) {
    // What is left is `not a or b`, and `not a and b`.
    parts = {Condition(first, !condition.wanted), Condition(second, condition.wanted)};
    is_conjunction = constant->isZero() == condition.wanted;
  } else {
    return false;
  }
  for (const unsigned kept : {0U, 1U}) {
    const Condition& negated = parts[1 - kept];
    const std::optional<Operand> left = as_mask(selector, parts[kept]);
    const std::optional<Operand> right = as_mask(selector, {negated.value, !negated.wanted});
    if (!left || !right) continue;
    emit_predicate(selector, is_conjunction ? AluOp::PredSetgtUint : AluOp::PredSetgeUint, {*left, *right});
    return true;
  }
  return false;
}

}  // namespace

Words select_comparison(Selector& selector, llvm::CmpInst& compare) {
  const std::optional<Comparison> comparison = as_comparison({&compare, true});
  if (!comparison) refuse(compare);
  if (comparison->is_on_doubles()) {
    const AluOp op = comparison->relation->on_doubles;
    return selector.double_alu(
        op, {selector.float_words(comparison->left, op), selector.float_words(comparison->right, op)}, 1);
  }
  const AluOp op = comparison->relation->to_mask;
  return {selector.alu(op, comparison->operands(selector, op))};
}

Operand select_choice(Selector& selector, llvm::Value* value, Operand if_true, Operand if_false) {
  if (if_true == if_false) return if_true;
  const Condition stripped(value, true);
  if (!stripped.wanted) std::swap(if_true, if_false);
  if (if_true == kTrue && if_false == kFalse) return selector.word(stripped.value);

  for (const bool wanted : {true, false}) {
    const Operand first = wanted ? if_true : if_false;
    const Operand second = wanted ? if_false : if_true;
    const Condition condition(stripped.value, wanted);
    if (first == kTrue && second == kFalse) {
      if (const std::optional<Operand> mask = as_mask(selector, condition)) return *mask;
    }
    const std::optional<Comparison> comparison = as_comparison(condition);
    if (first == kFloatOne && second == kFalse && comparison && comparison->left->getType()->isFloatTy()) {
      const AluOp op = comparison->relation->to_float;
      return selector.alu(op, comparison->operands(selector, op));
    }
    const std::optional<ZeroTest> test = as_zero_test(selector, condition);
    if (test && (!info(test->op).has(kFloat) ||
                 (survives_float_move(selector, first) && survives_float_move(selector, second)))) {
      return selector.alu(test->op, {test->tested, first, second});
    }
  }
  const Operand mask = selector.word(stripped.value);
  if (if_false == kFalse) return selector.alu(AluOp::AndInt, {mask, if_true});
  if (if_true == kTrue) return selector.alu(AluOp::OrInt, {mask, if_false});
  return selector.alu(AluOp::CndeInt, {mask, if_false, if_true});
}

Operand select_logic(Selector& selector, const llvm::BinaryOperator& logic) {
  const unsigned tested = folds_into_choice(selector, logic.getOperand(0)) ? 0 : 1;
  const Operand other = selector.word(logic.getOperand(1 - tested));
  return logic.getOpcode() == llvm::Instruction::And ? select_choice(selector, logic.getOperand(tested), other, kFalse)
                                                     : select_choice(selector, logic.getOperand(tested), kTrue, other);
}

void select_predicate(Selector& selector, const llvm::BasicBlock& block, llvm::Value* value, bool wanted) {
  const Condition condition(value, wanted);
  // What an earlier block has computed is cheaper to keep than its operands are.
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(condition.value);
  if (instruction != nullptr && instruction->getParent() == &block) {
    const std::optional<Comparison> comparison = as_comparison(condition);
    if (comparison && !comparison->is_on_doubles()) {
      const AluOp op = comparison->relation->to_predicate;
      return emit_predicate(selector, op, comparison->operands(selector, op));
    }
    if (try_combining_predicate(selector, condition)) return;
  }
  emit_predicate(selector, condition.wanted ? AluOp::PredSetneInt : AluOp::PredSeteInt,
                 {selector.word(condition.value), kFalse});
}

}  // namespace teracl::r600::machine
