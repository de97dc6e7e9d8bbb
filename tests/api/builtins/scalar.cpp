#include "tests/api/builtins/scalar.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace teracl::test {

Wide Scalar::to_wide(std::uint64_t value) const {
  return is_signed && value >> (bits - 1) != 0 ? Wide{value} - (Wide{1} << bits) : Wide{value};
}

Wide Scalar::saturate(Wide value) const {
  const Wide limit = Wide{1} << (is_signed ? bits - 1 : bits);
  return std::clamp<Wide>(value, is_signed ? -limit : 0, limit - 1);
}

double Scalar::to_double(std::uint64_t value) const {
  if (!is_real) return static_cast<double>(to_wide(value));
  if (bits == 64) return std::bit_cast<double>(value);
  return bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : cl_half_to_float(value);
}

std::uint64_t Scalar::from_double(double value) const {
  if (bits == 64) return std::bit_cast<std::uint64_t>(value);
  return bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : cl_half_from_double(value, CL_HALF_RTE);
}

Bits Scalar::from_doubles(const std::vector<double>& values) const {
  Bits result(values.size());
  std::ranges::transform(values, result.begin(), [&](double value) { return from_double(value); });
  return result;
}

bool Scalar::same(std::uint64_t a, std::uint64_t b) const {
  return a == b || (is_real && std::isnan(to_double(a)) && std::isnan(to_double(b)));
}

}  // namespace teracl::test
