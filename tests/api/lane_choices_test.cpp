// The ways of running a kernel that the CPU chooses for speed. Each must give what plain host code gives.
#include <fmt/format.h>

#include <limits>
#include <numeric>
#include <random>

#include "tests/api/fixture.h"
#include "tests/api/guarded_page.h"

namespace teracl::test {
namespace {

using Words = std::vector<cl_uint>;

// Of every magnitude.
template <typename T>
std::vector<T> random_integers(std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(static_cast<T>(random()) >> random() % (8 * sizeof(T)));
  return values;
}

class LaneChoices : public ApiTest {
 protected:
  // Such kernels may get more lanes than a register has words, and some of the indices count up only through fewer.
  template <typename T>
  void expect_narrow_lookups(const std::string& type) const {
    constexpr std::size_t kItems = 4096;
    const std::vector<T> in = random_integers<T>(2 * kItems, 11);
    for (const std::size_t mask : {7, 15, 31, 1023}) {
      for (const unsigned shift : {0, 3, 4}) {
        std::vector<T> expected(kItems);
        for (std::size_t i = 0; i < kItems; ++i) expected[i] = in[i] ^ in[kItems + (i >> shift & mask)];
        EXPECT_EQ(run<T>(fmt::format(R"(
          kernel void k(global {0}* out, global const {0}* in) {{
            const size_t i = get_global_id(0);
            out[i] = in[i] ^ in[{1} + (i >> {2} & {3})];
          }})",
                                     type, kItems, shift, mask),
                         kItems, {{kItems}}, buffer(in)),
                  expected)
            << type << " " << mask << " " << shift;
      }
    }
  }

  // Dividends lie on and beside multiples of the divisors, where a rounded quotient would go wrong.
  template <typename T>
  void expect_exact_division(const std::string& type) const {
    constexpr std::size_t kDivisors = 24;
    constexpr std::size_t kDividends = 64;
    using Limits = std::numeric_limits<T>;
    std::vector<T> divisors = random_integers<T>(kDivisors, 1);
    std::ranges::copy(std::array<T, 5>{1, 3, 49, Limits::max(), Limits::min()}, divisors.begin());
    std::ranges::replace_if(divisors, [](T value) { return value == 0 || value + 1 == 0; }, 7);
    std::vector<T> dividends = random_integers<T>(kDivisors * kDividends, 2);
    std::vector<T> each_divisor;
    std::vector<T> expected;
    for (std::size_t index = 0; index < dividends.size(); ++index) {
      const T divisor = each_divisor.emplace_back(divisors[index / kDividends]);
      T& dividend = dividends[index];
      if (index % kDividends < 16) dividend &= 0x7fff'ffff;
      if (index % kDividends >= 58) dividend = index % 2 == 0 ? Limits::max() : Limits::min();
      if (index % 3 != 0) dividend -= dividend % divisor;
      if (index % 3 == 2 && dividend > 0) --dividend;
      expected.insert(expected.end(),
                      {T(dividend / divisor), T(dividend % divisor), T(dividend / divisor), T(dividend % 101)});
    }
    EXPECT_EQ(
        run<T>("#define T " + type + R"(
      kernel void k(global T* out, global const T* a, global const T* each, global const T* shared) {
        const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        const T b = shared[get_global_id(1)];
        out[4 * i] = a[i] / b;
        out[4 * i + 1] = a[i] % b;
        out[4 * i + 2] = a[i] / each[i];
        out[4 * i + 3] = a[i] % 101;
      })",
               expected.size(), {{kDividends, kDivisors}}, buffer(dividends), buffer(each_divisor), buffer(divisors)),
        expected)
        << type;
  }
};

TEST_F(LaneChoices, DivisionIsExactAtEveryWidth) {
  expect_exact_division<cl_uchar>("uchar");
  expect_exact_division<cl_short>("short");
  expect_exact_division<cl_ushort>("ushort");
  expect_exact_division<cl_int>("int");
  expect_exact_division<cl_uint>("uint");
  expect_exact_division<cl_long>("long");
  expect_exact_division<cl_ulong>("ulong");
}

