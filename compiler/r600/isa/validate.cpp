#include "compiler/r600/isa/validate.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/r600/isa/clause_checks.h"
#include "compiler/r600/isa/disassemble.h"
#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/rules.h"

namespace teracl::r600 {
namespace {

constexpr unsigned kRats = 12;

Violation at_cf(Rule rule, const Program& program, std::size_t index, std::string_view what) {
  return violation(rule, fmt::format("CF {}, `{}`", index, to_string(program.cf[index])), what);
}

// One more than the highest register that an instruction names, leaving out an ALU clause's temporaries.
unsigned gprs_named(const CfInstruction& cf) {
  unsigned gprs = 0;
  const auto name_in_alu = [&](unsigned gpr) {
    if (gpr < kFirstClauseTemporary) gprs = std::max(gprs, gpr + 1);
  };
  for (const AluGroup& group : cf.groups) {
    for (const auto& in : group.slots) {
      if (!in) continue;
      if (in->writes_gpr()) name_in_alu(in->dst.gpr);
      for (const Source& source : in->sources()) {
        if (source.kind == Source::Kind::Gpr) name_in_alu(source.value);
      }
    }
  }
  for (const Fetch& fetch : cf.fetches) gprs = std::max({gprs, fetch.src_gpr + 1U, fetch.dst_gpr + 1U});
  if (info(cf.op).kind == CfKind::Rat) gprs = std::max<unsigned>(cf.rat.data_gpr + cf.rat.burst, cf.rat.index_gpr + 1);
  if (info(cf.op).kind == CfKind::Export) gprs = cf.exported.gpr + cf.exported.burst;
  return gprs;
}

// Follows every path through the CF program, and finds the one stack that each instruction can meet.
class StackWalk {
 public:
  StackWalk(const Program& program, std::vector<Violation>& violations)
      : program_(program), violations_(violations), entries_(program.cf.size()) {
    if (!program.cf.empty()) reach(0, 0);
    while (!pending_.empty()) {
      index_ = pending_.back();
      pending_.pop_back();
      step(program.cf[index_], *entries_[index_]);
    }
  }

  // The depth once the instruction has pushed whatever it pushes. Empty if it cannot be reached.
  [[nodiscard]] std::optional<StackDepth> depth_at(std::size_t index) const {
    if (!entries_[index]) return std::nullopt;
    return with_push(frames_[*entries_[index]].depth, program_.cf[index].op);
  }

 private:
  // A stack is the index of its top frame; frame 0 is the empty stack.
  struct Frame {
    std::size_t below = 0;
    std::size_t opened_at = 0;
    bool is_loop = false;
    StackDepth depth{};
  };

  static StackDepth with_push(StackDepth depth, CfOp op) {
    if (op == CfOp::LoopStartDx10) ++depth.loops;
    if (op == CfOp::Push || op == CfOp::AluPushBefore) ++depth.pushes;
    return depth;
  }

  void report(Rule rule, std::string_view what) { violations_.push_back(at_cf(rule, program_, index_, what)); }

  void reach(std::size_t index, std::size_t stack) {
    if (index >= entries_.size()) return report(Rule::ProgramEnd, "control runs past the program's end");
    if (!entries_[index]) {
      entries_[index] = stack;
      pending_.push_back(index);
    } else if (*entries_[index] != stack) {
      report(Rule::ControlFlow, fmt::format("it reaches CF {} with another stack than a second path does", index));
    }
  }

  std::size_t push(std::size_t stack, CfOp op) {
    frames_.push_back({stack, index_, op == CfOp::LoopStartDx10, with_push(frames_[stack].depth, op)});
    return frames_.size() - 1;
  }

  std::size_t pop(std::size_t stack, unsigned count) {
    for (; count != 0; --count) {
      if (stack == 0 || frames_[stack].is_loop) {
        report(Rule::ControlFlow, "it needs a push that is not on top of the stack");
        break;
      }
      stack = frames_[stack].below;
    }
    return stack;
  }

  void step(const CfInstruction& cf, std::size_t stack) {
    switch (cf.op) {
      case CfOp::Push:
        if (cf.target != index_ + 1) report(Rule::ControlFlow, "it must point at the next instruction");
        [[fallthrough]];
      case CfOp::AluPushBefore: stack = push(stack, cf.op); break;
      case CfOp::AluPopAfter: stack = pop(stack, 1); break;
      case CfOp::AluPop2After: stack = pop(stack, 2); break;
      case CfOp::Else: pop(stack, 1); [[fallthrough]];
      case CfOp::Jump: reach(cf.target, pop(stack, cf.pop_count)); break;
      case CfOp::Pop:
        stack = pop(stack, cf.pop_count);
        reach(cf.target, stack);
        break;
      case CfOp::LoopStartDx10:
        reach(cf.target, stack);
        stack = push(stack, cf.op);
        break;
      case CfOp::LoopBreak:
      case CfOp::LoopContinue: leave_iteration(cf, stack); break;
      case CfOp::LoopEnd:
        if (!frames_[stack].is_loop) return report(Rule::ControlFlow, "no loop is on top of the stack");
        if (cf.target != frames_[stack].opened_at + 1) {
          report(Rule::ControlFlow, "it must point just after its loop's start");
        }
        stack = frames_[stack].below;
        break;
      default: break;
    }
    if (!cf.end_of_program && cf.op != CfOp::End) return reach(index_ + 1, stack);
    if (stack != 0) report(Rule::ControlFlow, "the program ends with a stack that is not empty");
  }

