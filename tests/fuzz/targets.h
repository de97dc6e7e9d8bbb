#pragma once

#include <cstddef>
#include <span>
#include <string_view>

// Each target gives any bytes to one parser. A refusal is a right answer; any other exception is a finding.
namespace teracl::fuzz {

using Bytes = std::span<const std::byte>;

struct Target {
  std::string_view name;
  void (*run)(Bytes input);
};

[[nodiscard]] std::span<const Target> targets();

inline constexpr std::size_t kBinaryHeaderBytes = 32;
// The program whose bitcode the binary target puts back.
inline constexpr std::string_view kBinarySource = "kernel void k(global int* p) { *p = 1; }";

}  // namespace teracl::fuzz