TEST_F(LaneChoices, IdsAndSizesStayTrueWhicheverAxisRunsAlongMemory) {
  const Range range{{6, 20, 18}, {2, 10, 6}, {1, 2, 3}};
  for (const unsigned last : {1, 2}) {
    for (const bool uses_groups : {false, true}) {
      const unsigned middle = 3 - last;
      Words expected;
      for (std::size_t index = 0; index < 6 * 20 * 18; ++index) {
        std::array<std::size_t, 3> id{index / (20 * 18)};
        id.at(middle) = index / range.global[last] % range.global[middle];
        id.at(last) = index % range.global[last];
        cl_uint& digest = expected.emplace_back();
        for (unsigned axis = 0; axis < 3; ++axis) {
          const std::size_t size = range.local[axis];
          digest = digest * 97 + id.at(axis) + range.offset[axis] + 3 * (range.global[axis] / size);
          if (uses_groups) digest += 5 * (id.at(axis) % size) + 7 * (id.at(axis) / size) + 11 * size;
        }
      }
      EXPECT_EQ(run<cl_uint>(fmt::format(R"(
        #define ID(d) (get_global_id(d) - get_global_offset(d))
        #define PART(d) (get_global_id(d) + 3 * get_num_groups(d) + \
                         {2} * (5 * get_local_id(d) + 7 * get_group_id(d) + 11 * get_local_size(d)))
        kernel void k(global uint* out) {{
          out[(ID(0) * get_global_size({0}) + ID({0})) * get_global_size({1}) + ID({1})] =
              (PART(0) * 97 + PART(1)) * 97 + PART(2);
        }})",
                                         middle, last, int{uses_groups}),
                             expected.size(), range),
                expected);
    }
  }
}

TEST_F(LaneChoices, AtomicsWhoseResultsAreIgnoredAddToWhatTheBufferHeld) {
  const auto values = random_integers<cl_int>(3000, 3);
  const std::vector<std::pair<std::string, cl_int (*)(cl_int, cl_int)>> operations{
      {"atomic_sub(p, x)", [](cl_int a, cl_int b) { return cl_int(cl_uint(a) - b); }},
      {"atomic_and(p, x | 0xfff0)", [](cl_int a, cl_int b) { return a & (b | 0xfff0); }},
      {"atomic_or(p, x & 0x8100)", [](cl_int a, cl_int b) { return a | (b & 0x8100); }},
      {"atomic_xor(p, x)", [](cl_int a, cl_int b) { return a ^ b; }},
      {"atomic_min(p, x & 0xffff)", [](cl_int a, cl_int b) { return std::min(a, b & 0xffff); }},
      {"atomic_max(p, x | 1 << 31)", [](cl_int a, cl_int b) { return std::max(a, b | 1 << 31); }},
      {"atomic_min((global uint*)p, x)", [](cl_int a, cl_int b) { return cl_int(std::min<cl_uint>(a, b)); }},
      {"atomic_max((global uint*)p, x)", [](cl_int a, cl_int b) { return cl_int(std::max<cl_uint>(a, b)); }}};
  for (const auto& [call, combine] : operations) {
    auto expected = random_integers<cl_int>(70, 4);
    const Buffer totals = buffer(expected);
    for (const cl_int value : values) expected[value & 63] = combine(expected[value & 63], value);
    launch(kernel("kernel void k(global int* totals, global const int* in) { const int x = in[get_global_id(0)]; "
                  "global int* p = totals + (x & 63); " +
                  call + "; }"),
           {{values.size()}}, totals, buffer(values));
    EXPECT_EQ(read<cl_int>(totals), expected) << call;
  }
}

TEST_F(LaneChoices, RetriedExchangesLoseNoUpdate) {
  const Buffer sums = zeros(3 * sizeof(cl_float));
  Words tickets = run<cl_uint>(R"(
    float add(volatile global uint* sum, float value) {
      uint old;
      do old = *sum; while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + value)) != old);
      return as_float(old);
    }
    kernel void k(global uint* out, global uint* sums) {
      const uint i = get_global_id(0);
      if (i % 2 == 1) out[i / 2] = add(sums, 1);
      add(sums + 1 + i % 2, i);
    })",
                               100, {{200}}, sums);
  std::ranges::sort(tickets);
  Words expected(100);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(tickets, expected);
  EXPECT_THAT(read<cl_float>(sums), testing::ElementsAre(100, 9900, 10000));
}

