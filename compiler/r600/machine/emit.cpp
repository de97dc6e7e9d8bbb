#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "compiler/error.h"
#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/rules.h"
#include "compiler/r600/machine/passes.h"
#include "compiler/r600/machine/slots.h"

namespace teracl::r600::machine {
namespace {

// The stores that must have landed before the instruction runs.
Domains awaited_by(const Instruction& instruction) {
  if (instruction.is<WaitForStores>()) return instruction.writes;
  const auto* load = std::get_if<Load>(&instruction.action);
  return load != nullptr && load->coherent ? instruction.reads : 0;
}

// The instructions from `first` on that join it, by the given flag.
std::span<const Instruction> run_from(std::span<const Instruction> instructions, bool Instruction::* joins) {
  const auto end = std::find_if(instructions.begin() + 1, instructions.end(),
                                [&](const Instruction& instruction) { return !(instruction.*joins); });
  return {instructions.begin(), end};
}

class Emitter {
 public:
  Emitter(const Shader& shader, const Chip& chip)
      : shader_(shader), chip_(chip), stored_in_loop_(shader.blocks.size()) {
    std::vector<unsigned> loops;
    for (unsigned block = 0; block < shader.blocks.size(); ++block) {
      for (const Instruction& instruction : shader.blocks[block].instructions) {
        (instruction.is<Load>() ? read_back_ : fenced_) |= awaited_by(instruction);
        if (instruction.is<Store>() && !loops.empty()) stored_in_loop_[loops.back()] |= instruction.writes;
      }
      if (shader.blocks[block].exit == Exit::Loop) loops.push_back(block);
      if (shader.blocks[block].exit == Exit::EndLoop) {
        const Domains stored = stored_in_loop_[loops.back()];
        loops.pop_back();
        if (!loops.empty()) stored_in_loop_[loops.back()] |= stored;
      }
    }
  }

  Program run() {
    for (unsigned block = 0; block < shader_.blocks.size(); ++block) {
      for (std::span<const Instruction> rest = shader_.blocks[block].instructions; !rest.empty();) {
        const auto clause = run_from(rest, &Instruction::joins_clause);
        emit_clause(clause);
        rest = rest.subspan(clause.size());
      }
      emit_exit(block);
    }
    finish_exports();
    append_end(program_, chip_.family);
    return std::move(program_);
  }

 private:
  struct OpenIf {
    unsigned jump;    // the JUMP or ELSE that skips the current arm
    Domains skipped;  // the stores in flight on the path that does
  };

  struct OpenLoop {
    unsigned start;
    std::vector<unsigned> breaks{};
    Domains at_breaks = 0;
  };

  [[nodiscard]] unsigned next_index() const { return program_.cf.size(); }

  CfInstruction& append(CfOp op, unsigned target = 0, std::uint8_t pop_count = 0) {
    return program_.cf.emplace_back(CfInstruction{.op = op, .target = target, .pop_count = pop_count});
  }

  void emit_clause(std::span<const Instruction> clause) {
    for (const Instruction& instruction : clause) {
      if ((awaited_by(instruction) & in_flight_) == 0) continue;
      append(CfOp::WaitAck);
      in_flight_ = 0;
    }
    const Instruction& first = clause.front();
    if (first.is<Alu>()) emit_alu_clause(clause);
    if (first.is<Load>()) emit_fetch_clause(clause);
    if (first.is<Store>()) emit_store(first);
    if (first.is<Export>()) {
      Export& exported = append(CfOp::Export).exported = std::get<Export>(first.action);
      exported.gpr = register_of(first.sources);
      exported.select = selects_of(first.sources);
    }
  }

  void emit_alu_clause(std::span<const Instruction> rest) {
    CfOp op = CfOp::Alu;
    if (rest.back().is_predicate()) {
      ++depth_.pushes;
      if (can_push_before(chip_, depth_)) {
        op = CfOp::AluPushBefore;
      } else {
        append(CfOp::Push, next_index() + 1);
      }
    }
    CfInstruction& clause = append(op);
    while (!rest.empty()) {
      const auto members = run_from(rest, &Instruction::joins_group);
      AluGroup& group = clause.groups.emplace_back();
      bool fits = true;
      for (const Instruction& member : members) {
        fill_slots(group, member, member.slot, shader_, chip_.family);
        fits &= lock_arguments(clause.kcache, member, shader_);
      }
      if (!fits || !assign_bank_swizzles(group)) {
        throw compiler::CompileError("internal error: a scheduled ALU group no longer fits");
      }
      rest = rest.subspan(members.size());
    }
  }

  // The one register that holds the variables among these.
  [[nodiscard]] std::uint8_t register_of(std::span<const Operand> sources) const {
    const auto variable = std::ranges::find_if(sources, &Operand::is_variable);
    return variable == sources.end() ? 0 : shader_.variables[variable->value].gpr;
  }

  [[nodiscard]] Swizzle selects_of(std::span<const Operand> sources) const {
    Swizzle selects = kIdentitySwizzle;
    for (unsigned component = 0; component < sources.size(); ++component) {
      const Source source = source_of(sources[component], shader_);
      const Select constant = source.is(Special::FloatOne) ? Select::One : Select::Zero;
      selects[component] = source.kind == Source::Kind::Gpr ? static_cast<Select>(source.channel) : constant;
    }
    return selects;
  }

