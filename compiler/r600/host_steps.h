#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

// What depends only on a kernel's arguments is computed once for each dispatch, on the host, and not by every wave.
namespace teracl::r600 {

// On 32-bit integers. A comparison gives 0 or 1, a shift reads five bits of its count, and division by zero gives 0.
enum class HostOp : std::uint32_t {
  Constant,  // The first operand itself.
  Add,
  Subtract,
  Multiply,
  MultiplyHighU,
  MultiplyHighS,
  DivideU,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRightU,
  ShiftRightS,
  Equal,
  LessU,
  LessS,
  Select,
  Append,  // Adds its operand to the end of the argument block.
};

struct HostStep {
  HostOp op = HostOp::Constant;
  // Indices among the argument block's dwords as they were at first, followed by the results of the steps.
  std::array<std::uint32_t, 3> operands{};
};

// Returns the argument block with what the steps append to it.
[[nodiscard]] std::vector<std::uint32_t> run_host_steps(std::span<const HostStep> steps,
                                                        std::vector<std::uint32_t> block);

}  // namespace teracl::r600
