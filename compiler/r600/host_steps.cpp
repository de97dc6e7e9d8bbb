#include "compiler/r600/host_steps.h"

namespace teracl::r600 {
namespace {

std::uint32_t apply(HostOp op, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const auto signed_a = static_cast<std::int32_t>(a);
  const auto signed_b = static_cast<std::int32_t>(b);
  switch (op) {
    case HostOp::Add: return a + b;
    case HostOp::Subtract: return a - b;
    case HostOp::Multiply: return a * b;
    case HostOp::MultiplyHighU: return (std::uint64_t{a} * b) >> 32;
    case HostOp::MultiplyHighS: return (std::int64_t{signed_a} * signed_b) >> 32;
    case HostOp::DivideU: return b == 0 ? 0 : a / b;
    case HostOp::And: return a & b;
    case HostOp::Or: return a | b;
    case HostOp::Xor: return a ^ b;
    case HostOp::ShiftLeft: return a << (b % 32);
    case HostOp::ShiftRightU: return a >> (b % 32);
    case HostOp::ShiftRightS: return signed_a >> (b % 32);
    case HostOp::Equal: return a == b ? 1 : 0;
    case HostOp::LessU: return a < b ? 1 : 0;
    case HostOp::LessS: return signed_a < signed_b ? 1 : 0;
    case HostOp::Select: return a != 0 ? b : c;
    case HostOp::Constant:
    case HostOp::Append: break;
  }
  return a;
}

}  // namespace

std::vector<std::uint32_t> run_host_steps(std::span<const HostStep> steps, std::vector<std::uint32_t> block) {
  std::vector<std::uint32_t> values = block;
  for (const auto& [op, operands] : steps) {
    const auto [a, b, c] = operands;
    values.push_back(op == HostOp::Constant ? a : apply(op, values[a], values[b], values[c]));
    if (op == HostOp::Append) block.push_back(values.back());
  }
  return block;
}

}  // namespace teracl::r600