TEST_F(LaneChoices, ASpinLockLetsEveryItemThrough) {
  if (on_gpu()) GTEST_SKIP() << "a wave waits for all its lanes, and the standard promises no progress";
  EXPECT_THAT(run<cl_uint>(R"(
    kernel void k(volatile global uint* words) {
      while (atomic_cmpxchg(words, 0, 1) != 0) {}
      words[1] += 1;
      atomic_xchg(words, 0);
    })",
                           2, {{500}}),
              testing::ElementsAre(0, 500));
}

TEST_F(LaneChoices, ComponentsStayWithTheirItemsBehindAGuard) {
  const Words words = random_integers<cl_uint>(800, 5);
  const std::vector<cl_uchar> bytes(words.begin(), words.end());
  for (const unsigned size : {2, 3, 16}) {
    Words expected(words.size());
    for (std::size_t index = 0; index < 50 * size; ++index) {
      if (index / size != 20) expected[index] = std::min(words[index], cl_uint{1000}) * 3 + bytes[index];
    }
    EXPECT_EQ(run<cl_uint>(fmt::format(R"(
      kernel void k(global uint* out, global const uint* words, global const uchar* bytes, uint factor) {{
        const size_t i = get_global_id(0);
        if (i != 20) vstore{0}(min(vload{0}(i, words), 1000u) * factor + convert_uint{0}(vload{0}(i, bytes)), i, out);
      }})",
                                       size),
                           expected.size(), {{50}}, buffer(words), buffer(bytes), cl_uint{3}),
              expected);
  }
}

TEST_F(LaneChoices, ComponentsStayWithTheirItemsAtAnyAddress) {
  constexpr cl_uint kItems = 57;
  Words places(64);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937(1));
  for (const cl_uint size : {2, 4, 8}) {
    const Words in = random_integers<cl_uint>(64 * 3 * size, size);
    Words expected(64 * size);
    for (cl_uint item = 0; item < kItems; ++item) {
      for (cl_uint part = 0; part < size; ++part) {
        const auto element = [&](cl_uint index) { return in[index * size + part]; };
        expected[places[item] * size + part] =
            (element(places[63 - item]) ^ element(3 * item)) + element(std::min(item + 1, 40U)) * element(item);
      }
    }
    EXPECT_EQ(run<cl_uint>(fmt::format("#define T uint{}", size) + R"(
      kernel void k(global T* out, global const T* in, global const uint* places, uint items) {
        const uint i = get_global_id(0);
        if (i < items) out[places[i]] = (in[places[63 - i]] ^ in[3 * i]) + in[min(i + 1, 40u)] * in[i];
      })",
                           expected.size(), {{64}}, buffer(in), buffer(places), kItems),
              expected)
        << size;
  }
}

TEST_F(LaneChoices, ValuesLoadedBehindAGuardOutliveIt) {
  const auto bytes = random_integers<cl_uchar>(130, 1);
  for (const cl_uint items : {1, 64, 77}) {
    Words expected(128);
    for (cl_uint item = 0; item < items; ++item) {
      for (cl_uint step = 0; step < 3; ++step) expected[item] = 3 * expected[item] + bytes[item + step] * bytes[step];
    }
    EXPECT_EQ(run<cl_uint>(R"(
      kernel void k(global uint* out, global const uchar* in, uint items, uint steps) {
        const uint i = get_global_id(0);
        uint sum = 0;
        if (i < items) {
          sum = in[i] * in[0];
          for (uint step = 1; step < steps; ++step) sum = 3 * sum + in[i + step] * in[step];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = sum;
      })",
                           128, {{128}, {64}}, buffer(bytes), items, cl_uint{3}),
              expected)
        << items;
  }
}