  [[nodiscard]] Fetch fetch_of(const Instruction& load) const {
    Fetch fetch = std::get<Load>(load.action).fetch;
    if (chip_.family == Family::Cayman) {
      fetch.vertex.mega_fetch = false;
      fetch.vertex.mega_fetch_bytes = 0;
    }
    fetch.src_gpr = register_of(load.sources);
    fetch.src_select = selects_of(load.sources);
    fetch.dst_select.fill(Select::Masked);
    for (unsigned component = 0; component < kChannels; ++component) {
      if (load.results[component] == kNoVariable) continue;
      const VariableInfo& result = shader_.variables[load.results[component]];
      fetch.dst_gpr = result.gpr;
      fetch.dst_select[result.channel()] = static_cast<Select>(component);
    }
    return fetch;
  }

  // Both of Mesa's compute paths read buffers through the texture cache, on every chip.
  void emit_fetch_clause(std::span<const Instruction> loads) {
    append(CfOp::Tex);
    for (const Instruction& load : loads) {
      const Fetch fetch = fetch_of(load);
      const std::vector<Fetch>& earlier = program_.cf.back().fetches;
      if (std::ranges::find(earlier, fetch.src_gpr, &Fetch::dst_gpr) != earlier.end()) append(CfOp::Tex);
      program_.cf.back().fetches.push_back(fetch);
    }
  }

  void emit_store(const Instruction& store) {
    RatAccess access = std::get<Store>(store.action).access;
    const std::span<const Operand> sources = store.sources;
    access.data_gpr = register_of(sources.first(kChannels));
    access.index_gpr = register_of(sources.subspan(Store::kIndexSource));
    const Domains awaited = fenced_ | (std::get<Store>(store.action).is_unread ? 0 : read_back_);
    access.acknowledged = access.mark = (store.writes & awaited) != 0 || info(access.op).returns();
    append(access.op == plain_store(chip_.family) ? CfOp::MemRatCacheless : CfOp::MemRat).rat = access;
    if (access.acknowledged) in_flight_ |= store.writes;
  }

  void emit_exit(unsigned block) {
    switch (shader_.blocks[block].exit) {
      case Exit::If:
        ifs_.push_back({next_index(), in_flight_});
        append(CfOp::Jump);
        break;
      case Exit::Else:
        program_.cf[ifs_.back().jump].target = next_index();
        ifs_.back().jump = next_index();
        std::swap(ifs_.back().skipped, in_flight_);
        append(CfOp::Else);
        break;
      case Exit::EndIf: return end_if();
      case Exit::Loop:
        loops_.push_back({next_index()});
        append(CfOp::LoopStartDx10);
        in_flight_ |= stored_in_loop_[block];
        ++depth_.loops;
        break;
      case Exit::Break:
        ifs_.push_back({next_index(), in_flight_});
        append(CfOp::Jump);
        loops_.back().breaks.push_back(next_index());
        loops_.back().at_breaks |= in_flight_;
        append(CfOp::LoopBreak);
        return end_if();
      case Exit::EndLoop: return end_loop();
      case Exit::End: break;
    }
  }

  // A plain ALU clause at the end of an arm can pop for it. Jumps go only to its start or past it, never in between.
  void end_if() {
    if (program_.cf.back().op == CfOp::Alu) {
      program_.cf.back().op = CfOp::AluPopAfter;
    } else {
      append(CfOp::Pop, next_index() + 1, 1);
    }
    program_.cf[ifs_.back().jump].target = next_index();
    program_.cf[ifs_.back().jump].pop_count = 1;
    in_flight_ |= ifs_.back().skipped;
    ifs_.pop_back();
    --depth_.pushes;
  }

  void end_loop() {
    const OpenLoop& loop = loops_.back();
    for (const unsigned index : loop.breaks) program_.cf[index].target = next_index();
    append(CfOp::LoopEnd, loop.start + 1);
    program_.cf[loop.start].target = next_index();
    in_flight_ = loop.at_breaks;
    loops_.pop_back();
    --depth_.loops;
  }

  // The last export of each type says that it is.
  void finish_exports() {
    std::vector<ExportType> finished;
    for (CfInstruction& instruction : std::views::reverse(program_.cf)) {
      if (instruction.op != CfOp::Export || std::ranges::count(finished, instruction.exported.type) != 0) continue;
      instruction.op = CfOp::ExportDone;
      finished.push_back(instruction.exported.type);
    }
  }

  const Shader& shader_;
  const Chip& chip_;
  Program program_;
  std::vector<OpenIf> ifs_;
  std::vector<OpenLoop> loops_;
  StackDepth depth_;
  // What a wait, or a load, awaits anywhere. Other stores need no acknowledgement.
  Domains fenced_ = 0;
  Domains read_back_ = 0;
  Domains in_flight_ = 0;                // stores that may not have landed yet
  std::vector<Domains> stored_in_loop_;  // by the block before the loop
};

}  // namespace

Program emit_program(const Shader& shader, const Chip& chip) { return Emitter(shader, chip).run(); }

}  // namespace teracl::r600::machine
