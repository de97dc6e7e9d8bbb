// Built-ins that involve other work-items or memory.
#include <iterator>
#include <numeric>
#include <sstream>

#include "tests/api/builtins/evaluate.h"

namespace teracl::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

std::vector<int> counting(std::size_t count, int first = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

class WorkGroup : public BuiltinTest {};

TEST_F(WorkGroup, QueriesTakeAnyDimensionAtRunTime) {
  std::vector<int> out{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 7, 7, 7, 7};
  execute(R"(kernel void k(global int4* out) {
      if (get_global_linear_id() != 5 * 4 + 3) return;
      for (int i = 0; i < 4; ++i) {
        uint d = out[i].x;
        out[i] = (int4)(get_global_id(d), get_local_id(d), get_num_groups(d), get_local_size(d));
      }
    })",
          {{4, 9}, {2, 3}}, out);
  EXPECT_THAT(out, ElementsAre(3, 1, 2, 2, 5, 2, 3, 3, 0, 0, 1, 1, 0, 0, 1, 1));
}

TEST_F(WorkGroup, LegacyAtomicsReturnEachOldValueOnce) {
  constexpr int kItems = 128;
  std::vector<int> cells{0, 0, 0, 0, 0, -1, 0, 0, 0};
  std::vector<int> tickets(kItems);
  execute(R"(kernel void k(global int* cells, global int* tickets) {
      int i = get_global_id(0);
      tickets[i] = atomic_inc(cells);
      atom_sub(cells + 1, i);
      atomic_min(cells + 2, i - 5);
      atomic_max((global uint*)cells + 3, i - 5);
      atomic_or(cells + 4, 1 << i % 8);
      atomic_and(cells + 5, ~(1 << i % 8));
      atomic_xchg((global float*)cells + 6, 1.0f);
      if (atomic_cmpxchg(cells + 7, 0, 9) == 0) atomic_add(cells + 8, 3);
    })",
          {{kItems}, {32}}, cells, tickets);
  EXPECT_THAT(cells, ElementsAre(kItems, -kItems * (kItems - 1) / 2, -5, -1, 0xff, ~0xff, 0x3f800000, 9, 3));
  EXPECT_THAT(tickets, UnorderedElementsAreArray(counting(kItems)));
}

TEST_F(WorkGroup, C11AtomicsWorkInLocalMemory) {
  std::vector<int> out(8);
  execute(R"(#define ORDER memory_order_relaxed, memory_scope_work_group
    kernel void k(global int4* out) {
      local atomic_int sum, least, winners;
      local atomic_flag flag;
      int i = get_local_id(0);
      if (i == 0) {
        atomic_init(&sum, 0);
        atomic_store_explicit(&least, 0, ORDER);
        atomic_exchange_explicit(&winners, 0, ORDER);
        atomic_flag_clear_explicit(&flag, ORDER);
      }
      work_group_barrier(CLK_LOCAL_MEM_FENCE);
      int seen = -1;
      while (!atomic_compare_exchange_weak_explicit(&sum, &seen, seen + i, memory_order_relaxed, ORDER)) {}
      atomic_fetch_min_explicit(&least, -i, ORDER);
      if (!atomic_flag_test_and_set_explicit(&flag, ORDER)) atomic_fetch_add_explicit(&winners, 1, ORDER);
      atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group);
      work_group_barrier(CLK_LOCAL_MEM_FENCE);
      out[get_group_id(0)] = (int4)(atomic_load_explicit(&sum, ORDER), atomic_load_explicit(&least, ORDER),
                                    atomic_load_explicit(&winners, ORDER), 0);
    })",
          {{80}, {40}}, out);
  EXPECT_THAT(out, ElementsAre(780, -39, 1, 0, 780, -39, 1, 0));
}

TEST_F(WorkGroup, TheLastGroupToArriveSeesAllThatTheOthersWrote) {
  constexpr int kItems = 640;
  std::vector<int> cells(2);
  std::vector<int> parts(kItems);
  execute(R"(kernel void k(global int* cells, global int* parts) {
      parts[get_global_id(0)] = get_global_id(0);
      if (atomic_fetch_add((global atomic_int*)cells, 1) != get_global_size(0) - 1) return;
      int sum = 0;
      for (int i = 0; i < get_global_size(0); ++i) sum += parts[i];
      atomic_store((global atomic_int*)cells + 1, sum);
    })",
          {{kItems}, {16}}, cells, parts);
  EXPECT_THAT(cells, ElementsAre(kItems, kItems * (kItems - 1) / 2));
}

TEST_F(WorkGroup, AsyncCopiesStrideOnTheGlobalSide) {
  std::vector<int> in = counting(300);
  std::vector<int> out(200, -1);
  execute(R"(kernel void k(global int2* in, global int2* out) {
      local int2 tile[50];
      event_t events[2];
      events[0] = async_work_group_strided_copy(tile, in, 40, 3, 0);
      events[1] = async_work_group_copy(tile + 40, in + 120, 10, 0);
      wait_group_events(2, events);
      events[0] = async_work_group_strided_copy(out, tile, 50, 2, 0);
      wait_group_events(1, events);
    })",
          {{4, 3}, {4, 3}}, in, out);
  std::vector<int> expected;
  for (int index = 0; index < 50; ++index) {
    const int source = 2 * (index < 40 ? 3 * index : 80 + index);
    expected.insert(expected.end(), {source, source + 1, -1, -1});
  }
  EXPECT_EQ(out, expected);
}

