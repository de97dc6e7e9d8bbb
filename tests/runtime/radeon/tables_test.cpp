// Busy kernels that copy small tables into local memory.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "compiler/sizes.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr unsigned kRounds = 40;

template <typename T>
std::vector<T> random_table(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> table(count);
  std::ranges::generate(table, [&] { return static_cast<T>(random()); });
  return table;
}

// Each item starts with its number as `v`, and replaces it by `step` in each round `r`.
std::string chain(std::string_view parameters, std::string_view step, std::string_view before = "") {
  return fmt::format(R"({}
    kernel void k(global uint* out{}) {{
      const uint i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
      uint v = i;
      for (uint r = 0; r < {}; ++r) v = {};
      out[i] = v;
    }})",
                     before, parameters, kRounds, step);
}

template <typename Step>
Words chains(std::size_t items, Step step) {
  Words words(items);
  for (std::uint32_t i = 0; i < items; ++i) {
    words[i] = i;
    for (unsigned round = 0; round < kRounds; ++round) words[i] = step(words[i] + round);
  }
  return words;
}

class Tables : public OnEachChip {
 protected:
  [[nodiscard]] std::size_t items() const { return volume(grid_.global_size); }

  [[nodiscard]] static std::uint32_t local_bytes(const std::string& source, const Grid& grid) {
    return busy_code(source, *r600::find_chip(GetParam()), grid.local_size, grid.global_size).layout.local_bytes;
  }

  Words run(DeviceKernel& kernel, std::vector<ParameterValue> values) {
    const BufferValue out = zeros(4 * items());
    values.insert(values.begin(), out);
    stream().launch(kernel, grid_, values);
    return download<std::uint32_t>(out);
  }

  Grid grid_ = grid_of({257, 1, 1}, {64, 1, 1});
};

// Small groups are merged or joined, and the last of an odd number has no partners to help it copy.
TEST_P(Tables, AreCopiedByGroupsOfAnyShape) {
  const std::string source = chain(", constant uint* table", "table[(v + r) & 255] ^ (v + r) >> 8");
  const Words table = random_table<std::uint32_t>(256, 1);
  for (const auto& [groups, size] : std::to_array<std::pair<Extent, Extent>>({{{67, 1, 1}, {250, 1, 1}},
                                                                              {{257, 1, 1}, {64, 1, 1}},
                                                                              {{9, 7, 1}, {16, 16, 1}},
                                                                              {{7, 9, 9}, {5, 3, 2}},
                                                                              {{5, 1, 1}, {256, 1, 1}}})) {
    SCOPED_TRACE(fmt::format("groups of {}", size));
    grid_ = grid_of(groups, size);
    EXPECT_EQ(local_bytes(source, grid_), 1024);
    EXPECT_EQ(run(build(source), {upload(table)}),
              chains(items(), [&](std::uint32_t v) { return table[v & 255] ^ (v >> 8); }));
  }
}

TEST_P(Tables, OfEachWidthIndexEachOther) {
  const auto bytes = random_table<std::uint8_t>(259, 1);
  const auto shorts = random_table<std::int16_t>(256, 2);
  const Words pairs = random_table<std::uint32_t>(2 * 1100, 3);
  const std::string source =
      chain(", global const uint2* pairs",
            "v + r + pairs[1001 + (shorts[bytes[3 + (uchar)(v + r)]] >> 10)].y + shorts[(v + r) >> 24]",
            fmt::format("constant uchar bytes[] = {{{}}}; constant short shorts[] = {{{}}};", fmt::join(bytes, ","),
                        fmt::join(shorts, ",")));
  EXPECT_THAT(local_bytes(source, grid_), testing::AllOf(testing::Ge(256 + 512 + 508), testing::Lt(1400)));
  EXPECT_EQ(run(build(source), {upload(pairs)}), chains(items(), [&](std::uint32_t v) {
              return v + pairs[(2 * (1001 + (shorts[bytes[3 + (v & 255)]] >> 10))) + 1] + shorts[v >> 24];
            }));
}

