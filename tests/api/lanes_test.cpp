// What running items side by side must not change: barriers in any place, and accesses at the edge of memory.

#include <numeric>

#include "tests/api/fixture.h"
#include "tests/api/guarded_page.h"

namespace teracl::test {
namespace {

using Words = std::vector<cl_uint>;

Words counting(std::size_t size) {
  Words words(size);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

class Barriers : public ApiTest, public testing::WithParamInterface<std::vector<std::size_t>> {
 protected:
  // In `body`, each pass(&v) hands every item's value to its neighbour. It must do so `passes` times.
  void expect_passes(const std::string& body, unsigned passes) const {
    const std::vector<std::size_t>& local = GetParam();
    std::vector<std::size_t> global = local;
    global.back() *= 3;
    const std::size_t items = std::reduce(local.begin(), local.end(), std::size_t{1}, std::multiplies());
    const std::string source = R"(
      #define RANK (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
      #define ITEMS (get_local_size(0) * get_local_size(1) * get_local_size(2))
      void pass_through(local uint* ring, uint* value) {
        ring[RANK] = *value;
        barrier(CLK_LOCAL_MEM_FENCE);
        *value = ring[(RANK + 1) % ITEMS];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      #define pass(value) pass_through(ring, value)
      kernel void k(global uint* out, global const uint* threes, uint n) {
        local uint ring[200];
        const uint place = get_group_id(get_work_dim() - 1) * ITEMS + RANK;
        const uint loaded = threes[place];  // The same for all, which no compiler can know.
        uint v = place;
        )" + body + "\nout[place] = v; }";
    Words expected(3 * items);
    for (std::size_t place = 0; place < expected.size(); ++place) {
      expected[place] = place / items * items + (place + passes) % items;
    }
    EXPECT_EQ(run<cl_uint>(source, expected.size(), {global, local}, buffer(Words(expected.size(), 3)), cl_uint{3}),
              expected);
  }
};

TEST_P(Barriers, InNestedLoops) {
  expect_passes("for (uint i = 0; i < n; ++i) { pass(&v); for (uint j = 0; j < i; ++j) pass(&v); }", 6);
}

TEST_P(Barriers, InControlFlowThatIsUniformOnlyAtRunTime) {
  expect_passes("for (uint i = 0; i < loaded; ++i) { if (loaded + i != 4) pass(&v); else v ^= loaded - 3; }", 2);
}

TEST_P(Barriers, InASwitchAfterAnEarlyReturn) {
  expect_passes(
      "if (place / ITEMS + 2 == loaded) { out[place] = ITEMS + (RANK + 2) % ITEMS; return; }  // The second group.\n"
      "switch (loaded) { case 1: pass(&v); case 3: pass(&v); case 7: pass(&v); break; default: v = 0; }",
      2);
}

TEST_P(Barriers, InALoopWithTwoWaysIn) {
  expect_passes(
      "uint left = n; if (loaded & 1) goto late; early: pass(&v); late: pass(&v); if (--left != 0) goto early;", 5);
}

INSTANTIATE_TEST_SUITE_P(LocalSizes, Barriers,
                         testing::ValuesIn(std::vector<std::vector<std::size_t>>{
                             {1}, {7}, {3, 5, 2}, {64}, {200}, {16, 8}}));

using Lanes = ApiTest;

TEST_F(Lanes, EachWalksItsOwnRowOfAnyLength) {
  const Kernel walk = kernel(R"(
    kernel void k(global uint* out, global const uint* in, int length) {
      uint folded = 0;
      for (int i = 0; i < length; ++i) folded = folded * 3 + in[get_global_id(0) * length + i];
      out[get_global_id(0)] = folded;
    })");
  constexpr std::size_t kRows = 37;
  for (const cl_int length : {1, 7, 8, 29}) {
    Words expected(kRows);
    for (const cl_uint word : counting(kRows * length)) expected[word / length] = expected[word / length] * 3 + word;
    const Buffer out = zeros(kRows * sizeof(cl_uint));
    launch(walk, {{kRows}}, out, buffer(counting(kRows * length)), length);
    EXPECT_EQ(read<cl_uint>(out), expected) << length;
  }
}

TEST_F(Lanes, OnlyTheItemThatALoopsFixedTestPicksStoresInIt) {
  constexpr cl_uint kLength = 301;
  const Words in = counting(std::size_t{2} * kLength);
  Words expected(kLength + 2);
  std::partial_sum(in.begin(), in.begin() + kLength, expected.begin());
  expected[kLength] = expected[kLength - 1];
  expected[kLength + 1] = std::reduce(in.begin() + kLength, in.end());
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global uint* out, global const uint* in, uint length) {
      const uint item = get_global_id(0);
      uint sum = 0;
      for (uint i = item * length; i < (item + 1) * length; ++i) {
        sum += in[i];
        if (item == 0) out[i] = sum;
      }
      out[length + item] = sum;
    })",
                         expected.size(), {{2}, {1}}, buffer(in), kLength),
            expected);
}