TEST_F(LaneChoices, AnAddressMadeBehindAGuardServesALaterBranch) {
  constexpr cl_uint kItems = 57;
  Words places(kItems);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937(1));
  const Words values = random_integers<cl_uint>(kItems, 2);
  Words expected(64);
  for (cl_uint item = 0; item < kItems; ++item)
    expected[places[item] ^ 5] = values[item] % 2 != 0 ? item : values[item];
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(volatile global uint* out, global const uint* places, global const uint* values, uint items) {
      const uint i = get_global_id(0);
      if (i >= items) return;
      volatile global uint* place = out + (places[i] ^ 5);
      const uint value = values[i];
      *place = value;
      if (value % 2 != 0) *place = i;
    })",
                         64, {{64}}, buffer(places), buffer(values), kItems),
            expected);
}

TEST_F(LaneChoices, CountersWrapAsTheirRemaindersDo) {
  const auto starts = random_integers<cl_int>(64, 1);
  for (const cl_int divisor : {1, 7, -5, std::numeric_limits<cl_int>::min()}) {
    Words expected;
    for (const cl_int start : starts) {
      cl_int slot = start / 2 % divisor;
      cl_uint place = cl_uint(start) % cl_uint(divisor);
      cl_uint sum = 0;
      for (int step = 0; step < 20; ++step, slot = (slot + 1) % divisor, place = (place + 1) % cl_uint(divisor))
        sum = 31 * sum + slot + 5 * place;
      expected.push_back(sum);
    }
    EXPECT_EQ(run<cl_uint>(R"(
      kernel void k(global uint* out, global const int* starts, int divisor, int steps) {
        const int start = starts[get_global_id(0)];
        int slot = start / 2 % divisor;
        uint place = (uint)start % divisor;
        uint sum = 0;
        for (int step = 0; step < steps; ++step, slot = (slot + 1) % divisor, place = (place + 1) % divisor)
          sum = 31 * sum + slot + 5 * place;
        out[get_global_id(0)] = sum;
      })",
                           64, {{64}}, buffer(starts), divisor, cl_int{20}),
              expected)
        << divisor;
  }
}

TEST_F(LaneChoices, ARingOfNoSlotsIsNotWalked) {
  for (const cl_uint slots : {0, 5}) {
    Words expected(16);
    for (cl_uint item = 0; slots != 0 && item < expected.size(); ++item) {
      for (cl_uint step = 0; step < 7; ++step) expected[item] = 3 * expected[item] + (item + step) % slots + 1;
    }
    EXPECT_EQ(run<cl_uint>(R"(
      kernel void k(global uint* out, uint slots, uint steps) {
        uint next = get_global_id(0), sum = 0;
        if (slots != 0) {
          do {
            next = next % slots + 1;
            sum = 3 * sum + next;
          } while (--steps != 0);
        }
        out[get_global_id(0)] = sum;
      })",
                           16, {{16}}, slots, cl_uint{7}),
              expected)
        << slots;
  }
}

TEST_F(LaneChoices, ChunksOfAnyLengthAreWalkedWhole) {
  const Words in = random_integers<cl_uint>(1000, 6);
  for (const char* step : {"sum += in[i]", "sum = sum * 3 + in[i]"}) {
    const Kernel walk = kernel(std::string(R"(
      kernel void k(global uint* sums, global uint* out, global const uint* in, uint chunk, uint count) {
        const uint first = get_global_id(0) * chunk;
        uint sum = 0;
        for (uint i = first; i < min(first + chunk, count); ++i) { out[i] = ~in[i]; )") +
                               step + "; } sums[get_global_id(0)] = sum; }");
    for (const cl_uint chunk : {3, 27, 333}) {
      Words sums(in.size() / chunk + 2);
      Words expected(in.size());
      for (std::size_t index = 0; index < in.size(); ++index) {
        sums[index / chunk] = sums[index / chunk] * (step[4] == '+' ? 1 : 3) + in[index];
        expected[index] = ~in[index];
      }
      const Buffer sums_buffer = zeros(4 * sums.size());
      const Buffer out = zeros(4 * in.size());
      launch(walk, {{sums.size()}}, sums_buffer, out, buffer(in), chunk, cl_uint{1000});
      EXPECT_EQ(read<cl_uint>(sums_buffer), sums) << step << chunk;
      EXPECT_EQ(read<cl_uint>(out), expected) << step << chunk;
    }
  }
}

TEST_F(LaneChoices, APointerThatStepsFarPastALargeBufferEndsItsLoop) {
  constexpr cl_ulong kBytes = cl_ulong{1200} << 20;
  if (on_gpu() || query<cl_ulong>(clGetDeviceInfo, device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE) < kBytes) {
    GTEST_SKIP() << "it needs a large buffer whose untouched pages cost nothing";
  }
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global uint* out, global const uchar* in, ulong size, ulong step) {
      uint count = 0;
      for (global const uchar* p = in + get_global_id(0); p < in + size; p += step) count += *p + 1;
      out[get_global_id(0)] = count;
    })",
                         4, {{4}}, zeros(kBytes), kBytes, cl_ulong{1100} << 20),
            Words(4, 2));
}

