// An if takes three control-flow instructions, each as long as five groups. A short arm can run under the predicate
// instead, in the clause that tests its condition. LLVM does the same, accesses to local memory included.

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/r600/isa/rules.h"
#include "compiler/r600/machine/passes.h"
#include "compiler/r600/machine/slots.h"

namespace teracl::r600::machine {
namespace {

constexpr std::size_t kMostPredicatedGroups = 12;

template <typename Clause, typename Visitor>
void for_each_slot(Clause& clause, Visitor visit) {
  for (auto& group : clause.groups) {
    for (auto& slot : group.slots) {
      if (slot) visit(*slot);
    }
  }
}

// Leaves `first` as it is if one clause cannot hold both.
bool try_append(CfInstruction& first, const CfInstruction& second) {
  unsigned slots = 0;
  for (const AluGroup& group : first.groups) slots += clause_slots(group);
  for (const AluGroup& group : second.groups) slots += clause_slots(group);
  bool fits = slots <= kMaxAluClauseSlots;
  KcacheSets kcache = first.kcache;
  for_each_slot(second, [&](const AluInstruction& instruction) {
    for (const Source& source : instruction.sources()) {
      fits = fits && (source.kind != Source::Kind::Constant || lock_constant(kcache, source));
    }
  });
  if (!fits) return false;
  first.kcache = kcache;
  first.groups.insert(first.groups.end(), second.groups.begin(), second.groups.end());
  return true;
}

// One clause for the if that `rest` starts with. No other compiler is known to predicate what this refuses.
std::optional<CfInstruction> as_one_clause(std::span<const CfInstruction> rest, Family family) {
  if (rest.size() < 3 || rest[0].op != CfOp::AluPushBefore || rest[1].op != CfOp::Jump ||
      rest[2].op != CfOp::AluPopAfter || rest[2].groups.size() > kMostPredicatedGroups) {
    return std::nullopt;
  }
  CfInstruction arm = rest[2];
  bool is_plain = true;
  for_each_slot(arm, [&](AluInstruction& instruction) {
    is_plain &= instruction.op != AluOp::GroupBarrier && instruction.op != AluOp::MovaInt &&
                std::has_single_bit(filled_slots(instruction.op, family, 0));
    instruction.predication = Predication::IfOne;
  });
  CfInstruction clause = rest[0];
  clause.op = CfOp::Alu;
  for_each_slot(clause, [](AluInstruction& instruction) { instruction.update_execute_mask = false; });
  if (!is_plain || !try_append(clause, arm)) return std::nullopt;
  return clause;
}

}  // namespace

void predicate_short_arms(Program& program, Family family) {
  const std::vector<CfInstruction> old = std::exchange(program.cf, {});
  std::vector<unsigned> ways_in(old.size());  // besides falling through
  for (const CfInstruction& instruction : old) {
    if (instruction.has_target()) ++ways_in[instruction.target];
  }
  std::vector<unsigned> new_index(old.size());
  for (std::size_t index = 0; index < old.size(); ++index) {
    new_index[index] = program.cf.size();
    const bool follows_clause = ways_in[index] == 0 && !program.cf.empty() && program.cf.back().op == CfOp::Alu;
    const std::optional<CfInstruction> merged = as_one_clause(std::span(old).subspan(index), family);
    const CfInstruction& next = merged ? *merged : old[index];
    if (merged) {
      --ways_in[old[index + 1].target];
      index += 2;
    }
    if (follows_clause && (next.op == CfOp::Alu || next.op == CfOp::AluPopAfter) &&
        try_append(program.cf.back(), next)) {
      program.cf.back().op = next.op;
    } else {
      program.cf.push_back(next);
    }
  }
  for (CfInstruction& instruction : program.cf) {
    if (instruction.has_target()) instruction.target = new_index[instruction.target];
  }
}

}  // namespace teracl::r600::machine
