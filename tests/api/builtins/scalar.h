#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace teracl::test {

using Wide = __int128;
using Bits = std::vector<std::uint64_t>;

// One of OpenCL C's scalar types. Its values are handled as their bits, extended with zeros.
struct Scalar {
  const char* name;
  int bits;
  bool is_signed;
  bool is_real;

  [[nodiscard]] std::uint64_t wrap(Wide value) const {
    return static_cast<std::uint64_t>(value) & ~0ULL >> (64 - bits);
  }
  [[nodiscard]] Wide to_wide(std::uint64_t value) const;
  [[nodiscard]] Wide saturate(Wide value) const;

  [[nodiscard]] int precision() const { return bits == 16 ? 11 : bits == 32 ? 24 : 53; }
  // Finite values are below 2 to this power.
  [[nodiscard]] int max_exponent() const { return 1 << (bits - precision() - 1); }
  [[nodiscard]] double to_double(std::uint64_t value) const;
  [[nodiscard]] std::uint64_t from_double(double value) const;
  [[nodiscard]] Bits from_doubles(const std::vector<double>& values) const;
  // Every NaN is the same.
  [[nodiscard]] bool same(std::uint64_t a, std::uint64_t b) const;
};

inline constexpr Scalar kChar{"char", 8, true, false};
inline constexpr Scalar kUchar{"uchar", 8, false, false};
inline constexpr Scalar kShort{"short", 16, true, false};
inline constexpr Scalar kUshort{"ushort", 16, false, false};
inline constexpr Scalar kInt{"int", 32, true, false};
inline constexpr Scalar kUint{"uint", 32, false, false};
inline constexpr Scalar kLong{"long", 64, true, false};
inline constexpr Scalar kUlong{"ulong", 64, false, false};
inline constexpr Scalar kHalf{"half", 16, true, true};
inline constexpr Scalar kFloat{"float", 32, true, true};
inline constexpr Scalar kDouble{"double", 64, true, true};
inline constexpr std::array kIntegers{kChar, kUchar, kShort, kUshort, kInt, kUint, kLong, kUlong};

}  // namespace teracl::test