TEST_F(LaneChoices, SmallTablesAndNearbyElementsAreReadExactly) {
  const auto bytes = random_integers<cl_ulong>(1024, 7);
  const auto expect = [&]<typename T>(const std::string& type, T) {
    const auto* in = reinterpret_cast<const T*>(bytes.data());
    constexpr std::array<T, 12> kTable{9, 8, 7, 6, 5, 4, 3, 2, 1, 11, 12, 13};
    std::vector<T> expected(300);
    for (cl_uint i = 0; i < expected.size(); ++i) {
      expected[i] =
          kTable[in[i] % 11 + 1] + in[in[i] & 63] + in[(in[i] & 255) + 3] + in[i / 3] + in[i * 2 + 1] + in[i * i >> 7];
    }
    EXPECT_EQ(run<T>("#define T " + type + R"(
      constant T table[] = {9, 8, 7, 6, 5, 4, 3, 2, 1, 11, 12, 13};
      kernel void k(global T* out, global const T* in, uint two) {
        const uint i = get_global_id(0);
        out[i] = table[in[i] % 11 + 1] + in[in[i] & 63] + in[(in[i] & 255) + 3] + in[i / 3] + in[i * two + 1] + in[i * i >> 7];
      })",
                     expected.size(), {{expected.size()}}, buffer(bytes), cl_uint{2}),
              expected)
        << type;
  };
  expect("uchar", cl_uchar{});
  expect("ushort", cl_ushort{});
  expect("uint", cl_uint{});
  expect("ulong", cl_ulong{});
}

TEST_F(LaneChoices, ScatteredBytesAreReadUpToBothEndsOfAMapping) {
  const GuardedPage<cl_uchar> bytes;
  std::ranges::copy(random_integers<cl_uint>(kPageBytes, 9), bytes.begin());
  Words places(kPageBytes - 2);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937(10));
  const auto pixel = [&](cl_uint at) { return bytes[at] + 256U * bytes[at + 1] + 65536U * bytes[at + 2]; };
  Words expected;
  for (cl_uint i = 0; i < places.size(); ++i) {
    expected.push_back(pixel(places[i]) + 3 * pixel(i / 3 * 3) + 5 * bytes[kPageBytes - 1 - places[i]] +
                       7 * (pixel(places[i] & ~1U) & 0xffff));
  }
  EXPECT_EQ(run<cl_uint>(R"(
    uint pixel(global const uchar* at) { const uchar3 p = vload3(0, at); return p.x + 256u * p.y + 65536u * p.z; }
    kernel void k(global uint* out, global const uchar* bytes, global const uint* places) {
      const uint i = get_global_id(0), at = places[i];
      out[i] = pixel(bytes + at) + 3 * pixel(bytes + i / 3 * 3) + 5 * bytes[4095 - at] + 7 * ((global const ushort*)bytes)[at / 2];
    })",
                         expected.size(), {{expected.size()}},
                         create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, kPageBytes, bytes.data()),
                         buffer(places)),
            expected);
}

TEST_F(LaneChoices, BytesAndShortsAreLookedUpByAnyPartOfTheId) {
  expect_narrow_lookups<cl_uchar>("uchar");
  expect_narrow_lookups<cl_ushort>("ushort");
}