TEST_F(Lanes, EachKeepsTheRestOfTheRecordThatItsSearchEndedAt) {
  constexpr cl_int kItems = 200;
  std::vector<cl_int> records;
  for (cl_int place = 0; place < 2 * kItems; ++place) records.insert(records.end(), {place % 7, place, 0, 3 * place});
  std::vector<cl_int> expected(kItems);
  for (cl_int item = 0; item < kItems; ++item) expected[item] = 4 * ((item + 6) / 7 * 7);
  EXPECT_EQ(run<cl_int>(R"(
    kernel void k(global int* out, global const int4* records) {
      int place = get_global_id(0);
      int4 record;
      do record = records[place++]; while (record.x != 0);
      out[get_global_id(0)] = record.y + record.w;
    })",
                        kItems, {{kItems}}, buffer(records)),
            expected);
}

TEST_F(Lanes, NeighbouringAccessesKeepTheirOrderWhenBuffersAreOne) {
  const Buffer both = buffer(counting(200));
  launch(kernel(R"(
    kernel void k(global uint* a, global uint* b) {
      const size_t i = 4 * get_global_id(0);
      a[i] = b[i + 1]; a[i + 1] = b[i] + 1; a[i + 2] = b[i + 1] + 1; a[i + 3] = b[i + 2] + 1;
    })"),
         {{50}}, both, both);
  Words expected = counting(200);
  for (cl_uint& word : expected) ++word;
  EXPECT_EQ(read<cl_uint>(both), expected);
}

TEST_F(Lanes, ALoadSeesAnEarlierStoreAmongNeighboursOfBoth) {
  Words expected(50);
  for (cl_uint item = 0; item < expected.size(); ++item) expected[item] = 4 * item + ((4 * item + 1) | 0x7700'0000);
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global uint* out, global uint* records) {
      global uint* words = records + 4 * get_global_id(0);
      global uchar* bytes = (global uchar*)words;
      bytes[7] = 0x77;
      const uint first = words[0];
      bytes[8] = 0x88;
      out[get_global_id(0)] = first + words[1];
    })",
                         expected.size(), {{expected.size()}}, buffer(counting(200))),
            expected);
}

TEST_F(Lanes, OneKeepsWhatItAloneReadAcrossABarrier) {
  EXPECT_THAT(run<cl_uint>(R"(
    kernel void k(global uint* out, uint step) {
      local uint total;
      const uint id = get_local_id(0);
      if (id == 0) total = step;
      barrier(CLK_LOCAL_MEM_FENCE);
      const uint before = id == 0 ? total : 0;
      if (id < step) out[2 + id] = before;
      if (id == 0) total = before + step;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (id < 2) out[id] = before + total;
    })",
                           3, {{128}, {128}}, cl_uint{1}),
              testing::ElementsAre(3, 2, 1));
}

TEST_F(Lanes, VectorsMayLieInHostMemoryThatIsAlignedOnlyForTheirElements) {
  const Kernel twice = kernel(R"(
    kernel void k(global uint8* values, uint8 first) {
      const size_t i = get_global_id(0);
      if (i == 0) values[0] = first; else values[i] *= 2;
    })");
  for (const std::size_t items : {1, 2, 20}) {
    Words host = counting(1 + 8 * items);
    Words expected(8);
    for (cl_uint word = 9; word < host.size(); ++word) expected.push_back(2 * word);
    const auto values = create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, items * 32, host.data() + 1);
    launch(twice, {{items}}, values, cl_uint8{});
    EXPECT_EQ(read<cl_uint>(values), expected) << items;
  }
}

TEST_F(Lanes, RoundFloatsThatStartAtAnyAddress) {
  std::vector<cl_float> values(33);
  std::iota(values.begin(), values.end(), -1.25F);
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global int* out, global const float* in) {
      out[get_global_id(0)] = (int)rint(in[get_global_id(0) + 1]);
    })",
                         32, {{32}}, buffer(values)),
            counting(32));
}

