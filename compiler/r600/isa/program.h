#pragma once

// Machine code as plain data: a list of control-flow instructions, each holding its clause. Addresses, literal
// positions and kcache selectors exist only in the words (encoding.h).

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/r600/isa/opcodes.h"

namespace teracl::r600 {

inline constexpr unsigned kChannels = 4;
inline constexpr unsigned kTransSlot = 4;
inline constexpr unsigned kGprs = 128;
inline constexpr unsigned kFirstClauseTemporary = 124;  // R124 to R127 die at the end of an ALU clause

// The values are the hardware's source selectors.
enum class Special : std::uint8_t {
  QueueA = 219,  // the head of an LDS result queue
  QueueB = 220,
  PopQueueA = 221,
  PopQueueB = 222,
  WaveId = 231,
  SimdId = 232,
  EngineId = 233,
  DoubleOneLow = 244,
  DoubleOneHigh = 245,
  DoubleHalfLow = 246,
  DoubleHalfHigh = 247,
  Zero = 248,
  FloatOne = 249,
  IntOne = 250,
  IntMinusOne = 251,
  FloatHalf = 252,
  PreviousVector = 254,  // the previous group's result in the slot that `channel` names
  PreviousScalar = 255,  // the previous group's result in slot t
};

// Which CF index register is added to a constant buffer's, resource's, sampler's or RAT's number.
enum class IndexMode : std::uint8_t { None, Index0, Index1 };

struct Source {
  enum class Kind : std::uint8_t { Gpr, Constant, Literal, Special };

  std::uint32_t value = static_cast<std::uint32_t>(Special::Zero);  // register, vec4 index, bits or Special
  Kind kind = Kind::Special;
  std::uint8_t channel = 0;
  std::uint8_t bank = 0;  // a constant's buffer
  IndexMode bank_index = IndexMode::None;
  bool neg = false;  // applied after `abs`
  bool abs = false;
  bool relative = false;  // the address register is added to the register's number

  static constexpr Source gpr(unsigned index, unsigned channel) {
    return {.value = index, .kind = Kind::Gpr, .channel = static_cast<std::uint8_t>(channel)};
  }
  // The clause must lock it: see lock_constant.
  static constexpr Source constant(unsigned bank, unsigned vec4_index, unsigned channel) {
    return {.value = vec4_index,
            .kind = Kind::Constant,
            .channel = static_cast<std::uint8_t>(channel),
            .bank = static_cast<std::uint8_t>(bank)};
  }
  static constexpr Source literal(std::uint32_t bits) { return {.value = bits, .kind = Kind::Literal}; }
  static constexpr Source special(Special which, unsigned channel = 0) {
    return {.value = static_cast<std::uint32_t>(which), .channel = static_cast<std::uint8_t>(channel)};
  }
  // The previous group's result in a slot.
  static constexpr Source previous(unsigned slot) {
    return slot == kTransSlot ? special(Special::PreviousScalar) : special(Special::PreviousVector, slot);
  }
  // An inline constant if there is one with these bits, otherwise a literal.
  static constexpr Source immediate(std::uint32_t bits) {
    switch (bits) {
      case 0: return special(Special::Zero);
      case 1: return special(Special::IntOne);
      case 0xFFFFFFFF: return special(Special::IntMinusOne);
      case 0x3F800000: return special(Special::FloatOne);
      case 0x3F000000: return special(Special::FloatHalf);
      default: return literal(bits);
    }
  }

  [[nodiscard]] constexpr bool is(Special which) const {
    return kind == Kind::Special && value == static_cast<std::uint32_t>(which);
  }
  [[nodiscard]] constexpr bool is_previous() const {
    return is(Special::PreviousVector) || is(Special::PreviousScalar);
  }
  [[nodiscard]] constexpr bool is_queue() const {
    return is(Special::QueueA) || is(Special::QueueB) || is(Special::PopQueueA) || is(Special::PopQueueB);
  }
  bool operator==(const Source&) const = default;
};

struct Destination {
  std::uint8_t gpr = 0;      // for MOVA_INT on Cayman, a MovaTarget
  std::uint8_t channel = 0;  // in a vector slot, that slot
  bool write = true;         // only Op2 can do without; the result still reaches PV or PS
  bool relative = false;

