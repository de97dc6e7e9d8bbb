#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kmd_shim/virtual/shader/alu.h"

namespace teracl::vgpu {
namespace {

using r600::AluOp;
using Doubles = std::array<double, kLanes>;

double flushed(double value, bool keep_denormals) {
  return !keep_denormals && std::fabs(value) < 0x1p-1022 ? std::copysign(0.0, value) : value;
}

class DoubleUnit {
 public:
  DoubleUnit(const WideInputs& in, Row* out, bool clamp, FloatMode mode)
      : in_(in), out_(out), clamp_(clamp), mode_(mode) {}

  [[gnu::always_inline]] void run(AluOp op) const {
    switch (op) {
      case AluOp::Add64: return pair([&](unsigned i) { return source(0, i) + source(1, i); });
      case AluOp::Mul64: return four([&](unsigned i) { return source(0, i) * source(1, i); });
      case AluOp::Fma64: return four([&](unsigned i) { return std::fma(source(0, i), source(1, i), source(2, i)); });
      case AluOp::Min64: return pair([&](unsigned i) { return std::fmin(source(0, i), source(1, i)); });
      case AluOp::Max64: return pair([&](unsigned i) { return std::fmax(source(0, i), source(1, i)); });
      case AluOp::Fract64: return pair([&](unsigned i) { return source(0, i) - std::floor(source(0, i)); });
      case AluOp::Ldexp64:
        return pair([&](unsigned i) { return std::ldexp(source(0, i), static_cast<std::int32_t>((*in_[2])[i])); });
      case AluOp::Flt32ToFlt64: return pair([&](unsigned i) { return as_float(flush_denormal((*in_[0])[i])); });
      case AluOp::Recip64: return four([&](unsigned i) { return rough(1 / source(0, i)); });
      case AluOp::Recipsqrt64: return four([&](unsigned i) { return rough(1 / std::sqrt(source(0, i))); });
      case AluOp::Sqrt64: return four([&](unsigned i) { return rough(std::sqrt(source(0, i))); });
      case AluOp::Sete64: return word([&](unsigned i) { return source(0, i) == source(1, i) ? ~0U : 0; });
      case AluOp::Setne64: return word([&](unsigned i) { return source(0, i) != source(1, i) ? ~0U : 0; });
      case AluOp::Setgt64: return word([&](unsigned i) { return source(0, i) > source(1, i) ? ~0U : 0; });
      case AluOp::Setge64: return word([&](unsigned i) { return source(0, i) >= source(1, i) ? ~0U : 0; });
      case AluOp::Flt64ToFlt32: return word([&](unsigned i) { return flush_denormal(as_bits(clamped(source(0, i)))); });
      case AluOp::Frexp64: return split();
      default: throw std::logic_error("the virtual card lacks a double-precision instruction");
    }
  }

 private:
  [[nodiscard]] double source(unsigned index, unsigned lane) const {
    const std::uint64_t bits = std::uint64_t{(*in_[2 * index])[lane]} << 32 | (*in_[2 * index + 1])[lane];
    return flushed(std::bit_cast<double>(bits), mode_.double_denormal_inputs);
  }

  [[nodiscard]] double clamped(double value) const { return clamp_ ? std::fmin(std::fmax(value, 0), 1) : value; }

  // Their accuracy is not known, so they are given that of a float.
  [[nodiscard]] double rough(double exact) const {
    if (!mode_.approximate || std::isnan(exact)) return exact;
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) >> 30 << 30);
  }

  void store(const Doubles& values, Row* low_and_high) const {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const auto bits = std::bit_cast<std::uint64_t>(flushed(clamped(values[lane]), mode_.double_denormal_results));
      low_and_high[0][lane] = bits;
      low_and_high[1][lane] = bits >> 32;
    }
  }

  template <typename Function>
  [[gnu::always_inline]] void pair(Function function) const {
    Doubles values;
    for (unsigned lane = 0; lane < kLanes; ++lane) values[lane] = function(lane);
    store(values, out_);
  }

  template <typename Function>
  [[gnu::always_inline]] void four(Function function) const {
    pair(function);
    out_[2] = out_[0];
    out_[3] = out_[1];
  }

  // Mesa takes such a result only from the first slot, so the second holds something else.
  template <typename Function>
  [[gnu::always_inline]] void word(Function function) const {
    for (unsigned lane = 0; lane < kLanes; ++lane) out_[0][lane] = function(lane);
    mask_and_flip(out_[0], ~0U, ~0U, out_[1]);
  }

  // The exponent goes to y, and the mantissa to z and w.
  void split() const {
    Doubles mantissas;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      int exponent = 0;
      mantissas[lane] = std::frexp(source(0, lane), &exponent);
      out_[0][lane] = 0;
      out_[1][lane] = std::isfinite(mantissas[lane]) ? exponent : -1;
    }
    store(mantissas, out_ + 2);
  }

  const WideInputs& in_;
  Row* out_;
  bool clamp_;
  FloatMode mode_;
};

// The caller makes the unit: Clang 22 does not emit an inline constructor that only a cloned function calls.
TERACL_HOST_SIMD void compute_double(AluOp op, const DoubleUnit& unit) { unit.run(op); }

// Folds the four slots' terms from w down to x, and gives every slot the result.
void reduce(AluOp op, const WideInputs& in, Row* out, FloatMode mode) {
  const AluOp term_op = op == AluOp::Dot4 ? AluOp::Mul : AluOp::MulIeee;
  Row total;
  for (unsigned slot = r600::kChannels; slot-- != 0;) {
    Row term = *in[slot];
    if (op != AluOp::Max4) compute(term_op, *in[slot], *in[r600::kChannels + slot], *in[slot], term, mode);
    if (slot != 3) compute(op == AluOp::Max4 ? AluOp::Max : AluOp::Add, total, term, term, out[0], mode);
    total = slot == 3 ? term : out[0];
  }
  std::fill_n(out, r600::kChannels, total);
}

// The sources are zzxy and yxzz of a direction; the results are t, s, twice the major axis, and the face.
void cube(const WideInputs& in, Row* out) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const float x = as_float(flush_denormal((*in[2])[lane]));
    const float y = as_float(flush_denormal((*in[3])[lane]));
    const float z = as_float(flush_denormal((*in[0])[lane]));
    std::array<float, r600::kChannels> result{-y, x < 0 ? z : -z, 2 * x, x < 0 ? 1.0F : 0.0F};
    if (std::fabs(z) >= std::fabs(x) && std::fabs(z) >= std::fabs(y)) {
      result = {-y, z < 0 ? -x : x, 2 * z, z < 0 ? 5.0F : 4.0F};
    } else if (std::fabs(y) >= std::fabs(x)) {
      result = {y < 0 ? -z : z, x, 2 * y, y < 0 ? 3.0F : 2.0F};
    }
    for (unsigned slot = 0; slot < result.size(); ++slot) out[slot][lane] = as_bits(result[slot]);
  }
}

}  // namespace

void compute_wide(AluOp op, const WideInputs& in, Row* out, bool clamp, FloatMode mode) {
  if (info(op).has(r600::kDouble)) return compute_double(op, DoubleUnit(in, out, clamp, mode));
  if (op == AluOp::Cube) return cube(in, out);
  reduce(op, in, out, mode);
}

}  // namespace teracl::vgpu
