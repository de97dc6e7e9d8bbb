#pragma once

// How each DataFormat lies in memory.

#include <array>
#include <cstdint>
#include <string_view>

#include "compiler/r600/isa/program.h"

namespace teracl::r600 {

struct FormatInfo {
  DataFormat format;
  std::string_view name;
  std::array<std::uint8_t, kChannels> bits;  // of x, y, z and w, from the least significant up; 0 if absent
  bool is_float = false;

  [[nodiscard]] constexpr unsigned bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8U; }
  [[nodiscard]] constexpr unsigned components() const {
    return bits[3] != 0 ? 4 : bits[2] != 0 ? 3 : bits[1] != 0 ? 2 : 1;
  }
};

inline constexpr auto kFormats = std::to_array<FormatInfo>({
    {DataFormat::F8, "8", {8}},
    {DataFormat::F4_4, "4_4", {4, 4}},
    {DataFormat::F3_3_2, "3_3_2", {2, 3, 3}},
    {DataFormat::F16, "16", {16}},
    {DataFormat::F16Float, "16_FLOAT", {16}, true},
    {DataFormat::F8_8, "8_8", {8, 8}},
    {DataFormat::F5_6_5, "5_6_5", {5, 6, 5}},
    {DataFormat::F6_5_5, "6_5_5", {5, 5, 6}},
    {DataFormat::F1_5_5_5, "1_5_5_5", {5, 5, 5, 1}},
    {DataFormat::F4_4_4_4, "4_4_4_4", {4, 4, 4, 4}},
    {DataFormat::F5_5_5_1, "5_5_5_1", {1, 5, 5, 5}},
    {DataFormat::F32, "32", {32}},
    {DataFormat::F32Float, "32_FLOAT", {32}, true},
    {DataFormat::F16_16, "16_16", {16, 16}},
    {DataFormat::F16_16Float, "16_16_FLOAT", {16, 16}, true},
    {DataFormat::F10_11_11Float, "10_11_11_FLOAT", {11, 11, 10}, true},
    {DataFormat::F2_10_10_10, "2_10_10_10", {10, 10, 10, 2}},
    {DataFormat::F8_8_8_8, "8_8_8_8", {8, 8, 8, 8}},
    {DataFormat::F10_10_10_2, "10_10_10_2", {2, 10, 10, 10}},
    {DataFormat::F32_32, "32_32", {32, 32}},
    {DataFormat::F32_32Float, "32_32_FLOAT", {32, 32}, true},
    {DataFormat::F16_16_16_16, "16_16_16_16", {16, 16, 16, 16}},
    {DataFormat::F16_16_16_16Float, "16_16_16_16_FLOAT", {16, 16, 16, 16}, true},
    {DataFormat::F32_32_32_32, "32_32_32_32", {32, 32, 32, 32}},
    {DataFormat::F32_32_32_32Float, "32_32_32_32_FLOAT", {32, 32, 32, 32}, true},
    {DataFormat::F8_8_8, "8_8_8", {8, 8, 8}},
    {DataFormat::F16_16_16, "16_16_16", {16, 16, 16}},
    {DataFormat::F16_16_16Float, "16_16_16_FLOAT", {16, 16, 16}, true},
    {DataFormat::F32_32_32, "32_32_32", {32, 32, 32}},
    {DataFormat::F32_32_32Float, "32_32_32_FLOAT", {32, 32, 32}, true},
});

// Null for a number that names no format.
[[nodiscard]] constexpr const FormatInfo* find_format(DataFormat format) {
  for (const FormatInfo& row : kFormats) {
    if (row.format == format) return &row;
  }
  return nullptr;
}

}  // namespace teracl::r600
