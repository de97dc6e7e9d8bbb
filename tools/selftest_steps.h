#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace teracl::tools {

// The words of a step's input, which are random, and of its output, which starts as zeros.
inline constexpr std::uint32_t kSelftestWords = 1 << 17;

// One kernel, whose output must be the same on a card and on the CPU.
struct SelftestStep {
  std::string_view subject;
  // Of a kernel with `global uint* out`, `global const uint* in`, `uint zero`, and `i` as its global id.
  std::string_view body;
  std::uint32_t groups = 4;
  std::uint32_t group_size = 256;
  std::uint32_t tolerance = 0;  // By how much two words may differ. Between floats that is in ULP.
  bool needs_doubles = false;
  // The kernel also has `read_only IMAGE_TYPE image`, of 20 pixels in a row, and 5 rows and 3 slices or layers where
  // the type has them. Their bytes are random.
  std::string_view image_type = "image2d_t";
  cl_image_format image_format{CL_RGBA, CL_UNORM_INT8};
  bool probes_the_card = false;  // It does what OpenCL leaves undefined, so the CPU sits out. Its output stays zero.
};

// Each relies on little but the ones before it, so the first that fails names the cause.
[[nodiscard]] std::span<const SelftestStep> selftest_steps();

}  // namespace teracl::tools
