#include <cfloat>
#include <cmath>
#include <numbers>

#include "kmd_shim/virtual/shader/alu.h"

namespace teracl::vgpu {
namespace {

using r600::AluOp;

// Computes one lane. The error is a fixed function of the input, as the hardware's is.
class Approximator {
 public:
  Approximator(std::uint32_t bits, bool approximate)
      : x_(as_float(flush_denormal(bits))),
        noise_(approximate ? static_cast<std::int32_t>(scramble(bits)) * 0x1p-31 : 0) {}

  [[nodiscard]] float evaluate(AluOp op) const {
    switch (op) {
      case AluOp::RecipIeee: return faithful(1 / x_);
      case AluOp::RecipClamped: return bounded(faithful(1 / x_), FLT_MAX);
      case AluOp::RecipFf: return bounded(faithful(1 / x_), 0);
      case AluOp::RecipsqrtIeee: return faithful(1 / std::sqrt(x_));
      case AluOp::RecipsqrtClamped: return bounded(faithful(1 / std::sqrt(x_)), FLT_MAX);
      case AluOp::RecipsqrtFf: return bounded(faithful(1 / std::sqrt(x_)), 0);
      case AluOp::SqrtIeee: return faithful(std::sqrt(x_));
      case AluOp::ExpIeee: return std::exp2(x_) * (x_ == std::rint(x_) ? 1 : 1 + noise_ * 0x1p-22);
      case AluOp::LogIeee: return logarithm();
      case AluOp::LogClamped: return x_ == 0 ? -FLT_MAX : logarithm();
      case AluOp::Sin: return wave(std::sin(x_ * 2 * std::numbers::pi));
      default: return wave(std::cos(x_ * 2 * std::numbers::pi));
    }
  }

 private:
  // Either of the two floats around the exact value.
  [[nodiscard]] float faithful(double exact) const {
    const auto nearest = static_cast<float>(exact);
    if (noise_ >= 0 || nearest == exact || !std::isfinite(nearest)) return nearest;
    return as_float(as_bits(nearest) + (std::fabs(nearest) < std::fabs(exact) ? 1 : -1));
  }

  static float bounded(float value, float instead_of_infinity) {
    return std::isinf(value) ? std::copysign(instead_of_infinity, value) : value;
  }

  [[nodiscard]] float logarithm() const {
    const double exact = std::log2(x_);
    return exact == std::rint(exact) ? exact : exact + noise_ * 0x1p-22 * std::fmax(1, std::fabs(exact));
  }

  // Both compilers reduce the argument to half a turn either way; beyond a whole one nothing is known.
  [[nodiscard]] float wave(double exact) const {
    if (x_ == 0) return exact;
    return exact + noise_ * (std::fabs(x_) > 1 ? 1 : 0x1p-11);
  }

  double x_;
  double noise_;  // -1 to 1
};

}  // namespace

void compute_transcendental(AluOp op, const Row& a, Row& out, FloatMode mode) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    // Lanes often agree, as on a divisor.
    out[lane] = lane != 0 && a[lane] == a[lane - 1]
                    ? out[lane - 1]
                    : flush_denormal(as_bits(Approximator(a[lane], mode.approximate).evaluate(op)));
  }
}

}  // namespace teracl::vgpu
