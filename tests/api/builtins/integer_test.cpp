// Integer and relational functions and shuffles, against plain host code.
#include <bit>

#include "tests/api/builtins/evaluate.h"

namespace teracl::test {
namespace {

struct Rule {
  std::string call;
  std::function<Wide(Wide, Wide, Wide)> reference;
};

Wide product_high(const Scalar& type, Wide a, Wide b) {
  if (type.is_signed) return a * b >> type.bits;
  return static_cast<Wide>(static_cast<unsigned __int128>(a) * b >> type.bits);
}

std::vector<Rule> integer_rules(const Scalar& type) {
  const int bits = type.bits;
  return {
      {"as_T(abs(a))", [](Wide a, Wide, Wide) { return a < 0 ? -a : a; }},
      {"as_T(abs_diff(a, b))", [](Wide a, Wide b, Wide) { return a < b ? b - a : a - b; }},
      {"add_sat(a, b)", [=](Wide a, Wide b, Wide) { return type.saturate(a + b); }},
      {"sub_sat(a, b)", [=](Wide a, Wide b, Wide) { return type.saturate(a - b); }},
      {"hadd(a, b)", [](Wide a, Wide b, Wide) { return (a + b) >> 1; }},
      {"rhadd(a, b)", [](Wide a, Wide b, Wide) { return (a + b + 1) >> 1; }},
      {"clamp(a, min(b, c), max(b, c))",
       [](Wide a, Wide b, Wide c) { return std::clamp(a, std::min(b, c), std::max(b, c)); }},
      {"clz(a)", [=](Wide a, Wide, Wide) { return std::countl_zero(type.wrap(a)) - (64 - bits); }},
      {"ctz(a)", [=](Wide a, Wide, Wide) { return std::min(std::countr_zero(type.wrap(a)), bits); }},
      {"popcount(a)", [=](Wide a, Wide, Wide) { return std::popcount(type.wrap(a)); }},
      {"rotate(a, b)",
       [=](Wide a, Wide b, Wide) {
         const Wide shifted = Wide{type.wrap(a)} << (b & (bits - 1));
         return shifted | shifted >> bits;
       }},
      {"mul_hi(a, b)", [=](Wide a, Wide b, Wide) { return product_high(type, a, b); }},
      {"mad_hi(a, b, c)", [=](Wide a, Wide b, Wide c) { return product_high(type, a, b) + c; }},
      {"mad_sat(a, b, c)",
       [=](Wide a, Wide b, Wide c) {
         return type.saturate(!type.is_signed && product_high(type, a, b) != 0 ? Wide{1} << 64 : a * b + c);
       }},
      {"bitselect(a, b, c)", [](Wide a, Wide b, Wide c) { return (a & ~c) | (b & c); }},
  };
}

Wide byte_at(Wide word, int index, bool is_signed = false) {
  const auto byte = static_cast<std::uint8_t>(word >> 8 * index);
  return is_signed ? Wide{static_cast<std::int8_t>(byte)} : Wide{byte};
}

Wide sum_over_bytes(const std::function<Wide(int)>& term) { return term(0) + term(1) + term(2) + term(3); }

Wide packed_dot(Wide a, bool a_signed, Wide b, bool b_signed) {
  return sum_over_bytes([=](int at) { return byte_at(a, at, a_signed) * byte_at(b, at, b_signed); });
}

Wide sad(Wide a, Wide b) {
  return sum_over_bytes([=](int at) { return std::abs(static_cast<int>(byte_at(a, at) - byte_at(b, at))); });
}

class Integer : public BuiltinTest {
 protected:
  void check(const Scalar& type, const std::vector<Rule>& rules, unsigned lanes = 1) {
    const std::vector<Column> columns{integers(type, 384), integers(type, 384), integers(type, 384)};
    std::vector<Expression> expressions;
    expressions.reserve(rules.size());
    for (const Rule& rule : rules) expressions.push_back({type, rule.call});
    const std::vector<Bits> results = evaluate_all(expressions, columns, lanes);
    for (std::size_t at = 0; at < rules.size(); ++at) {
      Bits expected;
      for (std::size_t index = 0; index < results[at].size(); ++index) {
        const auto operand = [&](int column) { return type.to_wide(columns[column].values[index]); };
        expected.push_back(type.wrap(rules[at].reference(operand(0), operand(1), operand(2))));
      }
      EXPECT_EQ(results[at], expected) << rules[at].call << " for " << type.name;
    }
  }
};

TEST_F(Integer, ScalarsOfEveryTypeMatchTheHost) {
  for (const Scalar& type : kIntegers) check(type, integer_rules(type));
}

TEST_F(Integer, VectorsWorkLaneByLane) {
  check(kChar, integer_rules(kChar), 3);
  check(kUint, integer_rules(kUint), 4);
}

TEST_F(Integer, NarrowProductsAndUpsampleMatchTheHost) {
  check(kInt, {{"mul24(a >> 8, b >> 8)", [](Wide a, Wide b, Wide) { return (a >> 8) * (b >> 8); }},
               {"mad24(a >> 8, b >> 8, c)", [](Wide a, Wide b, Wide c) { return (a >> 8) * (b >> 8) + c; }},
               {"upsample((short)a, (ushort)b)", [](Wide a, Wide b, Wide) { return a << 16 | (b & 0xffff); }}});
}

TEST_F(Integer, SelectionTestsTheTopBitOnlyInVectors) {
  check(kInt, {{"select(a, b, c)", [](Wide a, Wide b, Wide c) { return c != 0 ? b : a; }},
               {"any((int3)(a, b, c))", [](Wide a, Wide b, Wide c) { return a < 0 || b < 0 || c < 0; }},
               {"all((int3)(a, b, c))", [](Wide a, Wide b, Wide c) { return a < 0 && b < 0 && c < 0; }}});
  check(kShort, {{"select(a, b, c)", [](Wide a, Wide b, Wide c) { return c < 0 ? b : a; }}}, 2);
}

TEST_F(Integer, ShufflesUseTheLowBitsOfTheirIndices) {
  check(kUint, {{"shuffle((uint4)(a, b, 7, 9), (uint2)(0, c)).y",
                 [](Wide a, Wide b, Wide c) { return std::array<Wide, 4>{a, b, 7, 9}[c & 3]; }},
                {"shuffle2((uint2)(a, 5), (uint2)(6, b), (uint8)c).s7",
                 [](Wide a, Wide b, Wide c) { return std::array<Wide, 4>{a, 5, 6, b}[c & 3]; }},
                {"shuffle((uint2)(a, b), (uint2)(3, 2)).x", [](Wide, Wide b, Wide) { return b; }}});
}

TEST_F(Integer, BitFieldsMayBeEmptyOrWhole) {
  for (const Scalar& type : {kUchar, kUint, kUlong}) {
    const int bits = type.bits;
    const std::string field = fmt::format("c % {0} % ({0} - b % {0}), b % {0}", bits + 1);
    const auto count = [=](Wide b) { return b % (bits + 1); };
    const auto offset = [=](Wide b, Wide c) { return c % (bits + 1) % (bits + 1 - count(b)); };
    const auto mask = [=](Wide b) { return (Wide{1} << count(b)) - 1; };
    const auto extract = [=](Wide a, Wide b, Wide c) { return a >> offset(b, c) & mask(b); };
    check(type,
          {{"bitfield_extract_unsigned(a, " + field + ")", extract},
           {"as_T(bitfield_extract_signed(a, " + field + "))",
            [=](Wide a, Wide b, Wide c) {
              return extract(a, b, c) > mask(b) / 2 ? extract(a, b, c) | ~mask(b) : extract(a, b, c);
            }},
           {"bitfield_insert(a, c, " + field + ")",
            [=](Wide a, Wide b, Wide c) { return (a & ~(mask(b) << offset(b, c))) | (c & mask(b)) << offset(b, c); }},
           {"bit_reverse(a)", [=](Wide a, Wide, Wide) { return __builtin_bitreverse64(a) >> (64 - bits); }}});
  }
}

TEST_F(Integer, DotProductsRespectEachOperandsSign) {
  check(kUint,
        {{"dot(as_uchar4(a), as_uchar4(b))", [](Wide a, Wide b, Wide) { return packed_dot(a, false, b, false); }},
         {"dot(as_uchar4(a), as_char4(b))", [](Wide a, Wide b, Wide) { return packed_dot(a, false, b, true); }},
         {"dot_4x8packed_su_int(a, b)", [](Wide a, Wide b, Wide) { return packed_dot(a, true, b, false); }},
         {"dot_acc_sat_4x8packed_uu_uint(a, b, c)",
          [](Wide a, Wide b, Wide c) { return kUint.saturate(packed_dot(a, false, b, false) + c); }}});
  check(kInt, {{"dot_acc_sat(as_char4(a), as_char4(b), c)",
                [](Wide a, Wide b, Wide c) { return kInt.saturate(packed_dot(a, true, b, true) + c); }}});
}

TEST_F(Integer, MediaOperationsMatchTheHost) {
  check(kUint, {{"amd_bitalign(a, b, c)", [](Wide a, Wide b, Wide c) { return (a << 32 | b) >> (c & 31); }},
                {"amd_bytealign(a, b, c)", [](Wide a, Wide b, Wide c) { return (a << 32 | b) >> 8 * (c & 3); }},
                {"amd_sad(a, b, c)", [](Wide a, Wide b, Wide c) { return c + sad(a, b); }},
                {"amd_sadhi(a, b, c)", [](Wide a, Wide b, Wide c) { return c + (sad(a, b) << 16); }},
                {"amd_sad4((uint4)(a, b, 0, 1), (uint4)b, c)",
                 [](Wide a, Wide b, Wide c) { return c + sad(a, b) + sad(0, b) + sad(1, b); }},
                {"amd_pack((float4)(amd_unpack3(a), amd_unpack2(a), amd_unpack1(a), amd_unpack0(a)))",
                 [](Wide a, Wide, Wide) { return __builtin_bswap32(a); }},
                {"amd_lerp(a, b, c)", [](Wide a, Wide b, Wide c) {
                   return sum_over_bytes(
                       [=](int at) { return (byte_at(a, at) + byte_at(b, at) + (byte_at(c, at) & 1)) / 2 << 8 * at; });
                 }}});
}

TEST_F(Integer, ComparisonsGiveOneInScalarsAndAllOnesInVectors) {
  const std::vector<std::pair<std::string, bool (*)(float, float)>> tests = {
      {"isequal(a, b)", [](float a, float b) { return a == b; }},
      {"isnotequal(a, b)", [](float a, float b) { return a != b; }},
      {"isgreater(a, b)", [](float a, float b) { return a > b; }},
      {"isgreaterequal(a, b)", [](float a, float b) { return a >= b; }},
      {"isless(a, b)", [](float a, float b) { return a < b; }},
      {"islessequal(a, b)", [](float a, float b) { return a <= b; }},
      {"islessgreater(a, b)", [](float a, float b) { return std::islessgreater(a, b); }},
      {"isordered(a, b)", [](float a, float b) { return !std::isunordered(a, b); }},
      {"isunordered(a, b)", [](float a, float b) { return std::isunordered(a, b); }},
      {"isfinite(a)", [](float a, float) { return std::isfinite(a); }},
      {"isinf(a)", [](float a, float) { return std::isinf(a); }},
      {"isnan(a)", [](float a, float) { return std::isnan(a); }},
      {"isnormal(a)", [](float a, float) { return std::isnormal(a); }},
      {"signbit(a)", [](float a, float) { return std::signbit(a); }},
  };
  const std::vector<Column> columns{reals(kFloat, 1024), reals(kFloat, 1024)};
  std::vector<Expression> expressions;
  expressions.reserve(tests.size());
  for (const auto& test : tests) expressions.push_back({kInt, test.first});
  for (const unsigned lanes : {1, 2}) {
    const std::vector<Bits> results = evaluate_all(expressions, columns, lanes);
    for (std::size_t at = 0; at < tests.size(); ++at) {
      for (std::size_t index = 0; index < results[at].size(); ++index) {
        const bool expected = tests[at].second(columns[0].number(index), columns[1].number(index));
        ASSERT_EQ(results[at][index], kInt.wrap(lanes == 1 ? expected : -expected)) << tests[at].first;
      }
    }
  }
}

}  // namespace
}  // namespace teracl::test
