#pragma once

// The opcodes of instruction_table.h, and what the encoder, scheduler, validator and virtual card know of each.

#include <array>
#include <cstdint>
#include <string_view>

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/isa/instruction_table.h"

namespace teracl::r600 {

#define TERACL_R600_ENUMERATOR(op, ...) op,
enum class AluOp : std::uint8_t { TERACL_R600_ALU_OPS(TERACL_R600_ENUMERATOR) };
enum class CfOp : std::uint8_t { TERACL_R600_CF_OPS(TERACL_R600_ENUMERATOR) };
enum class FetchOp : std::uint8_t { TERACL_R600_FETCH_OPS(TERACL_R600_ENUMERATOR) };
enum class RatOp : std::uint8_t { TERACL_R600_RAT_OPS(TERACL_R600_ENUMERATOR) };
#undef TERACL_R600_ENUMERATOR

// The slots of a group that one operation takes. In each of them stands an instruction with that opcode.
enum class Slots : std::uint8_t {
  None,            // the family lacks it
  Any,             // one of x, y, z, w and t
  Vector,          // one of x, y, z and w
  Trans,           // t
  Pair,            // x and y, or z and w
  Four,            // x, y, z and w, each with its own sources
  Replicated,      // x, y, z and optionally w, all with the same sources
  ReplicatedFour,  // x, y, z and w, all with the same sources
};

// Op2 has source `abs`, a write mask, an output modifier and the predicate updates. Op3 has a third source instead,
// and always writes. Lds has neither a destination nor any modifier.
enum class AluEncoding : std::uint8_t { Op2, Op3, Lds };

inline constexpr unsigned kFloatSources = 1U << 0;  // `neg` and `abs` apply
inline constexpr unsigned kFloatResult = 1U << 1;   // `clamp` and the output modifier apply
inline constexpr unsigned kFloat = kFloatSources | kFloatResult;
inline constexpr unsigned kCommutative = 1U << 2;  // in its first two sources
inline constexpr unsigned kPredicate = 1U << 3;    // can update the predicate and the execute mask
inline constexpr unsigned kDouble = 1U << 4;       // needs Chip::fp64; `neg` and `abs` apply to a high word
inline constexpr unsigned kNeedsFma = 1U << 5;     // needs Chip::fma
inline constexpr unsigned kFillsQueueA = 1U << 6;
inline constexpr unsigned kFillsQueueB = 1U << 7;

struct AluOpInfo {
  std::string_view name;
  AluEncoding encoding;
  std::uint8_t code;
  std::uint8_t sources;
  Slots evergreen;
  Slots cayman;
  unsigned flags;

  [[nodiscard]] constexpr bool has(unsigned any_of) const { return (flags & any_of) != 0; }
  [[nodiscard]] constexpr Slots slots(Family family) const { return family == Family::Cayman ? cayman : evergreen; }
  [[nodiscard]] constexpr bool exists_on(const Chip& chip) const {
    return slots(chip.family) != Slots::None && (chip.fp64 || !has(kDouble)) && (chip.fma || !has(kNeedsFma));
  }
};

enum class Families : std::uint8_t { Both, EvergreenOnly, CaymanOnly };

[[nodiscard]] constexpr bool includes(Families families, Family family) {
  return families != (family == Family::Cayman ? Families::EvergreenOnly : Families::CaymanOnly);
}

enum class CfKind : std::uint8_t { Flow, Alu, Fetch, Export, Rat };

struct CfOpInfo {
  std::string_view name;
  std::uint8_t code;
  CfKind kind;
  Families families;
};

enum class FetchKind : std::uint8_t { Vertex, Texture };

struct FetchOpInfo {
  std::string_view name;
  std::uint8_t code;
  FetchKind kind;
};

struct RatOpInfo {
  std::string_view name;
  std::uint8_t code;
  Families families;

  // Whether the old value goes to the RAT's return buffer.
  [[nodiscard]] constexpr bool returns() const { return code >= 32; }
};

#define TERACL_R600_ROW(op, name, encoding, code, sources, evergreen, cayman, flags) \
  {name, AluEncoding::encoding, code, sources, Slots::evergreen, Slots::cayman, flags},
inline constexpr auto kAluOps = std::to_array<AluOpInfo>({TERACL_R600_ALU_OPS(TERACL_R600_ROW)});
#undef TERACL_R600_ROW

#define TERACL_R600_ROW(op, name, code, kind, families) {name, code, CfKind::kind, Families::families},
inline constexpr auto kCfOps = std::to_array<CfOpInfo>({TERACL_R600_CF_OPS(TERACL_R600_ROW)});
#undef TERACL_R600_ROW

#define TERACL_R600_ROW(op, name, code, kind) {name, code, FetchKind::kind},
inline constexpr auto kFetchOps = std::to_array<FetchOpInfo>({TERACL_R600_FETCH_OPS(TERACL_R600_ROW)});
#undef TERACL_R600_ROW

#define TERACL_R600_ROW(op, name, code, families) {name, code, Families::families},
inline constexpr auto kRatOps = std::to_array<RatOpInfo>({TERACL_R600_RAT_OPS(TERACL_R600_ROW)});
#undef TERACL_R600_ROW

[[nodiscard]] constexpr const AluOpInfo& info(AluOp op) { return kAluOps[static_cast<std::size_t>(op)]; }
[[nodiscard]] constexpr const CfOpInfo& info(CfOp op) { return kCfOps[static_cast<std::size_t>(op)]; }
[[nodiscard]] constexpr const FetchOpInfo& info(FetchOp op) { return kFetchOps[static_cast<std::size_t>(op)]; }
[[nodiscard]] constexpr const RatOpInfo& info(RatOp op) { return kRatOps[static_cast<std::size_t>(op)]; }

}  // namespace teracl::r600
