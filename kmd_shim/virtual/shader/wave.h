#pragma once

// The state of one wave, and the units that act on it.

#include <optional>
#include <vector>

#include "kmd_shim/virtual/shader/launch.h"

namespace teracl::vgpu {

// What the waves of the running group share. One host thread owns it.
struct Simd {
  const Launch& launch;
  std::vector<std::byte> lds;
  std::size_t lds_written = 0;                                 // no byte from here on has changed since it was poisoned
  std::array<std::uint64_t, kFirstLevelLines> cached_lines{};  // for the estimate
  Tally tally{};
  std::vector<bool> executed;  // by CF instruction
};

// A RAT instruction that has been issued and has not landed.
struct PendingAccess {
  std::array<Row, 3> index;
  std::array<Row, r600::kChannels> data;
  LaneMask lanes;
  std::uint32_t cf_index;
  unsigned rat;
};

struct Wave {
  enum class State : std::uint8_t { Running, AtBarrier, Ended };

  struct StackEntry {
    LaneMask active;            // to restore
    LaneMask outer_broken = 0;  // a loop's: those of the loop around it
    LaneMask outer_continued = 0;
    bool is_loop = false;
  };

  struct LdsQueue {
    std::vector<Row> rows;
    std::size_t head = 0;
  };

  [[nodiscard]] Row& gpr(unsigned index, unsigned channel) { return rows[gpr_row(index, channel)]; }

  // A resource's, sampler's, RAT's or constant buffer's number.
  [[nodiscard]] unsigned indexed(unsigned base, r600::IndexMode mode) const {
    if (mode == r600::IndexMode::None) return base;
    const std::optional<std::uint8_t>& index = cf_indices[mode == r600::IndexMode::Index1];
    if (!index) fault("it uses a CF index that was never loaded [unbound]");
    return base + *index;
  }

  Row address{};  // AR
  std::vector<Row> rows;
  State state = State::Ended;
  std::uint32_t pc = 0;
  std::size_t resume_at = 0;  // the micro-operation after a barrier
  LaneMask launched = 0;
  LaneMask active = 0;
  LaneMask active_after_clause = 0;
  LaneMask predicate = 0;
  LaneMask broken = 0;  // in the innermost loop
  LaneMask continued = 0;
  std::vector<StackEntry> stack;
  std::array<LdsQueue, 2> queues;
  std::array<std::optional<std::uint8_t>, 2> cf_indices;
  std::vector<PendingAccess> pending;
  unsigned pending_age = 0;  // in CF instructions
  bool awaits_ack = false;   // for the estimate, which must not depend on when stores land here
  unsigned engine_id = 0, simd_id = 0, wave_id = 0;
};

// Executes up to `count` CF instructions, and stops early at a barrier or the end.
void run_wave(Wave& wave, Simd& simd, unsigned count);

// False if it stopped at a barrier; the next call goes on from there.
[[nodiscard]] bool run_alu_clause(const Step& step, Wave& wave, Simd& simd);

void run_lds(const MicroOp& micro_op, LaneMask lanes, Wave& wave, Simd& simd);

void run_fetch_clause(const r600::CfInstruction& cf, const Step& step, Wave& wave, Simd& simd);

void issue_rat_access(const r600::CfInstruction& cf, Wave& wave, Simd& simd);
// Lands accesses in their order, until at most `outstanding` marked ones are left.
void wait_for_acks(unsigned outstanding, Wave& wave, Simd& simd);
void land_all_accesses(Wave& wave, Simd& simd);

}  // namespace teracl::vgpu