TEST_F(LaneChoices, ShortRowsOfATableAreReadUpToBothEndsOfAMapping) {
  constexpr cl_int kWords = kPageBytes / sizeof(cl_uint);
  const GuardedPage<cl_uint> table;
  std::ranges::copy(random_integers<cl_uint>(kWords, 12), table.begin());
  const Kernel look_up = kernel(R"(
    kernel void k(global uint* out, global const uint* table, int row) {
      const int i = get_global_id(0), column = i * 3 & 7;
      if (row + column >= 0 && row + column < 1024) out[i] = table[row + column];
    })");
  for (const cl_int row : {-8, -3, 0, 501, kWords - 8, kWords - 2, kWords}) {
    Words expected(100);
    for (cl_int i = 0; i < 100; ++i) {
      if (const cl_int at = row + (i * 3 & 7); at >= 0 && at < kWords) expected[i] = table[at];
    }
    const Buffer out = zeros(expected.size() * sizeof(cl_uint));
    launch(look_up, {{expected.size()}}, out,
           create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, kPageBytes, table.data()), row);
    EXPECT_EQ(read<cl_uint>(out), expected) << row;
  }
}

TEST_F(LaneChoices, BothWaysOfRunningALongLaunchGiveItsResults) {
  if (on_gpu()) GTEST_SKIP() << "only the CPU times its choices";
  constexpr cl_uint kItems = 4096;
  const Words links = random_integers<cl_uint>(kItems, 8);
  Words expected(8 * kItems);
  for (cl_uint item = 0; item < kItems; ++item) {
    cl_uint place = item;
    for (cl_uint step = item % 200; step != 0; --step) place = (links[place] + step) % kItems;
    for (cl_uint part = 0; part < 8; ++part) expected[8 * item + part] = std::max(place * (7 - part), part);
  }
  for (const char* store :
       {"vstore8(max(place * parts.s76543210, parts), item, out)",
        "for (uint part = 0; part < 8; ++part) out[8 * item + part] = max(place * (7 - part), part)"}) {
    const std::string source = std::string(R"(
      kernel void k(global uint* out, global const uint* links) {
        const uint8 parts = (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
        const uint item = get_global_id(0);
        uint place = item;
        for (uint step = item % 200; step != 0; --step) place = (links[place] + step) % 4096;
        )") + store + "; }";
    const Buffer in = buffer(links);
    Kernel chase = kernel(source);
    for (int run = 0; run < 200; ++run) {
      // A new program starts with the way that the cache remembers.
      if (run == 190) chase = kernel(source);
      const Buffer out = zeros(4 * expected.size());
      launch(chase, {{kItems}}, out, in);
      ASSERT_TRUE(read<cl_uint>(out) == expected) << store << run;
    }
  }
}

TEST_F(LaneChoices, GroupsOfOneItemRoundAsLargerGroupsDo) {
  if (on_gpu()) GTEST_SKIP() << "only the CPU runs single items in another way";
  std::vector<cl_float> in;
  for (const cl_uint word : random_integers<cl_uint>(1024, 11)) in.push_back(1 / (1.0F + word % 1000));
  for (const char* body : {R"(
      #pragma clang loop vectorize(enable) vectorize_width(8)
      for (uint j = 0; j < count; ++j) sum += in[i + j];)",
                           R"(
      #pragma clang fp contract(fast)
      const float4 product = vload4(i, in) * vload4(i + 1, in);
      sum = (product.x - in[i]) * (product.y - in[i + 1]) * (product.w - in[i + 2]);)"}) {
    const std::string source = std::string(R"(
      kernel void k(global float* out, global const float* in, uint count) {
        const uint i = get_group_id(0) * get_local_size(0) + get_local_id(0);
        float sum = 0;
        {)") + body + "} out[i] = sum; }";
    EXPECT_EQ(run<cl_uint>(source, 64, {{64}, {1}}, buffer(in), cl_uint{900}),
              run<cl_uint>(source, 64, {{64}, {16}}, buffer(in), cl_uint{900}))
        << body;
  }
}