TEST_F(WorkGroup, ThreeElementStoresLeaveTheirNeighboursAlone) {
  std::vector<std::uint16_t> out(16, 7);
  execute(R"(kernel void k(global ushort* out) {
      vstore3((ushort3)(1, 2, 3), 1, out + 1);
      vstorea_half3((float3)(1, 2, -2), 2, (global half*)out);
      vstore_half3(vloada_half3(2, (global half*)out).zyx, 4, (global half*)out);
    })",
          {{1}, {1}}, out);
  EXPECT_THAT(out, ElementsAre(7, 7, 7, 7, 1, 2, 3, 7, 0x3c00, 0x4000, 0xc000, 7, 0xc000, 0x4000, 0x3c00, 7));
}

TEST_F(WorkGroup, CollectivesCoverGroupsOfAnySize) {
  const std::size_t largest = std::min<std::size_t>(device_value<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 600);
  for (const std::size_t size : {std::size_t{1}, std::size_t{37}, largest}) {
    std::vector<int> in(2 * size);
    for (int& value : in) value = static_cast<int>(random_() % 2001) - 1000;
    std::vector<int> out(8 * in.size());
    execute(R"(kernel void k(global int* in, global int8* out) {
        int x = in[get_global_id(0)];
        out[get_global_id(0)] = (int8)(
            work_group_reduce_add((float)x), work_group_scan_inclusive_add((long)x), work_group_scan_exclusive_min(x),
            work_group_scan_exclusive_max((uint)x), work_group_reduce_max(x),
            work_group_broadcast(x, get_local_size(0) / 2), work_group_any(x > 900), work_group_all(x > -900));
      })",
            {{in.size()}, {size}}, in, out);
    std::vector<int> expected;
    for (const std::span<const int> group : {std::span(in).first(size), std::span(in).last(size)}) {
      const auto [least, most] = std::ranges::minmax(group);
      int sum = 0;
      int low = INT_MAX;
      unsigned high = 0;
      for (const int x : group) {
        sum += x;
        expected.insert(expected.end(), {std::reduce(group.begin(), group.end()), sum, low, static_cast<int>(high),
                                         most, group[size / 2], most > 900, least > -900});
        low = std::min(low, x);
        high = std::max<unsigned>(high, x);
      }
    }
    EXPECT_EQ(out, expected) << "in groups of " << size;
  }
}

TEST_F(WorkGroup, GenericPointersKnowTheirSpace) {
  if (device_value<cl_bool>(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT) == CL_FALSE) GTEST_SKIP() << "no generic pointers";
  std::vector<int> out(3);
  execute(R"(kernel void k(global int* out) {
      local int shared;
      int own, i = get_global_id(0);
      int* p = i == 0 ? (int*)out : i == 1 ? (int*)&shared : &own;
      out[i] = (to_global(p) == out) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0);
    })",
          {{3}, {3}}, out);
  EXPECT_THAT(out, ElementsAre(1, 2, 4));
}

class Printf : public BuiltinTest {
 protected:
  std::string output_of(const std::string& body, std::size_t items, std::vector<int>& results) {
    testing::internal::CaptureStdout();
    execute("kernel void k(global int* out) { int i = get_global_id(0); " + body + " }", {{items}}, results);
    return testing::internal::GetCapturedStdout();
  }
};

TEST_F(Printf, PrintsScalarsVectorsAndStrings) {
  std::vector<int> out{1};
  EXPECT_EQ(output_of(R"(out[0] = printf("%d %5.2f %s %lx %v3hhd %.1v2hlf|%s|\n", i - 3, 2.5f, out[0] ? "yes" : "no",
                                         0x123456789l, (char3)(-1, 2, 3), (float2)(1, -2), "");)",
                      1, out),
            "-3  2.50 yes 123456789 -1,2,3 1.0,-2.0||\n");
  EXPECT_THAT(out, ElementsAre(0));
}

TEST_F(Printf, KeepsEachCallWhole) {
  std::vector<int> out(100, 1);
  std::istringstream text(output_of(R"(out[i] = printf("%d\n", i);)", out.size(), out));
  EXPECT_THAT(std::vector<int>(std::istream_iterator<int>(text), {}), UnorderedElementsAreArray(counting(out.size())));
  EXPECT_THAT(out, Each(0));
}

TEST_F(Printf, ReportsCallsThatDoNotFit) {
  std::vector<int> out(device_value<std::size_t>(CL_DEVICE_PRINTF_BUFFER_SIZE) / sizeof(cl_long16) / 4);
  const std::string text =
      output_of(R"(long16 v = 0; out[i] = printf("%.0v16ld%.0v16ld%.0v16ld%.0v16ld\n", v, v, v, v);)", out.size(), out);
  EXPECT_GT(std::ranges::count(out, -1), 0);
  EXPECT_GT(std::ranges::count(out, 0), out.size() * 9 / 10);
  EXPECT_EQ(std::ranges::count(text, '\n'), std::ranges::count(out, 0));
}

}  // namespace
}  // namespace teracl::test
