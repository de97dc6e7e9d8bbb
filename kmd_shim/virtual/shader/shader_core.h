#pragma once

// The virtual card's shader core: runs one DISPATCH_DIRECT of machine code, and models the caches around it.

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "compiler/r600/isa/chip.h"

namespace teracl::vgpu {

// Assumptions of the worst, where the hardware promises nothing. All hold unless waived.
enum class Caution : std::uint8_t {
  StaleReads,      // a cached read misses every write since that cache's last invalidation
  LateStores,      // a store lands only at WAIT_ACK, or much later
  Poison,          // unwritten registers and LDS hold rubbish
  Approximations,  // reciprocals, roots, exp, log, sin and cos are as bad as they may be
  OutOfRange,      // a fetch past its resource gives rubbish, and a store past its RAT or LDS is a fault
  Alignment,       // likewise for a fetch or an LDS access that is not aligned to its components
  LostReturns,     // a returning RAT operation without an acknowledgement is a fault; if waived, it returns nothing
  GroupCount,      // an axis has no more groups than Mesa advertises
  StackReserve,    // the rest are the validator's cautious rules
  PushBefore,
  LdsSlots,
  LoneBarrier,
  ProgramEnd,
  CfFlags,
  IntegerModifiers,
};
inline constexpr std::array<std::string_view, 15> kCautionNames{
    "stale-reads", "late-stores",  "poison",      "approximations", "out-of-range",
    "alignment",   "lost-returns", "group-count", "stack-reserve",  "push-before",
    "lds-slots",   "lone-barrier", "program-end", "cf-flags",       "integer-modifiers"};

struct CoreOptions {
  std::bitset<kCautionNames.size()> waived{};  // indexed by Caution
  std::uint64_t seed = 1;                      // of the waves' order and of the poison
  unsigned threads = 0;                        // 0: one per core
  // The watchdog: how many ALU groups and CF instructions the waves of one group may execute.
  std::uint64_t max_group_steps = std::uint64_t{1} << 28;
  std::string corrupt{};  // a name from features_used(), to be executed wrongly; other names are ignored

  [[nodiscard]] bool holds(Caution caution) const { return !waived[static_cast<std::size_t>(caution)]; }
};

// A buffer of the submission. The core touches no other memory.
struct MappedBuffer {
  std::uint64_t address = 0;  // on the card; a multiple of 4096
  std::span<std::byte> bytes;
  bool writable = true;
};

// The CB_COLORn registers and CB_IMMEDn_BASE.
struct RatRegisters {
  std::uint32_t base = 0, pitch = 0, slice = 0, view = 0, info = 0, attrib = 0, dim = 0, immediate_base = 0;
};

// ALU_CONST_CACHE_LS_n and ALU_CONST_BUFFER_SIZE_LS_n.
struct ConstantBufferRegisters {
  std::uint32_t base = 0, size = 0;
};

// Raw register values, after relocation. Zero stands for one that was never set.
struct Dispatch {
  std::array<std::uint32_t, 3> groups{};       // from the packet
  std::array<std::uint32_t, 3> first_group{};  // VGT_COMPUTE_START_X, Y, Z
  std::array<std::uint32_t, 3> group_size{};   // SPI_COMPUTE_NUM_THREAD_X, Y, Z
  std::uint32_t program_start = 0;             // SQ_PGM_START_LS
  std::uint32_t program_resources = 0;         // SQ_PGM_RESOURCES_LS
  std::uint32_t program_resources_2 = 0;       // SQ_PGM_RESOURCES_LS_2
  std::uint32_t lds_alloc = 0;                 // SQ_LDS_ALLOC
  std::uint32_t target_mask = 0;               // CB_TARGET_MASK
  std::array<RatRegisters, 12> rats{};
  std::array<ConstantBufferRegisters, 16> constant_buffers{};
  std::array<std::array<std::uint32_t, 8>, 176> resources{};     // slots 816 to 991
  std::array<std::array<std::uint32_t, 3>, 18> samplers{};       // slots 90 to 107
  std::array<std::array<std::uint32_t, 4>, 18> border_colors{};  // TD_CS_BORDER_COLOR_*, by sampler
  std::span<const MappedBuffer> buffers;
};

// Instructions are counted once for each wave that executes them.
struct DispatchCounts {
  std::uint64_t cycles = 0;         // an estimate: see docs/hardware.md
  std::uint64_t memory_cycles = 0;  // what the estimate would be if only memory bandwidth counted
  std::uint64_t alu_groups = 0;
  std::uint64_t alu_slots = 0;       // without NOPs
  std::uint64_t alu_move_slots = 0;  // the MOVs among them
  std::uint64_t lds_operations = 0;
  std::uint64_t fetches = 0;
  std::uint64_t stores = 0;  // RAT instructions, atomics included
  std::uint64_t clauses = 0;
  std::uint64_t cf_instructions = 0;
  std::uint64_t fetched_bytes = 0;  // by active lanes
  std::uint64_t stored_bytes = 0;
  std::uint64_t memory_bytes = 0;  // an estimate of what passes the caches
  std::uint64_t waves = 0;
  unsigned gprs = 0;
  unsigned waves_per_simd = 0;  // that registers and LDS leave room for
};

// The counts as the members of a JSON object, without its braces.
[[nodiscard]] std::string json_members(const DispatchCounts& counts);

// The code or its state breaks a rule. The message names the instruction and the rule.
class ShaderFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The dispatch would never end: a real card would be reset.
class ShaderHang : public ShaderFault {
 public:
  using ShaderFault::ShaderFault;
};

enum class ReadCache : std::uint8_t { Texture, Vertex, Constant };

// One for each card, used by one thread at a time. It leaves the caller's floating-point mode as it was, and keeps no
// thread between calls.
//
// Stores go straight into the buffers' bytes, but the core keeps each written page's old contents, and shows those to
// every reader that is not yet entitled to the new ones. A later dispatch's cached read is entitled after
// wait_until_idle, flush_stores and invalidate, in that order; an uncached one after the first two.
class ShaderCore {
 public:
  ShaderCore(const r600::Chip& chip, CoreOptions options);
  ~ShaderCore();

  // Throws ShaderFault, after which memory holds whatever was stored until then.
  DispatchCounts run(const Dispatch& dispatch);

  // CS_PARTIAL_FLUSH and its kin.
  void wait_until_idle();
  // The colour cache's flush. It covers the dispatches that have been waited for.
  void flush_stores();
  void invalidate(ReadCache cache);
  // No dispatch follows in this submission, so what the read caches would miss need not be kept.
  void end_dispatches();
  // The end of a submission, where the kernel driver does all of the above. Only after it may buffers move or go.
  void end_submission();

  // For the command processor's own accesses (copies and events) at `offset` in a buffer, which the caller has checked.
  // A read misses the stores that are not flushed, and the read caches miss a write until they are invalidated.
  void read_memory(const MappedBuffer& buffer, std::size_t offset, std::span<std::byte> into);
  void write_memory(const MappedBuffer& buffer, std::size_t offset, std::span<const std::byte> from);

  // The opcodes, modifiers and formats executed so far, such as "alu.ADD_INT", "source.neg" and "fetch.format.32_32".
  [[nodiscard]] const std::set<std::string>& features_used() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace teracl::vgpu
