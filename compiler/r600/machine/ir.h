#pragma once

// The form that the machine passes work on: straight-line blocks in the order of the final code, over 32-bit variables.
// Selection defines each variable once, but for the inputs of phis; coalescing merges them. Later passes only add
// detail: channels, then groups and clauses, then registers.

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "compiler/r600/abi.h"
#include "compiler/r600/isa/program.h"

namespace teracl::r600::machine {

using Variable = std::uint32_t;
inline constexpr Variable kNoVariable = ~Variable{0};

// One bit for each of x, y, z and w.
using ChannelMask = std::uint8_t;
inline constexpr ChannelMask kAllChannels = 0xF;

// The hardware writes the local id to R0 and the group id to R1, whether or not they are read. A frame of private
// memory follows them, in one channel.
inline constexpr unsigned kKernelInputGprs = 2;
inline constexpr unsigned kFrameChannel = 3;

struct VariableInfo {
  static constexpr std::uint8_t kUnallocated = 0xFF;

  ChannelMask channels = kAllChannels;  // where it may live; a single one once its definition is scheduled
  Variable tuple = kNoVariable;         // variables with the same value here share a register, in different channels
  std::uint8_t gpr = kUnallocated;
  bool is_input = false;  // the hardware defines it, in its register, before the first block

  [[nodiscard]] unsigned channel() const { return std::countr_zero(channels); }
  [[nodiscard]] bool is_pinned() const { return std::has_single_bit(channels); }
};

struct Operand {
  enum class Kind : std::uint8_t { Undefined, Variable, Immediate, Argument, Special, Previous };

  Kind kind = Kind::Undefined;
  bool neg = false;
  bool abs = false;
  std::uint32_t value = 0;  // a Variable, bits, a dword of the constant buffers, a Special or the previous group's slot

  static constexpr Operand variable(Variable which) { return {.kind = Kind::Variable, .value = which}; }
  static constexpr Operand immediate(std::uint32_t bits) { return {.kind = Kind::Immediate, .value = bits}; }
  static constexpr Operand argument(unsigned dword, unsigned bank = abi::kArgumentBank) {
    return {.kind = Kind::Argument, .value = (bank * abi::kMaxArgumentWords) + dword};
  }
  static constexpr Operand special(Special which) {
    return {.kind = Kind::Special, .value = static_cast<std::uint32_t>(which)};
  }

  [[nodiscard]] constexpr bool is_variable() const { return kind == Kind::Variable; }
  [[nodiscard]] constexpr Operand unmodified() const { return {.kind = kind, .value = value}; }
  bool operator==(const Operand&) const = default;
};

// Kinds of memory, one bit each. Accesses to different ones never overlap.
using Domains = std::uint16_t;
[[nodiscard]] constexpr Domains domain_of(abi::Window window) { return 1U << abi::rat(window); }
inline constexpr Domains kWindowDomains = (1U << abi::kWindowCount) - 1;
inline constexpr Domains kLocalDomain = 1U << abi::kWindowCount;
inline constexpr Domains kReturnDomain = kLocalDomain << 1;
inline constexpr Domains kSpillDomain = kLocalDomain << 2;
inline constexpr Domains kExportDomain = kLocalDomain << 3;
inline constexpr Domains kFrameDomain = kLocalDomain << 4;

// An operation on two or four slots has the sources of each slot in turn, and a result for each. A replicated one has
// them once. An LDS operation has its result itself until constrain_operands gives it to a pop.
// A MOV that reads or writes kFrameDomain has an index as its second source. If that is no immediate,
// constrain_operands moves it to a MOVA_INT.
struct Alu {
  AluOp op = AluOp::Mov;
  OutputModifier output_modifier = OutputModifier::None;
  bool clamp = false;
};

// Its sources are an address or four coordinates, and its results the components.
struct Load {
  Fetch fetch;             // without registers and selects
  bool coherent = false;   // it must see earlier stores. No load may see later ones.
  bool is_lookup = false;  // it is likely to hit the cache, whatever its address
};

// Its sources are the data's four channels, then the index.
struct Store {
  static constexpr unsigned kIndexSource = 4;
  RatAccess access;        // without registers and acknowledgement
  bool is_unread = false;  // no load needs to wait for it
};

// Every earlier store to the domains that it writes has landed.
struct WaitForStores {};

struct Instruction {
  std::variant<Alu, Load, Store, Export, WaitForStores> action = Alu{};
  std::vector<Operand> sources{};
  std::array<Variable, kChannels> results{kNoVariable, kNoVariable, kNoVariable, kNoVariable};
  Domains reads = 0;
  Domains writes = 0;
  std::uint32_t spill_slot = 0;  // in kSpillDomain, where different slots never overlap

