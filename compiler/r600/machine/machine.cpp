#include "compiler/r600/machine/machine.h"

#include <fmt/format.h>
#include <llvm/IR/Function.h>

#include <algorithm>
#include <cstdio>

#include "compiler/debug.h"
#include "compiler/error.h"
#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/validate.h"
#include "compiler/r600/legalize/flatten.h"
#include "compiler/r600/machine/balance.h"
#include "compiler/r600/machine/cost.h"
#include "compiler/r600/machine/liveness.h"
#include "compiler/r600/machine/passes.h"
#include "compiler/r600/machine/select.h"

namespace teracl::r600 {
namespace {

using machine::Shader;

// Fewer registers mean more waves in flight. So beyond the free registers, the scheduler may keep only this many more
// variables live than the kernel needs in its own order.
constexpr unsigned kSchedulingRoom = 32;

// Below this, one instruction's operands and what cannot be spilled may not fit.
constexpr unsigned kLowestPressure = 12;

void dump(std::string_view pass, const Shader& shader) {
  if (debug_enabled("r600-passes")) std::fputs(fmt::format("; after {}\n{}", pass, to_string(shader)).c_str(), stderr);
}

struct Allocated {
  Shader shader;
  unsigned spill_bytes = 0;
};

// Channels and tuples waste some registers, and how many shows only in the end. Each failure allows less pressure.
Allocated schedule_and_allocate(const Shader& selected, Family family, const MachineOptions& options) {
  const unsigned gprs = std::min(options.max_gprs, kFirstClauseTemporary);
  const unsigned most = (gprs * kChannels - selected.frame_registers) * 15 / 16;
  for (unsigned limit = most; limit >= kLowestPressure; limit = limit * 7 / 8) {
    Allocated result{.shader = selected};
    Shader& shader = result.shader;
    result.spill_bytes = machine::spill_variables(shader, family, limit - std::min(limit / 8, kSchedulingRoom));
    shader.spill_index = machine::kNoVariable;
    machine::remove_dead_code(shader);
    machine::constrain_operands(shader, family);
    dump("spilling and constraining", shader);
    const unsigned wanted =
        std::max(options.free_gprs * kChannels * 15 / 16, machine::peak_pressure(shader) + kSchedulingRoom);
    machine::schedule(shader, family,
                      {.pressure_limit = std::min(limit, wanted),
                       .lacks_registers = limit < most,
                       .reorder = !debug_enabled("r600-no-reorder"),
                       .forward = !debug_enabled("r600-no-forward"),
                       .pair_local_reads = !debug_enabled("r600-no-pairs")});
    dump("scheduling", shader);
    if (machine::allocate_registers(shader, gprs, !debug_enabled("r600-no-temporaries"))) return result;
  }
  throw compiler::CompileError(fmt::format("the kernel does not fit in {} registers", gprs));
}

void count(const Program& program, MachineCode& code) {
  CodeCounts& counts = code.counts;
  for (const CfInstruction& instruction : program.cf) {
    const CfKind kind = info(instruction.op).kind;
    counts.clauses += kind == CfKind::Alu || kind == CfKind::Fetch ? 1 : 0;
    counts.stores += kind == CfKind::Rat ? 1 : 0;
    counts.loops += instruction.op == CfOp::LoopEnd ? 1 : 0;
    counts.fetches += instruction.fetches.size();
    counts.alu_groups += instruction.groups.size();
    code.uses_return_buffer |= kind == CfKind::Rat && info(instruction.rat.op).returns();
    for (const AluGroup& group : instruction.groups) {
      for (const auto& slot : group.slots) {
        counts.alu_slots += slot ? 1 : 0;
        counts.move_slots += slot && slot->op == AluOp::Mov ? 1 : 0;
      }
    }
  }
}

MachineCode finish(const Program& program, const Chip& chip, unsigned input_gprs, unsigned max_stack_size) {
  ProgramResources resources = required_resources(program, chip);
  resources.gprs = std::max(resources.gprs, input_gprs);
  if (resources.stack_size > max_stack_size) {
    throw compiler::CompileError(
        fmt::format("the kernel's loops nest too deeply: they need {} entries of the GPU's stack, and there are {}",
                    resources.stack_size, max_stack_size));
  }
  MachineCode code{.words = {}, .gprs = resources.gprs, .stack_size = resources.stack_size, .counts = {}, .cost = {}};
  try {
    code.words = assemble(program, chip.family);
  } catch (const InvalidCode& error) {
    throw compiler::CompileError(fmt::format("the kernel cannot be encoded: {}", error.what()));
  }
  if (const auto violations = validate(code.words, chip, resources); !violations.empty()) {
    throw compiler::CompileError("internal error: the generated code is invalid: " + violations.front().message);
  }
  count(program, code);
  return code;
}

}  // namespace

MachineCode generate_machine_code(llvm::Function& function, const Chip& chip, const MachineOptions& options) {
  if (!debug_enabled("r600-no-flatten")) legalize::flatten_short_branches(function);
  if (!debug_enabled("r600-no-balance")) machine::balance_chains(function);
  Shader shader = machine::select_instructions(function, chip);
  machine::remove_dead_code(shader);
  dump("selection", shader);
  if (!debug_enabled("r600-no-hoist")) machine::hoist_into_empty_slots(shader, chip.family);
  if (!debug_enabled("r600-no-coalesce")) machine::coalesce_copies(shader);
  machine::weigh_accesses(shader);
  shader.frame_registers = options.frame_registers;
  const Allocated allocated = schedule_and_allocate(shader, chip.family, options);
  const unsigned input_gprs =
      std::max<unsigned>(machine::kKernelInputGprs + options.frame_registers, function.arg_size());
  Program program = machine::emit_program(allocated.shader, chip);
  if (options.favours_latency && !debug_enabled("r600-no-predicate"))
    machine::predicate_short_arms(program, chip.family);
  MachineCode code = finish(program, chip, input_gprs, options.max_stack_size);
  code.spill_bytes = allocated.spill_bytes;
  code.cost = machine::guess_cost(allocated.shader);
  return code;
}

}  // namespace teracl::r600
