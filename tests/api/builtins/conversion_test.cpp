// convert_*, and the half forms of vload and vstore. A long double holds every source value exactly.
#include "tests/api/builtins/evaluate.h"

namespace teracl::test {
namespace {

const std::array<std::string, 5> kModes{"", "_rte", "_rtz", "_rtp", "_rtn"};

long double round_to_integer(long double value, const std::string& mode) {
  if (mode == "_rtz") return std::trunc(value);
  if (mode == "_rtp") return std::ceil(value);
  return mode == "_rtn" ? std::floor(value) : std::nearbyint(value);
}

double round_to_real(long double value, const Scalar& type, const std::string& mode) {
  if (value == 0 || !std::isfinite(value)) return static_cast<double>(value);
  const int unit = std::max(std::ilogb(value) + 1, 3 - type.max_exponent()) - type.precision();
  const long double rounded = std::ldexp(round_to_integer(std::ldexp(value, -unit), mode), unit);
  const long double largest = std::ldexp(1 - std::ldexp(1.0L, -type.precision()), type.max_exponent());
  if (std::fabs(rounded) <= largest) return static_cast<double>(rounded);
  const bool stays_finite = mode == "_rtz" || mode == (value < 0 ? "_rtp" : "_rtn");
  return static_cast<double>(std::copysign(stays_finite ? largest : INFINITY, value));
}

// Nothing where the standard leaves the result open.
std::optional<std::uint64_t> converted(const Column& source, std::size_t index, const Scalar& type, bool saturate,
                                       const std::string& mode) {
  const long double value = source.type.is_real ? static_cast<long double>(source.number(index))
                                                : static_cast<long double>(source.type.to_wide(source.values[index]));
  if (type.is_real) return type.from_double(round_to_real(value, type, mode));
  const long double whole = std::clamp(round_to_integer(value, mode.empty() ? "_rtz" : mode), -1e30L, 1e30L);
  const Wide exact = std::isnan(value) ? 0 : static_cast<Wide>(whole);
  if (source.type.is_real && !saturate && (std::isnan(value) || type.saturate(exact) != exact)) return std::nullopt;
  return type.wrap(saturate ? type.saturate(exact) : exact);
}

class Conversion : public BuiltinTest {
 protected:
  void check_from(const Scalar& from, unsigned lanes = 1) {
    const Column source = from.is_real ? reals(from, 384) : integers(from, 384);
    std::vector<Scalar> types(kIntegers.begin(), kIntegers.end());
    std::ranges::copy_if(std::array{kHalf, kFloat, kDouble}, std::back_inserter(types),
                         [&](const Scalar& type) { return supports(type); });
    std::vector<Expression> expressions;
    std::vector<std::pair<bool, std::string>> variants;
    for (const Scalar& type : types) {
      for (const bool saturate : {false, true}) {
        for (const std::string& mode : kModes) {
          if (type.is_real ? saturate : !from.is_real && !mode.empty()) continue;
          expressions.push_back({type, fmt::format("convert_{}#{}{}(a)", type.name, saturate ? "_sat" : "", mode)});
          variants.emplace_back(saturate, mode);
        }
      }
    }
    const std::vector<Bits> results = evaluate_all(expressions, {source}, lanes);
    for (std::size_t at = 0; at < results.size(); ++at) {
      const Scalar& type = expressions[at].type;
      for (std::size_t index = 0; index < results[at].size(); ++index) {
        if (flushes(type, source.number(index))) continue;
        const auto expected = converted(source, index, type, variants[at].first, variants[at].second);
        if (!expected || type.same(results[at][index], *expected)) continue;
        ADD_FAILURE() << fmt::format("{} of {} {:#x} gave {:#x}, not {:#x}", expressions[at].text, from.name,
                                     source.values[index], results[at][index], *expected);
        break;
      }
    }
  }

  void check_half_stores(const Scalar& from) {
    Column source = reals(from, 512);
    // Halves, and the numbers at and next to the ties between them.
    for (const std::uint64_t half : integers(kUshort, 256).values) {
      const double tie = (kHalf.to_double(half & 0xfbfe) + kHalf.to_double((half & 0xfbfe) + 1)) / 2;
      for (const int step : {-1, 0, 1}) source.values.push_back(from.from_double(tie) + step);
      source.values.push_back(from.from_double(kHalf.to_double(half)));
    }
    for (const std::string& mode : kModes) {
      const Bits results = evaluate({kUshort, "(vstore_half" + mode + "(a, 0, (half*)&t), t)"}, {source});
      for (std::size_t index = 0; index < results.size(); ++index) {
        const double expected = round_to_real(source.number(index), kHalf, mode);
        ASSERT_TRUE(kHalf.same(results[index], kHalf.from_double(expected))) << mode << ' ' << source.number(index);
      }
    }
  }
};

TEST_F(Conversion, FromEveryInteger) {
  for (const Scalar& type : kIntegers) check_from(type);
}

TEST_F(Conversion, FromEveryReal) {
  for (const Scalar& type : {kHalf, kFloat, kDouble}) {
    if (supports(type)) check_from(type);
  }
}

TEST_F(Conversion, VectorsWorkLaneByLane) { check_from(kInt, 3); }

TEST_F(Conversion, HalfStoresRoundAsAsked) {
  check_half_stores(kFloat);
  if (supports(kDouble)) check_half_stores(kDouble);
}

TEST_F(Conversion, HalfLoadsAreExact) {
  Column halves{kUshort};
  for (std::uint64_t bits = 0; bits < 0x10000; bits += 16 + bits % 3) halves.values.push_back(bits);
  const Bits results = evaluate({kFloat, "vload_half(0, (half*)&a)"}, {halves});
  for (std::size_t index = 0; index < results.size(); ++index) {
    ASSERT_TRUE(kFloat.same(results[index], kFloat.from_double(kHalf.to_double(halves.values[index])))) << index;
  }
}

}  // namespace
}  // namespace teracl::test
