#include <numeric>

#include "tests/api/builtins/evaluate.h"

namespace teracl::test {
namespace {

class SubGroup : public BuiltinTest {
 protected:
  // Checks an int4 of x, for each item of two groups. The reference gets the sub-group's x and the item's place in it.
  void check(const std::string& expression, const std::vector<std::size_t>& local,
             const std::function<std::array<int, 4>(std::span<const int>, int)>& reference) {
    const std::size_t items = local[0] * local[1];
    std::vector<int> in(2 * items);
    for (int& value : in) value = static_cast<int>(random_() % 201) - 100;
    std::vector<int> out(4 * in.size());
    std::vector<unsigned> width(1);
    execute(
        "kernel void k(global int* in, global int4* out, global uint* width) {"
        "  int i = get_global_linear_id(), x = in[i], lane = get_sub_group_local_id();"
        "  *width = get_max_sub_group_size();"
        "  out[i] = (int4)(" +
            expression + "); }",
        {{local[0], 2 * local[1]}, local}, in, out, width);
    ASSERT_GE(width[0], 4U);
    std::vector<int> expected;
    for (std::size_t index = 0; index < in.size(); ++index) {
      const std::size_t lane = index % items % width[0];
      const std::size_t size = std::min<std::size_t>(width[0], items - (index % items - lane));
      std::ranges::copy(reference(std::span(in).subspan(index - lane, size), lane), std::back_inserter(expected));
    }
    EXPECT_EQ(out, expected) << expression;
  }
};

TEST_F(SubGroup, TheLastOneMayBeShort) {
  check(
      "lane, get_sub_group_size(), get_sub_group_id() * get_max_sub_group_size() + lane - get_local_linear_id(),"
      "(get_num_sub_groups() - 1 == get_sub_group_id()) == (get_sub_group_size() < get_max_sub_group_size())",
      {15, 5}, [](std::span<const int> x, int lane) { return std::array{lane, static_cast<int>(x.size()), 0, 1}; });
}

TEST_F(SubGroup, ReductionsAndScansCoverTheLanesThatExist) {
  check(
      "sub_group_reduce_add((float)x), sub_group_scan_inclusive_add((long)x), sub_group_scan_exclusive_min((char)x),"
      "sub_group_any(x > 90) + 2 * sub_group_all(x > -90)",
      {15, 5}, [](std::span<const int> x, int lane) {
        const auto [least, most] = std::ranges::minmax(x);
        return std::array{std::reduce(x.begin(), x.end()), std::reduce(x.begin(), x.begin() + lane + 1),
                          lane == 0 ? 127 : std::ranges::min(x.first(lane)), (most > 90) + 2 * (least > -90)};
      });
}

TEST_F(SubGroup, ShufflesReadOtherLanes) {
  check(
      "sub_group_broadcast((short2)(1, x), 3).y, sub_group_shuffle((long)x, get_sub_group_size() - 1 - lane),"
      "sub_group_shuffle_xor((float)x, 2), sub_group_shuffle_down(sub_group_shuffle_up(x, lane % 2), 1 - lane % 2)",
      {32, 4}, [](std::span<const int> x, int lane) {
        return std::array{x[3], x[x.size() - 1 - lane], x[lane ^ 2], x[lane & ~1]};
      });
}

TEST_F(SubGroup, RotationsWrapAround) {
  check("sub_group_rotate(x, 3), sub_group_rotate(x, -1), sub_group_clustered_rotate(x, 1, 4), 0", {128, 1},
        [](std::span<const int> x, int lane) {
          return std::array{x[(lane + 3) % x.size()], x[(lane + x.size() - 1) % x.size()],
                            x[(lane & ~3) + (lane + 1) % 4], 0};
        });
}

TEST_F(SubGroup, EachMayTakeItsOwnBranch) {
  check("(int4)(sub_group_broadcast(x, 0) < 0 ? sub_group_reduce_max(x) : sub_group_reduce_min((long)x))", {64, 3},
        [](std::span<const int> x, int) {
          const int extreme = x[0] < 0 ? std::ranges::max(x) : std::ranges::min(x);
          return std::array{extreme, extreme, extreme, extreme};
        });
}

}  // namespace
}  // namespace teracl::test