TEST_F(Lanes, AnIdleOneTouchesNothingPastEitherEndOfAMapping) {
  constexpr cl_uint kWords = kPageBytes / sizeof(cl_uint);
  const GuardedPage<cl_uint> in;
  const GuardedPage<cl_uint> tail;
  std::ranges::copy(counting(kWords), in.begin());
  const auto over = [&](std::span<cl_uint> page) {
    return create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, kPageBytes, page.data());
  };
  constexpr cl_uint kItems = kWords / 3;
  Words expected(kItems + 40);
  Words expected_tail(kWords);
  for (cl_uint item = 1; item < kItems; ++item) {
    expected[item] = (item - 1) + (kWords - item) + (3 * item + 1) * (3 * item + 2) + (3 * item + 3);
    expected_tail[kWords - kItems + item] = item;
  }
  const Buffer stored = over(tail);
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global uint* out, global const uint* in, global uint* tail, uint words) {
      const uint i = get_global_id(0);
      if (i == 0 || i >= words / 3) return;
      const uint3 three = vload3(i, in + 1);
      out[i] = in[i - 1] + in[words - i] + three.x * three.y + three.z;
      tail[words - words / 3 + i] = i;
    })",
                         expected.size(), {{expected.size()}}, over(in), stored, kWords),
            expected);
  EXPECT_EQ(read<cl_uint>(stored), expected_tail);
}

TEST_F(Lanes, AnIdleOneKeepsItsPrivateArray) {
  constexpr cl_uint kItems = 1024;
  constexpr cl_uint kLength = 12;
  Words expected(kItems);
  for (cl_uint item = 0; item < kItems; ++item) {
    for (cl_uint i = 0; i < kLength; ++i) {
      const cl_uint flipped = i == 1 && item % 32 < 8 && item % 2 == 0 ? 1 : 0;
      expected[item] = expected[item] * 3 + ((i < item % 13 ? item % 100 + i : i) ^ flipped);
    }
  }
  for (const std::string type : {"uchar", "ushort", "uint", "ulong"}) {
    EXPECT_EQ(run<cl_uint>("typedef " + type + R"( element;
      kernel void k(global uint* out, uint length, uint far) {
        const uint item = get_global_id(0);
        element array[40];
        for (uint i = 0; i < length; ++i) array[i] = i;
        for (uint i = 0; i < item % 13; ++i) array[i] += item % 100;
        if (item % 32 < 8 && item % 2 == 0) array[item / 8 % 4 * far + 1] ^= 1;  // Far out in rows that are idle.
        uint folded = 0;
        for (uint i = 0; i < length; ++i) folded = folded * 3 + array[i];
        out[item] = folded;
      })",
                           kItems, {{kItems}}, kLength, cl_uint{1} << 22),
              expected)
        << type;
  }
}

TEST_F(Lanes, AStoreWithGapsLeavesThemAndTheIdleOnesPlaces) {
  constexpr cl_uint kItems = 45;
  for (const cl_uint stride : {2, 3, 4, 9}) {
    Words expected(std::size_t{kItems} * stride, ~0U);
    const Buffer out = buffer(expected);
    for (std::size_t item = 0; item < kItems; ++item) expected[item * stride + 1] = item % 5 != 0 ? item : ~0U;
    launch(kernel("#define STRIDE " + std::to_string(stride) + R"(
      kernel void k(global uint* out) {
        const uint item = get_global_id(0);
        if (item % 5 != 0) out[item * STRIDE + 1] = item;
      })"),
           {{kItems}}, out);
    EXPECT_EQ(read<cl_uint>(out), expected) << stride;
  }
}

TEST_F(Lanes, ThatUpdateOneWordEachSeeADifferentValue) {
  const Buffer counters = buffer(Words{0, 1000, 0});
  Words tickets = run<cl_uint>(R"(
    kernel void k(global uint* out, global uint* counters) {
      const uint i = get_global_id(0);
      if (i % 3 == 0) out[i / 3] = atomic_add(counters, 2) / 2;
      if (i % 3 == 1) out[100 + i / 3] = 1100 - atomic_dec(counters + 1);
      if (i % 7 == 2) atomic_max(counters + 2, i);
    })",
                               200, {{300}}, counters);
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, counting(200));
  EXPECT_THAT(read<cl_uint>(counters), testing::ElementsAre(200, 900, 296));
}

