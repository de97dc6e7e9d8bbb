#include "kmd_shim/virtual/shader/wave.h"

namespace teracl::vgpu {
namespace {

using Kind = MicroOp::Kind;

LaneMask executing_lanes(const MicroOp& micro_op, const Wave& wave) {
  if (micro_op.predication == r600::Predication::Off) return wave.active;
  return wave.active & (micro_op.predication == r600::Predication::IfOne ? wave.predicate : ~wave.predicate);
}

std::uint32_t constant(const MicroOp& micro_op, const Wave& wave, const Launch& launch) {
  const r600::Source& source = launch.kernel->constants[micro_op.x];
  if (source.bank_index == r600::IndexMode::None) return launch.constants[micro_op.x];
  return launch.read_constant(source, wave.indexed(source.bank, source.bank_index));
}

std::uint32_t identity(r600::Special which, const Wave& wave) {
  return which == r600::Special::WaveId ? wave.wave_id : which == r600::Special::SimdId ? wave.simd_id : wave.engine_id;
}

void read_relative(const MicroOp& micro_op, Wave& wave, const Launch& launch) {
  Row& out = wave.rows[micro_op.out];
  for_each_lane(wave.active, [&](unsigned lane) {
    const std::uint32_t gpr = micro_op.x + wave.address[lane];
    out[lane] = gpr < launch.shape.gprs ? wave.gpr(gpr, micro_op.y)[lane] : launch.out_of_range_value(gpr);
  });
}

// `used`: Clang 22 does not emit the inline constructors that only a cloned function reaches.
[[gnu::used]] void write_relative(const MicroOp& micro_op, Wave& wave, const Launch& launch) {
  for_each_lane(executing_lanes(micro_op, wave), [&](unsigned lane) {
    const std::uint32_t gpr = micro_op.x + wave.address[lane];
    if (gpr < launch.shape.gprs) {
      wave.gpr(gpr, micro_op.y)[lane] = wave.rows[micro_op.in[0]][lane];
    } else if (launch.options.holds(Caution::OutOfRange)) {
      fault("a relative write reaches R{} of {} registers [out-of-range]", static_cast<std::int32_t>(gpr),
            launch.shape.gprs);
    }
  });
}

void set_predicate(const MicroOp& micro_op, Wave& wave) {
  const LaneMask lanes = executing_lanes(micro_op, wave);
  const LaneMask holds = zero_lanes(wave.rows[micro_op.in[0]]) & lanes;
  if (micro_op.x != 0) wave.predicate = (wave.predicate & ~lanes) | holds;
  if (micro_op.y != 0) wave.active_after_clause = (wave.active_after_clause & ~lanes) | holds;
}

// A CF index belongs to the wave, and comes from its first active lane.
void load_index(const MicroOp& micro_op, Wave& wave) {
  const Row& from = micro_op.y != 0 ? wave.rows[micro_op.in[0]] : wave.address;
  if (wave.active != 0) wave.cf_indices[micro_op.x] = from[std::countr_zero(wave.active)];
}

void run_wide(const MicroOp& micro_op, Wave& wave, FloatMode mode) {
  WideInputs inputs;
  for (unsigned i = 0; i < inputs.size(); ++i) inputs[i] = &wave.rows[micro_op.in[i]];
  compute_wide(micro_op.op, inputs, &wave.rows[micro_op.out], micro_op.x != 0, mode);
}

// These two are most of what a clause does, so they are inlined at the width of each clone.
[[gnu::always_inline]] inline void fill(Row& out, std::uint32_t value) {
  for (unsigned lane = 0; lane < kLanes; ++lane) out[lane] = value;
}

[[gnu::always_inline]] inline void write(const Row& in, LaneMask lanes, Row& out) {
  if (lanes != kAllLanes) return copy_lanes(in, lanes, out);
  out = in;
}

TERACL_HOST_SIMD bool run_micro_ops(const Step& step, Wave& wave, Simd& simd) {
  const Launch& launch = simd.launch;
  const FloatMode mode = launch.float_mode;
  Row* const rows = wave.rows.data();
  const MicroOp* const end = step.micro_ops.data() + step.micro_ops.size();
  for (const MicroOp* next = step.micro_ops.data() + wave.resume_at; next != end;) {
    const MicroOp& micro_op = *next++;
    Row& out = rows[micro_op.out];
    const Row& first = rows[micro_op.in[0]];
    switch (micro_op.kind) {
      case Kind::Literal: fill(out, micro_op.x); break;
      case Kind::Constant: fill(out, constant(micro_op, wave, launch)); break;
      case Kind::Identity: fill(out, identity(static_cast<r600::Special>(micro_op.x), wave)); break;
      case Kind::ReadRelative: read_relative(micro_op, wave, launch); break;
      case Kind::ReadQueue: out = wave.queues[micro_op.x].rows[wave.queues[micro_op.x].head]; break;
      case Kind::MaskAndFlip: mask_and_flip(first, micro_op.x, micro_op.y, out); break;
      case Kind::Compute: compute(micro_op.op, first, rows[micro_op.in[1]], rows[micro_op.in[2]], out, mode); break;
      case Kind::Transcendental: compute_transcendental(micro_op.op, first, out, mode); break;
      case Kind::Wide: run_wide(micro_op, wave, mode); break;
      case Kind::OutputModifiers:
        apply_output_modifiers(out, static_cast<r600::OutputModifier>(micro_op.x), micro_op.y != 0, mode);
        break;
      case Kind::Lds: run_lds(micro_op, executing_lanes(micro_op, wave), wave, simd); break;
      case Kind::Write: write(first, executing_lanes(micro_op, wave), out); break;
      case Kind::WriteRelative: write_relative(micro_op, wave, launch); break;
      case Kind::SetPredicate: set_predicate(micro_op, wave); break;
      case Kind::PopQueue: ++wave.queues[micro_op.x].head; break;
      case Kind::LoadAddress: copy_lanes(first, executing_lanes(micro_op, wave), wave.address); break;
      case Kind::LoadIndex: load_index(micro_op, wave); break;
      case Kind::Barrier: wave.resume_at = next - step.micro_ops.data(); return false;
    }
  }
  return true;
}

}  // namespace

bool run_alu_clause(const Step& step, Wave& wave, Simd& simd) {
  if (!run_micro_ops(step, wave, simd)) return false;
  wave.resume_at = 0;
  for (Wave::LdsQueue& queue : wave.queues) {
    queue.rows.clear();
    queue.head = 0;
  }
  return true;
}

}  // namespace teracl::vgpu
