#pragma once

// The registers that the card knows: those that Mesa or TeraCL writes on the way to a dispatch. Linux allows them all.

#include <cstdint>
#include <string_view>

#include "compiler/r600/isa/chip.h"

namespace teracl::vgpu {

// Byte addresses of the registers that the card acts on.
namespace reg {
constexpr std::uint32_t kWaitUntil = 0x8040;
constexpr std::uint32_t kPrimitiveType = 0x8958;
constexpr std::uint32_t kNumIndices = 0x8970;
constexpr std::uint32_t kComputeStart = 0x899C;
constexpr std::uint32_t kThreadGroupSize = 0x89AC;
constexpr std::uint32_t kSqConfig = 0x8C00;
constexpr std::uint32_t kGprResourceMgmt1 = 0x8C04;
constexpr std::uint32_t kGprResourceMgmt3 = 0x8C0C;
constexpr std::uint32_t kThreadResourceMgmt2 = 0x8C1C;
constexpr std::uint32_t kStackResourceMgmt3 = 0x8C28;
constexpr std::uint32_t kDynGprControl = 0x8D8C;
constexpr std::uint32_t kLdsResourceMgmt = 0x8E2C;
constexpr std::uint32_t kBorderColorIndex = 0xA464;
constexpr std::uint32_t kBorderColorRed = 0xA468;
constexpr std::uint32_t kTargetMask = 0x28238;
constexpr std::uint32_t kComputeInputControl = 0x286E8;
constexpr std::uint32_t kNumThread = 0x286EC;
constexpr std::uint32_t kLdsMgmt = 0x286FC;
constexpr std::uint32_t kDynGprLimit = 0x28838;
constexpr std::uint32_t kProgramStart = 0x288D0;
constexpr std::uint32_t kProgramResources = 0x288D4;
constexpr std::uint32_t kProgramResources2 = 0x288D8;
constexpr std::uint32_t kLdsAlloc = 0x288E8;
constexpr std::uint32_t kGsMode = 0x28A40;
constexpr std::uint32_t kShaderStagesEnable = 0x28B54;
constexpr std::uint32_t kImmediateBase = 0x28B9C;
constexpr std::uint32_t kConstantCache = 0x28F40;
constexpr std::uint32_t kConstantBufferSize = 0x28FC0;

// The registers that all twelve colour targets have, in address order.
enum class Color : std::uint32_t { Base, Pitch, Slice, View, Info, Attrib, Dim };

constexpr std::uint32_t color(unsigned target, Color field) {
  return (target < 8 ? 0x28C60 + 0x3C * target : 0x28E40 + 0x1C * (target - 8)) + 4 * static_cast<std::uint32_t>(field);
}
}  // namespace reg

// One register, or a numbered run of them that share a name.
struct RegisterInfo {
  enum class Kind : std::uint8_t {
    Value,
    Ignored,
    Address,  // in units of 256 bytes from the start of the buffer that the next relocation names
    Tiling,   // consumes a relocation, and ignores it
  };
  enum class Chips : std::uint8_t { All, Evergreen, Cayman };

  std::string_view name;
  std::uint32_t address;
  std::uint32_t count = 1;
  Chips chips = Chips::All;
  Kind kind = Kind::Value;
  std::uint32_t stride = 4;
};

// Null for a register that the family lacks or the card does not know.
[[nodiscard]] const RegisterInfo* find_register(r600::Family family, std::uint32_t address);

}  // namespace teracl::vgpu
