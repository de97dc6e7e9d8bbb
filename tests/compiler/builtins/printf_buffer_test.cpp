#include "compiler/builtins/printf_buffer.h"

#include <gtest/gtest.h>

#include <bit>
#include <vector>

namespace teracl::compiler {
namespace {

using Words = std::vector<std::uint32_t>;
using enum PrintfTag::Kind;

Words operand(PrintfTag::Kind kind, std::uint8_t bytes, Words words) {
  const PrintfTag tag{kind, bytes, static_cast<std::uint16_t>(words.size() / (bytes > 4 ? 2 : 1))};
  words.insert(words.begin(), std::bit_cast<std::uint32_t>(tag));
  return words;
}

Words integer(std::uint32_t value) { return operand(Integer, 4, {value}); }

// Its format is string 0.
Words record(const std::vector<Words>& operands) {
  Words words = operand(String, 4, {0});
  words.insert(words.begin(), operands.size() + 1);
  for (const Words& next : operands) words.insert(words.end(), next.begin(), next.end());
  return words;
}

std::string print(const std::string& format, const Words& records) {
  return format_printf(std::as_bytes(std::span(records)), std::vector<std::string>{format, "text"});
}

TEST(FormatPrintf, AppliesFlagsWidthAndPrecision) {
  EXPECT_EQ(print("%+05d|%#x|%-4.2s|%c|%%", record({integer(42), integer(255), operand(String, 4, {1}), integer('z')})),
            "+0042|0xff|te  |z|%");
  EXPECT_EQ(print("%*.*d", record({integer(6), integer(4), integer(7)})), "  0007");
}

TEST(FormatPrintf, NarrowsToTheStatedLength) {
  EXPECT_EQ(print("%hhd %hu %d %ld", record({integer(0x1ff), integer(-1), integer(-2), operand(Integer, 8, {0, 1})})),
            "-1 65535 -2 4294967296");
}

TEST(FormatPrintf, SeparatesVectorElementsWithCommas) {
  EXPECT_EQ(print("%v2hhd %.1v2hf", record({operand(Integer, 1, {0xff, 2}), operand(Float, 2, {0x3c00, 0xc100})})),
            "-1,2 1.0,-2.5");
}

TEST(FormatPrintf, PrintsWhatItCannotConvertAsText) {
  EXPECT_EQ(print("%n %d %d %", record({integer(1)})), "%n 1 %d %");
  EXPECT_EQ(print("%s", record({integer(1)})), "(null)");
}

TEST(FormatPrintf, StopsAtADamagedRecord) {
  const Words whole = record({integer(5)});
  for (std::size_t kept = 0; kept < whole.size(); ++kept) {
    Words words = whole;
    words.insert(words.end(), whole.begin(), whole.begin() + kept);
    EXPECT_EQ(print("%d;", words), "5;");
  }
  EXPECT_EQ(print("%d;", Words(64, 0xffffffff)), "");
}

}  // namespace
}  // namespace teracl::compiler