TEST_F(Lanes, GetTheAlignmentThatTheirVariablesAskFor) {
  // The mask is an argument, or the compiler would take the answer for granted.
  EXPECT_THAT(run<cl_uint>(R"(
    kernel void k(global uint* out, uint mask) {
      local uint shared[4] __attribute__((aligned(2048)));
      uint own[4] __attribute__((aligned(1024)));
      out[get_global_id(0)] = 1 + ((size_t)shared & mask) + ((size_t)own & mask >> 1);
    })",
                           40, {{40}, {20}}, cl_uint{2047}),
              testing::Each(1));
}

TEST_F(Lanes, TheLeastIntegerOverMinusOneRaisesNoSignal) {
  const std::vector<cl_long> divisors{-1, 2, -1, 0};
  const auto quotients = run<cl_long>(
      "kernel void k(global long* out, global const long* by, long a) { size_t i = get_global_id(0); out[i] = a / "
      "by[i] + a % by[i]; }",
      4, {{4}}, buffer(divisors), cl_long{CL_LONG_MIN});
  EXPECT_EQ(quotients[1], CL_LONG_MIN / 2);
}

TEST_F(Lanes, AnIdleOneRaisesNoSignalOnADivisorThatLeftALoop) {
  constexpr const char* kSource = R"(
    kernel void k(global ulong* out, global const int* trips) {
      int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
      ulong values[3] = {1000, 1000, 1000};
      for (int round = 0; round < 2; ++round) {
        int trip = 0;
        do values[1] += values[trips[0] % 3] % (ulong)(i | 1); while (++trip < trips[i]);
      }
      out[i] = values[1];
    })";
  std::vector<cl_int> trips;
  std::vector<cl_ulong> expected;
  for (int item = 0; item < 39; ++item) {
    trips.push_back(3 + (item % 4));
    expected.push_back(1000 + (2 * trips.back() * (1000 % (item | 1))));
  }
  EXPECT_EQ(run<cl_ulong>(kSource, 39, {{13, 3}, {13, 3}}, buffer(trips)), expected);
}

TEST_F(Lanes, WhatCannotBeCompiledFailsTheBuildAndNotTheLaunch) {
  const std::string unsupported = R"(kernel void k(constant char* text) { printf("%s", text); })";
  for (const std::string& source : {unsupported, "kernel void other() {}" + unsupported}) {
    const Program program = program_from_source(source);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(build_log(program), testing::HasSubstr("printf"));
  }
}

TEST_F(Lanes, CountPastFourBillionItems) {
  if (on_gpu()) GTEST_SKIP() << "the GPU's ids have 32 bits";
  constexpr std::size_t kLast = (std::size_t{1} << 32) + 20;
  EXPECT_THAT(
      run<cl_ulong>(
          "kernel void k(global ulong* out, ulong last) { if (get_global_id(0) == last) *out = get_global_size(0); }",
          1, {{kLast + 1}}, cl_ulong{kLast}),
      testing::ElementsAre(kLast + 1));
}

TEST_F(Lanes, IndexABufferOfMoreThanFourGibibytes) {
  constexpr cl_ulong kBytes = cl_ulong{5} << 30;
  if (query<cl_ulong>(clGetDeviceInfo, device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE) < kBytes)
    GTEST_SKIP() << "too little memory";
  const Buffer large = zeros(kBytes);
  const cl_uint first = (1U << 30) - 8;
  launch(kernel("kernel void k(global uint* out, uint first) { uint i = get_global_id(0); out[first + i] = i; }"),
         {{32}}, large, first);
  Words words(32);
  check(clEnqueueReadBuffer(queue_, large, CL_TRUE, first * sizeof(cl_uint), 128, words.data(), 0, nullptr, nullptr));
  EXPECT_EQ(words, counting(32));
}

TEST_F(Lanes, HaveHugePrivateArraysOffTheStack) {
  if (on_gpu()) GTEST_SKIP() << "the GPU refuses so much private memory";
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global uint* out, uint step) {
      uint array[8 << 20];
      for (uint i = 0; i < (8 << 20); i += step) array[i] = get_global_id(0) + i;
      out[get_global_id(0)] = array[7 * step] - 7 * step;
    })",
                         40, {{40}}, cl_uint{1 << 20}),
            counting(40));
}

}  // namespace
}  // namespace teracl::test
