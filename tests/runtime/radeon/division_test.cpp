// Quotients of doubles where rounding is hardest, against the host's division.

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using Doubles = std::vector<double>;
using Limits = std::numeric_limits<double>;
using Wide = unsigned __int128;

// Modulo 2^64, by Newton's method.
std::uint64_t inverse_of_odd(std::uint64_t number) {
  std::uint64_t inverse = number;
  for (int step = 0; step < 5; ++step) inverse *= 2 - (number * inverse);
  return inverse;
}

class DoubleDivision : public OnEachChip {
 protected:
  // With either sign.
  void add(double dividend, double divisor) {
    dividends_.push_back(random_() % 2 == 0 ? dividend : -dividend);
    divisors_.push_back(random_() % 2 == 0 ? divisor : -divisor);
  }

  // `quotient` is in OpenCL C, and `expected` says the same.
  template <typename Expected>
  void check(std::string_view quotient, Expected expected) {
    while (divisors_.size() % 64 != 0) add(1, 1);
    const BufferValue out = zeros(divisors_.size() * sizeof(double));
    launch(build(fmt::format(R"(kernel void k(global double* out, global double* a, global double* b) {{
                                  const int i = get_global_id(0);
                                  out[i] = {};
                                }})",
                             quotient)),
           divisors_.size() / 64, 64, {out, upload(dividends_), upload(divisors_)});
    const Doubles results = download<double>(out);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double wanted = expected(dividends_[i], divisors_[i]);
      ASSERT_TRUE(std::isnan(wanted) ? std::isnan(results[i])
                                     : std::bit_cast<std::uint64_t>(wanted) == std::bit_cast<std::uint64_t>(results[i]))
          << fmt::format("{} is {:a}, not {:a}, for {:a} and {:a}", quotient, results[i], wanted, dividends_[i],
                         divisors_[i]);
    }
  }

  void check_quotients() { check("a[i] / b[i]", std::divides()); }
  void check_reciprocals() {
    check("1 / b[i]", [](double, double b) { return 1 / b; });
    check("-1 / b[i]", [](double, double b) { return -1 / b; });
  }

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat.
  Doubles dividends_;
  Doubles divisors_;
};

TEST_P(DoubleDivision, IsRightAtTheEndsOfEveryRange) {
  Doubles ends{0, Limits::infinity(), Limits::quiet_NaN()};
  for (const int exponent : {-1074, -1073, -1050, -1025, -1024, -1023, -1022, -1021, -970, -969, -968, -896, -895,
                             -128,  -1,    0,     1,     54,    128,   129,   897,   1020, 1021, 1022, 1023}) {
    for (const double mantissa : {1.0, 1 + Limits::epsilon(), 1 + 0x1p-50, 1.5, 2 - Limits::epsilon()})
      ends.push_back(std::ldexp(mantissa, exponent));
  }
  for (const double dividend : ends) {
    for (const double divisor : ends) add(dividend, divisor);
  }
  check_quotients();
  check_reciprocals();
}

// A midpoint is an odd number of `bits` bits, which is 54 unless the quotient is denormal. It times the divisor differs
// from the dividend by just a few of its last units.
TEST_P(DoubleDivision, RoundsQuotientsBesideAMidpoint) {
  for (int round = 0; round < 40000; ++round) {
    const int bits = round % 2 == 0 ? 54 : between(2, 53);
    const std::uint64_t divisor = (random_() >> 11) | (std::uint64_t{1} << 52) | 1;
    const int miss = (2 * between(-2, 1)) + 1;
    const std::uint64_t midpoint = (miss * inverse_of_odd(divisor)) & ((std::uint64_t{1} << bits) - 1);
    const auto dividend = static_cast<double>(((Wide{midpoint} * divisor) - miss) >> bits);
    const int top = bits == 54 ? between(-1074, 970) : between(-1074, -110);
    add(std::ldexp(dividend, top), std::ldexp(divisor, bits == 54 ? between(-1074, 970) : top + 1075 - bits));
  }
  check_quotients();
}

TEST_P(DoubleDivision, BreaksTheTiesOfDenormalsToEven) {
  for (int round = 0; round < 4000; ++round) {
    const int bits = between(1, 52);
    const auto odd = static_cast<double>((random_() >> (64 - bits)) | 1);
    const auto divisor = static_cast<double>((random_() >> (11 + bits)) | 1);
    const int top = between(-1074, -110);
    add(std::ldexp(odd * divisor, top), std::ldexp(divisor, top + 1075));
  }
  check_quotients();
}

// These divide 2^104, 2^105 or 2^106, give or take 1 or 2, and leave a factor of the length of a midpoint.
TEST_P(DoubleDivision, RoundsReciprocalsBesideAMidpoint) {
  for (const std::uint64_t divisor :
       {0x10000000000001, 0x1013B18ADB4CC9, 0x1014CA35E947B6, 0x101B8DEF9E5187, 0x1024A3BD98DA02, 0x1030E891C85736,
        0x1031EBA86A28CA, 0x10699D36AEC84E, 0x109107683EE29E, 0x1098546E106311, 0x109C2CD9A9752B, 0x10AF911AA26396,
        0x10D03F8A57CC76, 0x10E9D3B7E10A6F, 0x115DCC5D19718B, 0x11634C8FA72CDB, 0x11A8D7958D9A5B, 0x148A1B721A7F3A,
        0x18ED7746FDC14B, 0x1CFE2A009BF45A, 0x1D721F08F6215A, 0x1D7B72B82BAE23, 0x1E20ADBC4078A2, 0x1E4599DD926B71,
        0x1E756F08DF1792, 0x1E9A9473949BF6, 0x1ED31F284BA183, 0x1EDA43AEE3120F, 0x1EF7930608393E, 0x1F65FAD23B0D86,
        0x1F739BD459BEA2, 0x1F9D5C70E28293, 0x1F9F565678BD6D, 0x1FC94266515BC9, 0x1FD8CD299E8D79, 0x1FFFFFF8000001,
        0x1FFFFFFFFFFFFE, 0x1FFFFFFFFFFFFF}) {
    for (int exponent = -1078; exponent <= 971; ++exponent) add(1, std::ldexp(divisor, exponent));
  }
  for (int round = 0; round < 20000; ++round) add(1, std::bit_cast<double>(random_()));
  check_reciprocals();
  check_quotients();
}

INSTANTIATE_TEST_SUITE_P(Radeon, DoubleDivision, testing::Values("cayman", "cypress"), chip_name);

}  // namespace
}  // namespace teracl::runtime::radeon
