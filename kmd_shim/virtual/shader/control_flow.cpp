#include <algorithm>

#include "compiler/r600/isa/disassemble.h"
#include "kmd_shim/virtual/shader/wave.h"

namespace teracl::vgpu {
namespace {

using r600::CfInstruction;
using r600::CfOp;

// Stores land in the end even without WAIT_ACK, so that a wave which polls for one does not poll for ever.
constexpr unsigned kLongestStoreDelay = 4096;

// The validator has shown that the stack is balanced on every path.
class Sequencer {
 public:
  Sequencer(Wave& wave, Simd& simd) : wave_(wave), simd_(simd) {}

  void step() {
    const Kernel& kernel = *simd_.launch.kernel;
    const CfInstruction& cf = kernel.program.cf[wave_.pc];
    const Step& step = kernel.steps[wave_.pc];
    if (wave_.resume_at == 0) count(cf, step);
    bool jumps = false;
    switch (info(cf.op).kind) {
      case r600::CfKind::Alu:
        if (!run_alu(cf, step)) return;
        break;
      case r600::CfKind::Fetch:
        if (!step.corrupt) run_fetch_clause(cf, step, wave_, simd_);
        break;
      case r600::CfKind::Rat:
        if (!step.corrupt) issue_rat_access(cf, wave_, simd_);
        break;
      case r600::CfKind::Export: fault("a kernel has nowhere to export to [opcode]");
      case r600::CfKind::Flow: jumps = step.corrupt ? run_flow_wrongly(cf) : run_flow(cf); break;
    }
    const bool ends = !jumps && (cf.end_of_program || cf.op == CfOp::End);
    if (!wave_.pending.empty() && (ends || ++wave_.pending_age == kLongestStoreDelay)) land_all_accesses(wave_, simd_);
    if (ends) wave_.state = Wave::State::Ended;
    wave_.pc = jumps ? cf.target : wave_.pc + 1;
  }

 private:
  void count(const CfInstruction& cf, const Step& step) {
    DispatchCounts& counts = simd_.tally.counts;
    simd_.executed[wave_.pc] = true;
    ++counts.cf_instructions;
    counts.clauses += cf.groups.empty() && cf.fetches.empty() ? 0 : 1;
    counts.alu_groups += cf.groups.size();
    counts.alu_slots += step.slots;
    counts.alu_move_slots += step.move_slots;
    counts.fetches += cf.fetches.size();
  }

  void pop(unsigned count) {
    if (count == 0) return;
    wave_.active = wave_.stack[wave_.stack.size() - count].active & ~(wave_.broken | wave_.continued);
    wave_.stack.resize(wave_.stack.size() - count);
  }

  bool run_alu(const CfInstruction& cf, const Step& step) {
    if (wave_.resume_at == 0) {
      if (cf.op == CfOp::AluPushBefore) wave_.stack.push_back({step.corrupt ? 0 : wave_.active});
      wave_.active_after_clause = wave_.active;
    }
    if (!(step.corrupt && cf.op == CfOp::Alu) && !run_alu_clause(step, wave_, simd_)) {
      wave_.state = Wave::State::AtBarrier;
      return false;
    }
    wave_.active = wave_.active_after_clause;
    pop(cf.op == CfOp::AluPopAfter ? 1 : cf.op == CfOp::AluPop2After ? 2 : 0);
    if (step.corrupt && cf.op != CfOp::Alu) wave_.active = wave_.active_after_clause;
    return true;
  }

  // Whether it jumps.
  bool run_flow(const CfInstruction& cf) {
    switch (cf.op) {
      case CfOp::Push: wave_.stack.push_back({wave_.active}); return false;
      case CfOp::Pop: pop(cf.pop_count); return wave_.active == 0;
      case CfOp::Else:
        wave_.active = wave_.stack.back().active & ~(wave_.active | wave_.broken | wave_.continued);
        [[fallthrough]];
      case CfOp::Jump:
        if (wave_.active != 0) return false;
        pop(cf.pop_count);
        return true;
      case CfOp::LoopStartDx10:
        if (wave_.active == 0) return true;
        wave_.stack.push_back({wave_.active, wave_.broken, wave_.continued, true});
        wave_.broken = wave_.continued = 0;
        return false;
      case CfOp::LoopBreak: return leave_iteration(wave_.broken);
      case CfOp::LoopContinue: return leave_iteration(wave_.continued);
      case CfOp::LoopEnd: return end_iteration();
      case CfOp::WaitAck: wait_for_acks(cf.target, wave_, simd_); return false;
      default: return false;
    }
  }

  bool run_flow_wrongly(const CfInstruction& cf) {
    switch (cf.op) {
      case CfOp::WaitAck: return false;
      case CfOp::Push: wave_.stack.push_back({0}); return false;
      case CfOp::Jump:
      case CfOp::LoopStartDx10: wave_.active = 0; return run_flow(cf);
      case CfOp::Else: wave_.active = wave_.launched; return run_flow(cf);
      case CfOp::Pop: {
        const LaneMask before = wave_.active;
        pop(cf.pop_count);
        wave_.active = before;
        return false;
      }
      default: wave_.broken = wave_.launched; return run_flow(cf);  // every lane leaves the loop
    }
  }

  // Goes to LOOP_END only once no lane is left in this iteration, whatever pushes lie between.
  bool leave_iteration(LaneMask& parked) {
    parked |= wave_.active;
    wave_.active = 0;
    const auto loop =
        std::find_if(wave_.stack.rbegin(), wave_.stack.rend(), [](const auto& entry) { return entry.is_loop; });
    if ((loop->active & ~(wave_.broken | wave_.continued)) != 0) return false;
    wave_.stack.erase(loop.base(), wave_.stack.end());
    return true;
  }

  bool end_iteration() {
    wave_.active = (wave_.active | wave_.continued) & ~wave_.broken;
    wave_.continued = 0;
    if (wave_.active != 0) return true;
    const Wave::StackEntry loop = wave_.stack.back();
    wave_.stack.pop_back();
    wave_.active = loop.active;
    wave_.broken = loop.outer_broken;
    wave_.continued = loop.outer_continued;
    return false;
  }

  Wave& wave_;
  Simd& simd_;
};

}  // namespace

void run_wave(Wave& wave, Simd& simd, unsigned count) {
  try {
    Sequencer sequencer(wave, simd);
    for (; count != 0 && wave.state == Wave::State::Running; --count) sequencer.step();
  } catch (const ShaderFault& error) {
    fault("CF {}, `{}`: {}", wave.pc, to_string(simd.launch.kernel->program.cf[wave.pc]), error.what());
  }
}

}  // namespace teracl::vgpu
