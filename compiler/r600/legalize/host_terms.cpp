// Rearranges sums so that the host computes more of them.

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/passes/lowering_passes.h"
#include "compiler/r600/legalize/facts.h"
#include "compiler/r600/legalize/polish.h"
#include "compiler/r600/legalize/precompute.h"

namespace teracl::r600::legalize {
namespace {

using namespace llvm::PatternMatch;

struct HostSum {
  Val host;
  Val rest;
};

// Constants are not the host's: sums that differ only in one share the rest.
std::optional<HostSum> split_host_term(Val sum) {
  std::array<llvm::Value*, 2> terms{};
  if (!match(sum.get(), m_Add(m_Value(terms[0]), m_Value(terms[1])))) return std::nullopt;
  for (const unsigned side : {0, 1}) {
    const HostSum split{sum.emitter().wrap(terms.at(side)), sum.emitter().wrap(terms.at(1 - side))};
    if (!split.host.constant() && is_for_the_host(split.host) && !is_for_the_host(split.rest)) return split;
  }
  return std::nullopt;
}

// (x + a) + b as x + (a + b).
std::optional<Val> pool_host_terms(Val sum) {
  const std::optional<HostSum> outer = split_host_term(sum);
  const std::optional<HostSum> inner =
      outer && outer->rest.get()->hasOneUse() ? split_host_term(outer->rest) : std::nullopt;
  if (!inner) return std::nullopt;
  return inner->rest + (inner->host + outer->host);
}

// A store's index, (base + 4i) / 4, as base / 4 + i. The sum lies in the first heap, so where its other terms are small
// the base is right as a signed number.
std::optional<Val> count_in_dwords(Val clamp, const Facts& facts) {
  constexpr unsigned kSmallBits = abi::kTagShift - 1;
  llvm::Value* address = nullptr;
  llvm::Value* limit = nullptr;
  if (!match(clamp.get(), m_UMin(m_LShr(m_OneUse(m_Value(address)), m_SpecificInt(2)), m_Value(limit))) ||
      legal_op_of(*limit) != LegalOp::Argument ||
      constant_operand(*llvm::cast<llvm::CallInst>(limit), 0) != abi::kWindowLimit) {
    return std::nullopt;
  }
  Emitter& emitter = clamp.emitter();
  const Offset offset = split_offset(address);
  const auto constant = static_cast<std::int32_t>(offset.constant);
  const std::optional<HostSum> sum = split_host_term(emitter.wrap(offset.base));
  llvm::Value* element = nullptr;
  std::uint64_t shift = 0;
  if (!sum || !match(sum->rest.get(), m_Shl(m_Value(element), m_ConstantInt(shift))) || shift < 2 ||
      facts.range(element).getMinSignedBits() + shift > kSmallBits || constant % 4 != 0 ||
      !llvm::isInt<kSmallBits>(constant)) {
    return std::nullopt;
  }
  const Val first = shift_signed(sum->host, 2) + (emitter.wrap(element) << (shift - 2));
  return min_unsigned(first + static_cast<std::uint32_t>(constant / 4), emitter.wrap(limit));
}

}  // namespace

void gather_host_terms(llvm::Function& function, Emitter& emitter) {
  const Facts facts(function);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::BinaryOperator, llvm::CallInst>(instruction) || !instruction.getType()->isIntegerTy(32))
      continue;
    emitter.builder().SetInsertPoint(&instruction);
    const Val value = emitter.wrap(&instruction);
    std::optional<Val> better = pool_host_terms(value);
    if (!better) better = count_in_dwords(value, facts);
    if (better) compiler::replace_and_erase(instruction, better->get());
  }
}

}  // namespace teracl::r600::legalize
