#pragma once

// The read-modify-write operations that LDS and the RATs share.

#include <algorithm>
#include <cstdint>

namespace teracl::vgpu {

// In the order of the LDS opcodes, which the RAT opcodes nearly follow.
enum class Atomic : std::uint8_t {
  Add,
  Sub,
  ReverseSub,
  Increment,
  Decrement,
  MinInt,
  MaxInt,
  MinUint,
  MaxUint,
  And,
  Or,
  Xor,
  MaskOr,
  Exchange,
  CompareExchange = 0x10,
};

// `control` is the mask to clear, or the value to compare with.
constexpr std::uint32_t apply(Atomic op, std::uint32_t old, std::uint32_t value, std::uint32_t control) {
  switch (op) {
    case Atomic::Add: return old + value;
    case Atomic::Sub: return old - value;
    case Atomic::ReverseSub: return value - old;
    case Atomic::Increment: return old >= value ? 0 : old + 1;
    case Atomic::Decrement: return old == 0 || old > value ? value : old - 1;
    case Atomic::MinInt: return std::min<std::int32_t>(old, value);
    case Atomic::MaxInt: return std::max<std::int32_t>(old, value);
    case Atomic::MinUint: return std::min(old, value);
    case Atomic::MaxUint: return std::max(old, value);
    case Atomic::And: return old & value;
    case Atomic::Or: return old | value;
    case Atomic::Xor: return old ^ value;
    case Atomic::MaskOr: return (old & ~control) | value;
    case Atomic::Exchange: return value;
    case Atomic::CompareExchange: return old == control ? value : old;
  }
  return old;
}

}  // namespace teracl::vgpu