  bool operator==(const Destination&) const = default;
};

enum class MovaTarget : std::uint8_t { AddressRegister = 0, CfIndex0 = 2, CfIndex1 = 3 };
enum class OutputModifier : std::uint8_t { None, Times2, Times4, Half };
enum class Predication : std::uint8_t { Off = 0, IfZero = 2, IfOne = 3 };

struct AluInstruction {
  AluOp op = AluOp::Nop;
  Destination dst{};
  std::array<Source, 3> src{};
  std::uint8_t bank_swizzle = 0;  // see assign_bank_swizzles
  OutputModifier output_modifier = OutputModifier::None;
  bool clamp = false;
  Predication predication = Predication::Off;
  bool update_predicate = false;
  bool update_execute_mask = false;
  std::uint8_t lds_offset = 0;  // dwords from the first address to the second, for the _REL forms

  [[nodiscard]] constexpr bool writes_gpr() const {
    return dst.write && info(op).encoding != AluEncoding::Lds && info(op).sources != 0 && op != AluOp::MovaInt;
  }
  [[nodiscard]] constexpr std::span<const Source> sources() const { return {src.data(), info(op).sources}; }
  bool operator==(const AluInstruction&) const = default;
};

// Slots x, y, z, w and t. All reads precede all writes.
struct AluGroup {
  std::array<std::optional<AluInstruction>, 5> slots{};

  bool operator==(const AluGroup&) const = default;
};

// A window of a constant buffer that an ALU clause can read: `lines` lines of 16 vec4, from `line` on.
struct KcacheSet {
  std::uint8_t bank = 0;
  std::uint8_t line = 0;
  std::uint8_t lines = 0;  // 0 (unused), 1 or 2
  IndexMode bank_index = IndexMode::None;

  bool operator==(const KcacheSet&) const = default;
};
inline constexpr unsigned kKcacheLineVec4s = 16;

// Using set 2 or 3, or a bank index, makes the assembler put ALU_EXTENDED in front of the clause.
using KcacheSets = std::array<KcacheSet, 4>;

enum class Select : std::uint8_t { X, Y, Z, W, Zero, One, Masked = 7 };
using Swizzle = std::array<Select, 4>;
inline constexpr Swizzle kIdentitySwizzle{Select::X, Select::Y, Select::Z, Select::W};

// The hardware's numbers, shared by fetch instructions, resources and colour targets. As in AMD's names, the widths of
// a packed format run from the most significant bits down.
enum class DataFormat : std::uint8_t {
  Invalid = 0,
  F8 = 1,
  F4_4 = 2,
  F3_3_2 = 3,
  F16 = 5,
  F16Float = 6,
  F8_8 = 7,
  F5_6_5 = 8,
  F6_5_5 = 9,
  F1_5_5_5 = 10,
  F4_4_4_4 = 11,
  F5_5_5_1 = 12,
  F32 = 13,
  F32Float = 14,
  F16_16 = 15,
  F16_16Float = 16,
  F10_11_11Float = 22,
  F2_10_10_10 = 25,
  F8_8_8_8 = 26,
  F10_10_10_2 = 27,
  F32_32 = 29,
  F32_32Float = 30,
  F16_16_16_16 = 31,
  F16_16_16_16Float = 32,
  F32_32_32_32 = 34,
  F32_32_32_32Float = 35,
  F8_8_8 = 44,
  F16_16_16 = 45,
  F16_16_16Float = 46,
  F32_32_32 = 47,
  F32_32_32Float = 48,
};

enum class NumberFormat : std::uint8_t { Normalized, Integer, Scaled };
enum class FetchType : std::uint8_t { VertexData, InstanceData, NoIndexOffset };

// The address is the resource's base + index x the resource's stride + offset.
struct VertexFields {
  FetchType type = FetchType::NoIndexOffset;
  std::uint16_t offset = 0;
  bool use_resource_format = false;  // instead of the next four fields
  DataFormat format = DataFormat::F32;
  NumberFormat number = NumberFormat::Integer;
  bool is_signed = false;
  bool no_zero = false;  // SRF_MODE_ALL
  std::uint8_t endian_swap = 0;
  bool no_stride = false;             // CONST_BUF_NO_STRIDE
  std::uint8_t mega_fetch_bytes = 0;  // Evergreen only: 1 to 64, or 0 to leave the field empty
  bool mega_fetch = false;            // Evergreen only

