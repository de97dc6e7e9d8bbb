// Guards and clamps on the ids, which the CPU leaves out for the items that lie well within them.
#include <fmt/format.h>

#include <numeric>
#include <random>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using Ints = std::vector<cl_int>;
using LaneEdges = ApiTest;

constexpr std::size_t kPitch = 160;
constexpr std::size_t kHeight = 40;

// A picture that ends anywhere within the launch, or just outside it.
struct Picture {
  cl_int width;
  cl_int height;
  cl_int margin;
};

// Statements that mean the same in both languages, and set `result`.
struct Body {
  std::string_view source;
  cl_int (*on_host)(cl_int x, cl_int y, cl_int w, cl_int h, cl_int m, const cl_int* in);
};

#define TERACL_BODY(...)                                                                   \
  Body {                                                                                   \
    #__VA_ARGS__, [](cl_int x, cl_int y, cl_int w, cl_int h, cl_int m, const cl_int* in) { \
      using std::max, std::min;                                                            \
      cl_int result = 0;                                                                   \
      __VA_ARGS__;                                                                         \
      return result;                                                                       \
    }                                                                                      \
  }

constexpr std::array kBodies {
  TERACL_BODY(if (x < w && y < h) for (int k = 0; k < m; ++k) result = (3 * result) + in[y + k] - in[x + k]),
      TERACL_BODY(if (x > m && y >= m && w > x && h > y) for (int k = 0; k <= m; ++k) result += in[x - k] * (y + k)),
      TERACL_BODY(result = in[min(max(x - m, 0), w - 1)] + (2 * in[max(0, min(h - 1, y + 2))]) + min(x, 100)),
      TERACL_BODY(result = (x > 0 ? in[x - 1] : m) + (x + 1 < w ? in[x + 1] : -m) + (y == h - 1 ? 1000 : 0)),
      TERACL_BODY(result = x >= m && x < w - m && (unsigned)(y - 1) < (unsigned)h ? in[x + y] : -1),
      TERACL_BODY(if (m > 2 && w - x > 3) for (int k = 0; k < in[x] % 4; ++k) result += in[k + y] + h; else result = 7),
      TERACL_BODY(for (int k = x; k < 2 * w; k += h + m) result = (3 * (result % 1000)) + in[k] + y),
      TERACL_BODY(int k = x + y; for (; k > h; k -= 7 + m) if (in[k] % 3 != 0) result += in[k]; result += w * k),
      TERACL_BODY(if (in[x] % 4 != 0) for (int j = 0; j < m; ++j) for (int k = j; k <= y + x - w; ++k) result +=
                  in[k] + h),
};

TEST_F(LaneEdges, ItemsOnEitherSideOfAnEdgeGetTheirOwnResults) {
  const std::array<Range, 4> ranges{
      {{{kPitch, kHeight}, {32, 8}}, {{kPitch, kHeight}, {20, 4}}, {{149, 37}}, {{128, 32}, {128, 1}, {5, 3}}}};
  std::mt19937 random(1);
  const auto up_to = [&](std::size_t most) { return static_cast<cl_int>(1 + (random() % most)); };
  Ints in(2 * kPitch);
  for (cl_int& value : in) value = up_to(1000);
  for (const Body& body : kBodies) {
    const Kernel compiled = kernel(fmt::format(R"(
      kernel void k(global int* out, global const int* in, int w, int h, int m) {{
        const int x = get_global_id(0), y = get_global_id(1);
        int result = 0;
        {};
        out[y * {} + x] = result;
      }})",
                                               body.source, kPitch));
    for (const Range& range : ranges) {
      for (const auto [w, h, m] : {Picture{kPitch, kHeight, 3}, Picture{64, 16, 0},
                                   Picture{up_to(kPitch + 1), up_to(kHeight + 1), up_to(5)}}) {
        const std::vector<std::size_t> first = range.offset.empty() ? std::vector<std::size_t>(2) : range.offset;
        Ints expected(kPitch * kHeight);
        for (std::size_t y = first[1]; y < first[1] + range.global[1]; ++y) {
          for (std::size_t x = first[0]; x < first[0] + range.global[0]; ++x)
            expected[(y * kPitch) + x] = body.on_host(x, y, w, h, m, in.data());
        }
        const Buffer out = zeros(expected.size() * sizeof(cl_int));
        launch(compiled, range, out, buffer(in), w, h, m);
        ASSERT_EQ(read<cl_int>(out), expected) << body.source << " with " << w << ", " << h << " and " << m;
      }
    }
  }
}

// The first and the last item of the block are inside, and some between them are not.
TEST_F(LaneEdges, APositionMayWrapWithinABlock) {
  constexpr cl_uint kStep = 0x1100'0000;
  constexpr cl_uint kEdge = 0xC000'0000;
  std::vector<cl_uint> expected(512);
  for (cl_uint item = 0; item < expected.size(); ++item) expected[item] = std::min(item * kStep, kEdge);
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global uint* out, uint step, uint edge) {
      out[get_global_id(0)] = min((uint)get_global_id(0) * step, edge);
    })",
                         expected.size(), {{expected.size()}}, kStep, kEdge),
            expected);
}

TEST_F(LaneEdges, BytesAndShortsEndAnywhereInAWideRow) {
  const auto check = [&]<typename T>(std::string_view type, T) {
    std::mt19937 random(sizeof(T));
    std::vector<T> in(4200);
    std::ranges::generate(in, std::ref(random));
    const Kernel compiled = kernel(fmt::format(R"(
      kernel void k(global {0}* out, global const {0}* in, int n) {{
        const int i = get_global_id(0);
        if (i < n && in[i] != 7) out[i] = in[i] > in[i + 1] ? in[i] ^ in[i + 2] : min(in[i + 3], ({0})(i + n));
      }}
      )",
                                               type));
    for (const Range& range : {Range{{4096}}, Range{{4099}}, Range{{4096}, {64}}, Range{{4080}, {48}, {5}}}) {
      for (const int n : {4200, 4001, 33}) {
        std::vector<T> expected(in.size());
        const int first = range.offset.empty() ? 0 : static_cast<int>(range.offset[0]);
        for (int i = first; i < std::min<int>(n, first + range.global[0]); ++i) {
          if (in[i] != 7) expected[i] = in[i] > in[i + 1] ? in[i] ^ in[i + 2] : std::min<T>(in[i + 3], i + n);
        }
        const Buffer out = zeros(in.size() * sizeof(T));
        launch(compiled, range, out, buffer(in), n);
        ASSERT_EQ(read<T>(out), expected) << type << " up to " << n;
      }
    }
  };
  check("uchar", cl_uchar{});
  check("short", cl_short{});
}

TEST_F(LaneEdges, PrivateArraysAndAtomicsServeBothCopies) {
  constexpr cl_int kItems = 333;
  Ints expected(513);
  for (cl_int item = 0; item < kItems; ++item) expected[item + 1] = item * (1 + (item % 9));
  expected[0] = std::accumulate(expected.begin(), expected.end(), 0);
  EXPECT_EQ(run<cl_int>(R"(
    kernel void k(volatile global int* out, int items, int length) {
      const int i = get_global_id(0);
      if (i >= items) return;
      int multiples[40];
      for (int k = 0; k < length; ++k) multiples[k] = i * (k + 1);
      out[i + 1] = multiples[i % length];
      for (int seen = *out; atomic_cmpxchg(out, seen, seen + multiples[i % length]) != seen;) seen = *out;
    })",
                        expected.size(), {{512}, {128}}, kItems, cl_int{9}),
            expected);
}

}  // namespace
}  // namespace teracl::test