  // A guess at the clocks for which it keeps a unit busy: that of fetches, of local memory or, in vain, memory itself.
  float unit_clocks = 0;

  // The scheduler's decisions.
  std::uint8_t slot = 0;      // that holds the result, or the first of a pair
  bool joins_group = false;   // of the instruction before it
  bool joins_clause = false;  // likewise

  template <typename Action>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Action>(action);
  }
  // NOP for what is not an ALU operation.
  [[nodiscard]] AluOp op() const { return is<Alu>() ? std::get<Alu>(action).op : AluOp::Nop; }
  // A MOV from one variable to another that changes no bit.
  [[nodiscard]] bool is_copy() const;
  // Sets the execute mask for its block's exit.
  [[nodiscard]] bool is_predicate() const { return info(op()).has(kPredicate); }
  [[nodiscard]] bool is_pop() const;
  [[nodiscard]] bool uses_frame() const { return ((reads | writes) & kFrameDomain) != 0; }
  // It completes the instruction before it, in the very next group.
  [[nodiscard]] bool follows_at_once() const;

  template <typename Visitor>
  void for_each_read(Visitor visit) const {
    for (const Operand& source : sources) {
      if (source.is_variable()) visit(source.value);
    }
  }
  template <typename Visitor>
  void for_each_result(Visitor visit) const {
    for (const Variable result : results) {
      if (result != kNoVariable) visit(result);
    }
  }
};

[[nodiscard]] Instruction make_alu(AluOp op, Variable result, std::vector<Operand> sources);
[[nodiscard]] Instruction make_copy(Variable result, Operand source);
// Reads `bytes` (1, 2, 4, 8 or 16) at an index into a fetch resource. The caller adds the results.
[[nodiscard]] Instruction make_load(unsigned resource, unsigned bytes, Operand index, unsigned offset, Domains domain,
                                    bool coherent);
[[nodiscard]] Instruction make_store(RatOp op, abi::Window window, Operand index,
                                     const std::array<Operand, kChannels>& data, Domains domains);
// The operation that stores whole dwords.
[[nodiscard]] RatOp plain_store(Family family);

// What follows a block. Before If and Break, its last instruction is the predicate.
enum class Exit : std::uint8_t { If, Else, EndIf, Loop, EndLoop, Break, End };

struct Block {
  std::vector<Instruction> instructions{};
  Exit exit = Exit::End;
  bool is_rare = false;  // few waves run it
  unsigned rounds = 0;   // of the loop that its Break leaves, if they are known
};

// No variable holds anything of use before its first definition in this order of blocks, so one that is carried round
// a loop is also defined before it.
struct Shader {
  std::vector<Block> blocks;
  std::vector<VariableInfo> variables;
  Variable spill_index = kNoVariable;  // the dword index of this item's spill area, defined early in the first block
  unsigned frame_registers = 0;

  Variable add_variable(VariableInfo variable = {});
};

// How many loops surround each block.
[[nodiscard]] std::vector<unsigned> loop_depths(const Shader& shader);
// The blocks' indices, those of the deepest loops first.
[[nodiscard]] std::vector<unsigned> blocks_by_loop_depth(const Shader& shader);
[[nodiscard]] std::vector<unsigned> definition_counts(const Shader& shader);

[[nodiscard]] std::string to_string(const Shader& shader);

}  // namespace teracl::r600::machine