TEST_P(Tables, MayBeShorterThanTheirIndexAllowsAndChangeBetweenLaunches) {
  const std::string source =
      chain(", global const uchar* next, global const uint* words", "words[next[(v + r) & 15]] + v + r");
  EXPECT_EQ(local_bytes(source, grid_), 16 + 1024);
  DeviceKernel& kernel = build(source);
  for (const unsigned seed : {1, 2}) {
    auto next = random_table<std::uint8_t>(16, seed);
    for (std::uint8_t& index : next) index %= 3;
    const Words words = random_table<std::uint32_t>(3, seed);
    EXPECT_EQ(run(kernel, {upload(next), upload(words)}),
              chains(items(), [&](std::uint32_t v) { return words[next[v & 15]] + v; }));
  }
}

// Joined groups leave each item fewer registers, so here they are tried, spill and are given up.
TEST_P(Tables, SurviveAJoiningThatIsGivenUp) {
  constexpr unsigned kValues = 280;
  std::string declarations;
  std::string round;
  std::string result = "0";
  for (unsigned n = 0; n < kValues; ++n) {
    declarations += fmt::format("uint v{0} = i + {0};", n);
    const unsigned before = (n + kValues - 1) % kValues;
    round += n % 4 == 0 ? fmt::format("v{} += table[v{} & 255];", n, before)
                        : fmt::format("v{0} = (v{0} ^ v{1}) + 1;", n, before);
    result += fmt::format(" ^ v{}", n);
  }
  grid_ = grid_of({400, 1, 1}, {48, 1, 1});
  const Words table = random_table<std::uint32_t>(256, 1);
  Words expected(items());
  for (std::uint32_t i = 0; i < expected.size(); ++i) {
    Words values(kValues);
    std::iota(values.begin(), values.end(), i);
    for (unsigned step = 0; step < (2 + (i & 1)) * kValues; ++step) {
      const std::uint32_t before = values[(step + kValues - 1) % kValues];
      std::uint32_t& value = values[step % kValues];
      value = step % 4 == 0 ? value + table[before & 255] : (value ^ before) + 1;
    }
    expected[i] = std::accumulate(values.begin(), values.end(), 0U, std::bit_xor{});
  }
  EXPECT_EQ(run(build(fmt::format(R"(kernel void k(global uint* out, global const uint* table, uint rounds) {{
      const uint i = get_group_id(0) * get_local_size(0) + get_local_id(0);
      {} for (uint r = 0; r < rounds + (i & 1); ++r) {{ {} }}
      out[i] = {};
    }})",
                                  declarations, round, result)),
                {upload(table), by_value(2U)}),
            expected);
}

TEST_P(Tables, GiveWayToALocalArgumentThatLeavesNoRoom) {
  const Words table = random_table<std::uint32_t>(256, 1);
  EXPECT_EQ(run(build(chain(", constant uint* table, local uint* unused", "table[(v + r) & 255] + v + r")),
                {upload(table), LocalValue{.size = 32000}}),
            chains(items(), [&](std::uint32_t v) { return table[v & 255] + v; }));
}

TEST_P(Tables, StayInMemoryIfLargeWrittenStridedOrSeldomRead) {
  for (const std::string& source : {
           chain(", global uint* a", "a[(v + r) & 4095] + v"),
           chain(", global uint* a, global uint* b", "a[(v + r) & 2047] + b[v >> 21]"),
           chain(", global uint* a", "a[(char)(v + r)] + v"),
           chain(", global uint* a", "(a[r] = v, a[v & 255] + v)"),
           chain(", global uint* a", "a[(v & 31) * 64 + r] + v / 32"),
           chain(", global uint* a", "a[(v & 31) * 32 + (*a >> r % 32 & 31)] + v / 32"),
           chain(", volatile global uint* a", "a[(v + r) & 255] + v"),
           std::string(
               "kernel void k(global uint* a, global uchar* b) { b[get_global_id(0)] = a[b[get_global_id(0)]]; }"),
       }) {
    EXPECT_EQ(local_bytes(source, grid_), 0) << source;
  }
}

INSTANTIATE_TEST_SUITE_P(Radeon, Tables, testing::ValuesIn(kTestChips), chip_name);

}  // namespace
}  // namespace teracl::runtime::radeon
