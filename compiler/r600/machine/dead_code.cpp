#include <algorithm>
#include <vector>

#include "compiler/r600/machine/passes.h"

namespace teracl::r600::machine {
namespace {

bool has_effect(const Instruction& instruction) { return instruction.writes != 0 || instruction.is_predicate(); }

std::vector<bool> needed_variables(const Shader& shader) {
  std::vector<bool> needed(shader.variables.size());
  std::vector<Variable> pending;
  const auto need = [&](Variable variable) {
    if (!needed[variable]) pending.push_back(variable);
    needed[variable] = true;
  };

  std::vector<std::vector<const Instruction*>> definitions(shader.variables.size());
  for (const Block& block : shader.blocks) {
    for (const Instruction& instruction : block.instructions) {
      instruction.for_each_result([&](Variable result) { definitions[result].push_back(&instruction); });
      if (has_effect(instruction)) instruction.for_each_read(need);
    }
  }
  if (shader.spill_index != kNoVariable) need(shader.spill_index);
  while (!pending.empty()) {
    const Variable variable = pending.back();
    pending.pop_back();
    for (const Instruction* definition : definitions[variable]) definition->for_each_read(need);
  }
  return needed;
}

}  // namespace

void remove_dead_code(Shader& shader) {
  const std::vector<bool> needed = needed_variables(shader);
  for (Block& block : shader.blocks) {
    for (Instruction& instruction : block.instructions) {
      for (Variable& result : instruction.results) {
        if (result != kNoVariable && !needed[result]) result = kNoVariable;
      }
    }
    std::erase_if(block.instructions, [](const Instruction& instruction) {
      return !has_effect(instruction) && std::ranges::count(instruction.results, kNoVariable) == kChannels;
    });
  }
}

}  // namespace teracl::r600::machine
