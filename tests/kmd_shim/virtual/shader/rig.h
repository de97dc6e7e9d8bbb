#pragma once

// A shader core with buffers bound much as Mesa binds them.

#include <gmock/gmock.h>

#include <bit>
#include <vector>

#include "compiler/r600/isa/validate.h"
#include "kmd_shim/virtual/shader/shader_core.h"
#include "tests/compiler/r600/isa/builders.h"

namespace teracl::vgpu::test {

using namespace r600;
using namespace r600::test;

using Words = std::vector<std::uint32_t>;

inline constexpr std::uint8_t kCached = 1;    // resources: `data` by bytes,
inline constexpr std::uint8_t kUncached = 2;  // the same uncached,
inline constexpr std::uint8_t kReturns = 3;   // and RAT 0's return buffer by dwords

inline std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

[[nodiscard]] CoreOptions waiving(std::initializer_list<Caution> cautions);

// One dword from the byte address in `address`.x to `to`.x.
[[nodiscard]] CfInstruction load(unsigned to, unsigned address, std::uint8_t resource = kCached);
// On RAT 0, at the dword index in `index`.x.
[[nodiscard]] CfInstruction access(RatOp op, unsigned index, unsigned from, bool marked = false);
[[nodiscard]] inline CfInstruction store(unsigned index, unsigned from, bool marked = false) {
  return access(RatOp::StoreTyped, index, from, marked);
}

class Rig {
 public:
  explicit Rig(const Chip& chip = cayman(), CoreOptions options = {});

  void set_code(const Words& words, ProgramResources resources);
  void set_groups(unsigned groups, unsigned items, unsigned lds_dwords = 0);

  // Neither waits nor flushes.
  DispatchCounts run(std::vector<CfInstruction> cf);
  // The message of the fault, or nothing.
  [[nodiscard]] std::string fault_of(std::vector<CfInstruction> cf);

  [[nodiscard]] Words first(std::size_t count) const { return {data.begin(), data.begin() + count}; }

  static constexpr std::uint32_t kDataAddress = 0x300000;

  const Chip& chip;
  ShaderCore core;
  Dispatch dispatch;
  Words constants = Words(1024);
  Words data = Words(16384);
  std::array<MappedBuffer, 4> buffers;  // code, constants, data and returns

 private:
  Words code_ = Words(4096);
  Words returns_ = Words(2 * 256 * 64);
};

}  // namespace teracl::vgpu::test