TEST_F(LaneChoices, AHintToPassTheCachesNeedsNoAlignedHostMemory) {
  if (on_gpu()) GTEST_SKIP() << "only the CPU works in the host's memory";
  alignas(16) std::array<cl_uint, 5> words{0, 1, 2, 3, 4};
  const Buffer vector = create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, 16, &words[1]);
  launch(
      kernel("kernel void k(global uint4* p) { __builtin_nontemporal_store(__builtin_nontemporal_load(p) * 2, p); }"),
      {{1}}, vector);
  EXPECT_THAT(read<cl_uint>(vector), testing::ElementsAre(2, 4, 6, 8));
}

TEST_F(LaneChoices, AStepThatRejoinsTheStartKeepsItemsTogetherAtABarrier) {
  Words expected(64);
  std::iota(expected.begin(), expected.end(), 0);
  for (cl_uint round = 0; round < 5; ++round) {
    const Words before = expected;
    for (cl_uint item = 0; item < 64; ++item) {
      if ((item + round) % 2 == 0) expected[item] = before[item] + before[(item + 1) % 64];
    }
  }
  EXPECT_EQ(run<cl_uint>(R"(
    kernel void k(global uint* out, uint rounds) {
      local uint ring[64];
      const uint item = get_local_id(0);
      uint value = item, round = 0;
    store:
      ring[item] = value;
    wait:
      barrier(CLK_LOCAL_MEM_FENCE);
      if (round == rounds) { out[item] = ring[item]; return; }
      if ((item + round++) % 2 != 0) goto wait;
      value += ring[(item + 1) % 64];
      goto store;
    })",
                         64, {{64}, {64}}, cl_uint{5}),
            expected);
}

TEST_F(LaneChoices, APointerIntoSharedMemoryReachesBackwards) {
  if (on_gpu()) GTEST_SKIP() << "only the CPU shares virtual memory";
  auto* links = static_cast<cl_int*>(clSVMAlloc(context_, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8 * sizeof(cl_int), 0));
  std::ranges::copy(std::array{-2, 0, 3, 0, -4, 0, 0, 9}, links);
  const Kernel chase =
      kernel("kernel void k(global int* links) { int at = 0; while (links[at] != 9) at = links[at]; links[1] = at; }");
  check(clSetKernelArgSVMPointer(chase, 0, links + 4));
  launch(chase, {{1}});
  EXPECT_EQ(links[5], 3);
  clSVMFree(context_, links);
}

TEST_F(LaneChoices, WritesLargerThanTheCachesStartAndEndAtAnyByte) {
  if (on_gpu()) GTEST_SKIP() << "only the CPU writes past its caches";
  const std::size_t words = query<cl_ulong>(clGetDeviceInfo, device_, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE) / 4 + 77;
  const Buffer first = zeros(4 * words);
  const Buffer second = zeros(4 * words);
  const auto ends_of = [&](cl_mem whole) {
    Words ends(6);
    for (const std::size_t part : {0, 1, 2}) {
      check(clEnqueueReadBuffer(queue_, whole, CL_TRUE, 4 * ((words - 2) * part / 2), 8, &ends[2 * part], 0, nullptr,
                                nullptr));
    }
    return ends;
  };
  const cl_uint middle = (words - 2) / 2;
  const Kernel count =
      kernel("kernel void k(global uint* out, uint shift) { uint i = get_global_id(0); out[i + shift] = i; }");
  for (const cl_uint shift : {0, 1}) {
    launch(count, {{words - 2}}, first, shift);
    EXPECT_THAT(ends_of(first),
                testing::ElementsAre(0, 1 - shift, middle - shift, middle + 1 - shift, shift * (words - 3), 0));
  }
  const cl_uint pattern = 9;
  check(clEnqueueFillBuffer(queue_, second, &pattern, 4, 4, 4 * words - 8, 0, nullptr, nullptr));
  EXPECT_THAT(ends_of(second), testing::ElementsAre(0, 9, 9, 9, 9, 0));
  check(clEnqueueCopyBuffer(queue_, first, second, 8, 4, 4 * words - 12, 0, nullptr, nullptr));
  EXPECT_THAT(ends_of(second), testing::ElementsAre(0, 1, middle, middle + 1, 9, 0));
}

}  // namespace
}  // namespace teracl::test
