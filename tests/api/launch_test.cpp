#include <numeric>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Launch = ApiTest;

TEST_F(Launch, CoversThreeDimensionsWithAnOffset) {
  const auto ids = run<cl_uint>(R"(kernel void k(global uint* out) {
      size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
      out[(z - 30) * 24 + (y - 20) * 6 + x - 10] = z * 10000 + y * 100 + x; })",
                                48, {{6, 4, 2}, {3, 2, 1}, {10, 20, 30}});
  for (cl_uint i = 0; i < 48; ++i) EXPECT_EQ(ids[i], (i / 24 + 30) * 10000 + (i / 6 % 4 + 20) * 100 + i % 6 + 10);
}

TEST_F(Launch, PassesEveryKindOfArgument) {
  struct Pair {
    cl_char small;
    cl_long large;
  };
  const auto results = run<cl_long>(R"(typedef struct { char small; long large; } Pair;
      kernel void k(global long* out, char c, constant int* table, int3 v, Pair p, local int* shared, global int* none) {
        shared[get_local_id(0)] = table[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = c + shared[1 - get_local_id(0)] + v.z + p.small + p.large + (none == 0); })",
                                    2, {{2}, {2}}, cl_char{-2}, buffer<cl_int>({10, 20}), cl_int3{{0, 0, 300}},
                                    Pair{4, 1LL << 40}, Local{8}, cl_mem{});
  EXPECT_THAT(results, ElementsAre((1LL << 40) + 323, (1LL << 40) + 313));
}

}  // namespace
}  // namespace teracl::test
