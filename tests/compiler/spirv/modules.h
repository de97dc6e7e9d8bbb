#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// SPIR-V for tests.
namespace teracl::compiler::spirv::testing {

using Bytes = std::vector<std::byte>;

// language.cl by each producer, address width and level of optimisation. With "classes_" in front, each name
// is that of classes.clcpp.
inline constexpr std::array kProducedModules{"clang_32_O0",      "clang_32_O2",      "clang_64_O0",
                                             "clang_64_O2",      "translator_32_O0", "translator_32_O2",
                                             "translator_64_O0", "translator_64_O2"};
[[nodiscard]] Bytes produced_module(std::string_view name);

[[nodiscard]] Bytes bytes_of(std::string_view text);
[[nodiscard]] Bytes assemble(std::string_view text);

// A module with the one kernel "test" (%test), whose parameters are the pointers %in and %out to global %uint.
// It has the usual types (%void, %bool, %uchar, %uint, %ulong, %float, %uint2, %float4, %global_uint), the constants
// %c0 to %c3, OpenCL.std as %std, and the built-in variable %global_id.
struct KernelText {
  std::string body{};
  std::string globals{};
  std::string annotations{};
  std::string preamble{};  // Capabilities and extensions.
  std::string modes{};
  unsigned address_bits = 64;

  [[nodiscard]] Bytes binary() const;
};

}  // namespace teracl::compiler::spirv::testing