  bool operator==(const VertexFields&) const = default;
};

struct TextureFields {
  std::uint8_t sampler = 0;
  IndexMode sampler_index = IndexMode::None;
  std::array<bool, 4> normalized{};     // per coordinate
  std::array<std::int8_t, 3> offset{};  // in half texels
  std::int8_t lod_bias = 0;
  std::uint8_t modifier = 0;  // INST_MOD

  bool operator==(const TextureFields&) const = default;
};

struct Fetch {
  FetchOp op = FetchOp::Vfetch;
  std::uint8_t resource = 0;  // counted from the stage's first
  IndexMode resource_index = IndexMode::None;
  std::uint8_t src_gpr = 0;
  Swizzle src_select = kIdentitySwizzle;  // a vertex fetch has only the first, its index
  std::uint8_t dst_gpr = 0;
  Swizzle dst_select = kIdentitySwizzle;  // for each channel of the register, the component that it receives
  VertexFields vertex{};                  // whichever the opcode's kind calls for
  TextureFields texture{};

  bool operator==(const Fetch&) const = default;
};

// MEM_RAT and MEM_RAT_CACHELESS.
struct RatAccess {
  RatOp op = RatOp::StoreTyped;
  std::uint8_t rat = 0;
  IndexMode rat_index = IndexMode::None;
  std::uint8_t data_gpr = 0;
  std::uint8_t index_gpr = 0;  // x for a buffer; x, y and z for an image
  std::uint8_t component_mask = 1;
  bool indexed = true;        // WRITE_IND
  bool acknowledged = false;  // the _ACK types
  bool mark = false;          // WAIT_ACK waits for it
  std::uint8_t element_size = 0;
  std::uint16_t array_size = 0;
  std::uint8_t burst = 1;

  bool operator==(const RatAccess&) const = default;
};

enum class ExportType : std::uint8_t { Pixel, Position, Parameter };

struct Export {
  ExportType type = ExportType::Pixel;
  std::uint16_t array_base = 0;
  std::uint8_t gpr = 0;
  Swizzle select = kIdentitySwizzle;
  std::uint8_t element_size = 3;
  std::uint8_t burst = 1;

  bool operator==(const Export&) const = default;
};

// The opcode's kind says which group of members counts.
struct CfInstruction {
  CfOp op = CfOp::Nop;

  // An index into Program::cf; docs/hardware.md says where each instruction points. For WAIT_ACK, the number of
  // acknowledgements that may stay outstanding.
  std::uint32_t target = 0;
  std::uint8_t pop_count = 0;

  KcacheSets kcache{};
  std::vector<AluGroup> groups{};

  std::vector<Fetch> fetches{};

  RatAccess rat{};

  Export exported{};

  bool barrier = true;
  bool end_of_program = false;  // Evergreen only, and not on an ALU clause
  bool valid_pixel_mode = false;
  bool whole_quad_mode = false;

  [[nodiscard]] bool has_target() const {
    return info(op).kind == CfKind::Flow && op != CfOp::Nop && op != CfOp::WaitAck && op != CfOp::End;
  }
  bool operator==(const CfInstruction&) const = default;
};

struct Program {
  std::vector<CfInstruction> cf;

  bool operator==(const Program&) const = default;
};

}  // namespace teracl::r600
