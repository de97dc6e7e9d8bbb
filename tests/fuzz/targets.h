#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

// Each target gives any bytes to one parser. A refusal is a right answer; any other exception is a finding.
namespace teracl::fuzz {

using Bytes = std::span<const std::byte>;

struct Target {
  std::string_view name;
  void (*run)(Bytes input);
};

[[nodiscard]] std::span<const Target> targets();

// The input of the binary target that stands for this program binary: all of it but the bitcode.
[[nodiscard]] std::vector<std::byte> without_bitcode(Bytes binary, std::string_view bitcode);

// The program whose bitcode the binary target puts back.
inline constexpr std::string_view kBinarySource = "kernel void k(global int* p) { *p = 1; }";

}  // namespace teracl::fuzz
