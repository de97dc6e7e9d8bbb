#include "kmd_shim/virtual/shader/group_runner.h"

#include <algorithm>
#include <utility>

namespace teracl::vgpu {
namespace {

// In CF instructions. Long turns let one wave run far ahead, which exposes a missing barrier; short ones mix them.
constexpr unsigned kLongestTurnLog2 = 10;

unsigned wave_slots(const r600::Chip& chip) { return chip.engines * chip.waves_per_engine; }

}  // namespace

GroupRunner::GroupRunner(const Launch& launch, unsigned number)
    : number_(number),
      simd_{.launch = launch,
            .lds = std::vector<std::byte>(launch.shape.lds_bytes),
            .lds_written = launch.shape.lds_bytes,
            .executed = std::vector<bool>(launch.kernel->steps.size())},
      waves_(launch.shape.waves),
      local_ids_(launch.shape.waves),
      unwritten_(std::max<std::size_t>(launch.shape.gprs * r600::kChannels, simd_.lds.size() / sizeof(Row) + 1)) {
  for (Wave& wave : waves_) wave.rows.resize(kFirstGprRow + launch.shape.gprs * r600::kChannels);
  const auto& size = launch.dispatch.group_size;
  for (unsigned item = 0; item < launch.group_items; ++item) {
    const unsigned lane = item % launch.chip.wave_size;
    auto& ids = local_ids_[item / launch.chip.wave_size];
    ids[0][lane] = item % size[0];
    ids[1][lane] = item / size[0] % size[1];
    ids[2][lane] = item / size[0] / size[1];
    waves_[item / launch.chip.wave_size].launched |= LaneMask{1} << lane;
  }
  if (!launch.options.holds(Caution::Poison)) return;
  std::uint64_t state = scramble(launch.options.seed);
  for (Row& row : unwritten_) {
    for (std::uint32_t& value : row) value = scramble(state++);
  }
}

unsigned GroupRunner::most_runners(const Launch& launch) { return wave_slots(launch.chip) / launch.shape.waves; }

void GroupRunner::start_waves(std::uint64_t group) {
  const Launch& launch = simd_.launch;
  const auto& groups = launch.dispatch.groups;
  const std::array<std::uint64_t, 3> id{group % groups[0], group / groups[0] % groups[1],
                                        group / groups[0] / groups[1]};
  const auto leftovers = launch.lds_leftovers.empty() ? std::as_bytes(std::span(unwritten_)) : launch.lds_leftovers;
  std::ranges::copy(leftovers.first(std::exchange(simd_.lds_written, 0)), simd_.lds.begin());
  simd_.cached_lines.fill(UINT64_MAX);
  simd_.tally.counts.waves += waves_.size();
  const std::uint64_t first_slot = scramble(launch.options.seed + launch.memory.epoch()) >> 32;
  for (unsigned i = 0; i < waves_.size(); ++i) {
    Wave& wave = waves_[i];
    std::copy_n(unwritten_.begin(), launch.shape.gprs * r600::kChannels, &wave.gpr(0, 0));
    for (unsigned axis = 0; axis < id.size(); ++axis) {
      wave.gpr(0, axis) = local_ids_[i][axis];
      fill_row(wave.gpr(1, axis), launch.dispatch.first_group[axis] + id[axis]);
    }
    const unsigned slot = (first_slot + number_ * waves_.size() + i) % wave_slots(launch.chip);
    wave.engine_id = slot / launch.chip.waves_per_engine;
    wave.wave_id = slot % launch.chip.waves_per_engine;
    wave.simd_id = number_ % (launch.chip.simds / launch.chip.engines);
    wave.state = Wave::State::Running;
    wave.pc = 0;
    wave.active = wave.launched;
    wave.cf_indices = {};
    wave.awaits_ack = false;
  }
}

void GroupRunner::release_barrier() {
  const Wave& waiting = *std::ranges::find(waves_, Wave::State::AtBarrier, &Wave::state);
  if (std::ranges::count(waves_, Wave::State::Ended, &Wave::state) != 0) {
    throw ShaderHang(fmt::format("CF {}: GROUP_BARRIER waits for a wave that has ended [barrier]", waiting.pc));
  }
  for (Wave& wave : waves_) wave.state = Wave::State::Running;
}

void GroupRunner::run(std::uint64_t group, const std::atomic<bool>& cancelled) {
  start_waves(group);
  const CoreOptions& options = simd_.launch.options;
  const auto steps = [&] { return simd_.tally.counts.alu_groups + simd_.tally.counts.cf_instructions; };
  const std::uint64_t steps_before = steps();
  for (std::uint64_t draw = scramble(scramble(options.seed) + group); !cancelled; draw = scramble(draw)) {
    Wave* next = nullptr;
    for (std::size_t i = 0; i < waves_.size() && next == nullptr; ++i) {
      Wave& wave = waves_[(static_cast<std::uint32_t>(draw) + i) % waves_.size()];
      if (wave.state == Wave::State::Running) next = &wave;
    }
    if (next == nullptr) {
      if (std::ranges::count(waves_, Wave::State::AtBarrier, &Wave::state) == 0) return;
      release_barrier();
      continue;
    }
    run_wave(*next, simd_, 1U << (draw >> 32) % (kLongestTurnLog2 + 1));
    if (steps() - steps_before > options.max_group_steps) {
      throw ShaderHang(fmt::format("CF {}: a group is still running after {} ALU groups and CF instructions [watchdog]",
                                   next->pc, options.max_group_steps));
    }
  }
}

}  // namespace teracl::vgpu
