#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "kmd_shim/virtual/settings.h"
#include "kmd_shim/virtual/submission.h"

namespace teracl::vgpu {

constexpr std::uint32_t kCrystalKilohertz = 27000;

// The card's free-running counter. It follows the host's clock.
[[nodiscard]] std::uint64_t crystal_ticks();

// Carries out checked submissions on the shader core, and writes the --stats and --coverage files.
class Executor {
 public:
  Executor(const r600::Chip& chip, const Settings& settings)
      : chip_(chip), settings_(settings), core_(chip, settings.core) {}

  // Throws a Refusal for faulty machine code: EAGAIN if it hangs, else EIO.
  void execute(Submission& submission);

 private:
  void perform(const step::Copy& copy);
  void perform(const step::Fill& fill);
  void perform(const step::Timestamp& timestamp) { perform(step::Fill{timestamp.destination, crystal_ticks()}); }
  void perform(const step::Run& run);
  void perform(step::WaitForShaders) { core_.wait_until_idle(); }
  void perform(step::FlushStores) { core_.flush_stores(); }
  void perform(step::Invalidate invalidate) { core_.invalidate(invalidate.cache); }

  [[nodiscard]] const MappedBuffer& mapped(const Region& region) const;
  [[nodiscard]] std::span<std::uint64_t> room_for(std::uint64_t bytes);
  void record(const std::set<std::string>& features);

  const r600::Chip& chip_;
  const Settings& settings_;
  ShaderCore core_;
  std::vector<MappedBuffer> buffers_;  // of the submission in hand
  std::vector<std::uint64_t> in_transit_;
  std::set<std::string> recorded_;
};

}  // namespace teracl::vgpu