  void leave_iteration(const CfInstruction& cf, std::size_t stack) {
    while (stack != 0 && !frames_[stack].is_loop) stack = frames_[stack].below;
    if (stack == 0 || cf.target >= program_.cf.size() || program_.cf[cf.target].op != CfOp::LoopEnd) {
      return report(Rule::ControlFlow, "it must stand in a loop and point at its LOOP_END");
    }
    reach(cf.target, stack);
  }

  const Program& program_;
  std::vector<Violation>& violations_;
  std::vector<Frame> frames_{Frame{}};
  std::vector<std::optional<std::size_t>> entries_;
  std::vector<std::size_t> pending_;
  std::size_t index_ = 0;
};

// What LLVM reserves, which is the least that any source does.
unsigned least_stack_size(const Chip& chip, StackDepth depth) {
  const unsigned spare = chip.family == Family::Evergreen && depth.pushes != 0 ? 1 : 0;
  return depth.loops + (depth.pushes + spare + 3) / 4;
}

// Where Mesa and LLVM both avoid ALU_PUSH_BEFORE.
bool meets_push_erratum(const Chip& chip, StackDepth depth) {
  if (chip.push_erratum != PushErratum::EntryBoundary) return !can_push_before(chip, depth);
  const unsigned entry = chip.stack_entry_elements;
  return depth.pushes >= entry && (depth.pushes + 1) % entry <= 1;
}

void check_stack(const Program& program, const Chip& chip, unsigned size, std::vector<Violation>& violations) {
  const StackWalk walk(program, violations);
  for (std::size_t index = 0; index < program.cf.size(); ++index) {
    const std::optional<StackDepth> depth = walk.depth_at(index);
    const CfOp op = program.cf[index].op;
    if (!depth || (op != CfOp::Push && op != CfOp::AluPushBefore && op != CfOp::LoopStartDx10)) continue;
    const auto report = [&](Rule rule, std::string_view what) {
      violations.push_back(
          at_cf(rule, program, index, fmt::format("at {} loops and {} pushes, {}", depth->loops, depth->pushes, what)));
    };
    if (size < stack_size(chip, *depth)) {
      report(size < least_stack_size(chip, *depth) ? Rule::StackSize : Rule::StackReserve,
             fmt::format("STACK_SIZE is {} and should be {}", size, stack_size(chip, *depth)));
    }
    if (op == CfOp::AluPushBefore && !can_push_before(chip, *depth)) {
      report(meets_push_erratum(chip, *depth) ? Rule::PushErratum : Rule::CautiousPush,
             fmt::format("{} needs PUSH and then ALU", chip.display_name));
    }
  }
}

void check_cf(const Program& program, std::size_t index, unsigned gprs, std::vector<Violation>& violations) {
  const CfInstruction& cf = program.cf[index];
  const auto report = [&](Rule rule, std::string_view what) {
    violations.push_back(at_cf(rule, program, index, what));
  };
  if (const unsigned named = gprs_named(cf); named > std::min(gprs, kFirstClauseTemporary)) {
    report(Rule::GprCount, fmt::format("it uses R{}, but the program has {} registers", named - 1, gprs));
  }
  if (cf.end_of_program && (cf.op == CfOp::LoopEnd || cf.op == CfOp::Pop)) {
    report(Rule::CautiousEnd, "a NOP should carry the end-of-program bit");
  }
  if (!cf.barrier || cf.whole_quad_mode) report(Rule::CautiousFlags, "it must set BARRIER and clear WHOLE_QUAD_MODE");
  if (info(cf.op).kind != CfKind::Rat) return;
  if (cf.rat.rat >= kRats) report(Rule::Encoding, "there are 12 RATs");
  if (cf.rat.mark && !cf.rat.acknowledged) report(Rule::Encoding, "MARK needs an acknowledged write");
}

}  // namespace

ProgramResources required_resources(const Program& program, const Chip& chip) {
  std::vector<Violation> ignored;
  const StackWalk walk(program, ignored);
  ProgramResources resources{.gprs = 2};  // the hardware writes the ids to R0 and R1
  for (std::size_t index = 0; index < program.cf.size(); ++index) {
    resources.gprs = std::max(resources.gprs, gprs_named(program.cf[index]));
    resources.stack_size =
        std::max(resources.stack_size, stack_size(chip, walk.depth_at(index).value_or(StackDepth{})));
  }
  return resources;
}

std::vector<Violation> validate(const Program& program, const Chip& chip, ProgramResources resources) {
  std::vector<Violation> violations;
  if (resources.gprs > kFirstClauseTemporary) {
    violations.push_back(
        violation(Rule::GprCount, "the program", fmt::format("it asks for {} registers", resources.gprs)));
  }
  for (std::size_t index = 0; index < program.cf.size(); ++index) {
    const CfInstruction& cf = program.cf[index];
    check_cf(program, index, resources.gprs, violations);
    if (info(cf.op).kind == CfKind::Alu) check_alu_clause(cf, index, chip, violations);
    if (info(cf.op).kind == CfKind::Fetch) check_fetch_clause(cf, index, violations);
  }
  check_stack(program, chip, resources.stack_size, violations);
  return violations;
}

std::vector<Violation> validate(std::span<const std::uint32_t> words, const Chip& chip, ProgramResources resources) {
  try {
    return validate(decode(words, chip.family), chip, resources);
  } catch (const InvalidCode& error) {
    return {{error.rule(), error.what()}};
  }
}

}  // namespace teracl::r600
