#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <functional>
#include <numeric>
#include <random>

#include "compiler/builtins/image_abi.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using testing::Each;
using testing::ElementsAre;
using Words = std::vector<std::uint32_t>;
using Bytes = std::vector<std::uint8_t>;

template <typename T>
std::vector<T> counting(std::size_t count, T first = 0) {
  std::vector<T> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

using MemoryModel = OnEachChip;

TEST_P(MemoryModel, MovesUnalignedBytesThroughEverySpace) {
  for (const int width : {2, 3, 4, 16}) {
    SCOPED_TRACE(width);
    DeviceKernel& kernel = build(R"(
      #define JOIN(a, b) a##b
      #define WIDE(name, n) JOIN(name, n)
      kernel void test(constant uchar* in, global uchar* out, int skew) {
        local uchar shared[8 * 20];
        uchar own[40];
        int at = get_local_id(0) * (N + 1) + 1;
        WIDE(vstore, N)(WIDE(vload, N)(0, in + at), 0, own + skew + get_local_id(0));
        WIDE(vstore, N)(WIDE(vload, N)(0, own + 3 + get_local_id(0)), 0, shared + at);
        barrier(CLK_LOCAL_MEM_FENCE);
        WIDE(vstore, N)(WIDE(vload, N)(0, shared + at + skew - 3), 0, out + at);
      })",
                                 fmt::format("-DN={}", width));
    const Bytes in = counting<std::uint8_t>(8 * (width + 1) + 4, 1);
    Bytes expected(in.size(), 0xEE);
    const BufferValue out = upload(expected);
    for (int i = 0; i < 8 * (width + 1); ++i) {
      if (i % (width + 1) != 0) expected[i] = in[i];
    }
    launch(kernel, 1, 8, {upload(in), out, by_value(3)});
    EXPECT_EQ(download<std::uint8_t>(out), expected);
  }
}

TEST_P(MemoryModel, ReadsBackWhatTheLaunchStored) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* a, global uint* b, global uint* out) {
      uint i = get_local_id(0);
      uint before = b[255 - i];
      barrier(CLK_GLOBAL_MEM_FENCE);
      a[i] = before + 1000;
      barrier(CLK_GLOBAL_MEM_FENCE);
      out[i] = b[255 - i];
    })");
  const BufferValue both = upload(counting<std::uint32_t>(256));
  const BufferValue out = zeros(1024);
  launch(kernel, 1, 256, {both, both, out});
  EXPECT_EQ(download<std::uint32_t>(out), counting<std::uint32_t>(256, 1000));
}

TEST_P(MemoryModel, KeepsNullApartFromEveryObject) {
  for (const unsigned address_bits : {32, 64}) {
    DeviceKernel& kernel = build(R"(
      struct Pointers { global int* g; local int* l; private int* p; };
      kernel void test(global int* out, global int* none, local int* shared, int one) {
        volatile struct Pointers stored[2] = {0};
        int own = 5;
        *shared = 7;
        stored[one].g = out, stored[one].l = shared, stored[one].p = &own;
        for (int i = 0; i < 2; ++i) out[i] = (stored[i].g != 0) + (stored[i].l != 0) + (stored[i].p != 0);
        stored[1].g[2] = *stored[1].l + *stored[1].p;
        out[3] = (none == 0) + (size_t)stored[0].l + (size_t)stored[0].p;
        out[4] = sizeof(struct Pointers);
      })",
                                 "", address_bits);
    const BufferValue out = zeros(20);
    launch(kernel, 1, 1, {out, BufferValue{}, LocalValue{4}, by_value(1)});
    EXPECT_THAT(download<std::uint32_t>(out), ElementsAre(0, 3, 12, 1, 3 * address_bits / 8));
  }
}

TEST_P(MemoryModel, PassesStructsAndVectorsByValue) {
  struct Record {
    std::int8_t tag = -3;
    std::int16_t count = 500;
    std::array<std::int32_t, 3> table{10, 20, 30};
    std::int64_t wide = 0x500000007;
  };
  DeviceKernel& kernel = build(R"(
    struct Record { char tag; short count; int table[3]; long wide; };
    kernel void test(global int* out, char small, struct Record record, short4 lanes) {
      int i = get_global_id(0);
      out[i] = record.table[i] + record.tag + record.count + (record.wide >> 32) + small + lanes.w;
    })");
  const BufferValue out = zeros(12);
  launch(kernel, 1, 3,
         {out, by_value(std::int8_t{-1}), by_value(Record{}), by_value(std::array<std::int16_t, 4>{1, 2, 3, -101})});
  EXPECT_THAT(download<int>(out), ElementsAre(410, 420, 430));
}

TEST_P(MemoryModel, GivesEachItemItsOwnArrayAndReadsConstantData) {
  DeviceKernel& kernel = build(R"(
    constant short primes[] = {2, 3, 5, 7, 11, 13, 17};
    kernel void test(global uint* out, int count) {
      uint own[200], id = get_global_id(0), sum = 0;
      for (int i = 0; i < count; ++i) own[(i + id) % count] = id * primes[i % 7];
      for (int i = 0; i < count; ++i) sum += own[i];
      out[id] = sum;
    })");
  const BufferValue out = zeros(4 * 300);
  launch(kernel, 3, 100, {out, by_value(14)});
  Words expected = counting<std::uint32_t>(300);
  for (std::uint32_t& sum : expected) sum *= 2 * (2 + 3 + 5 + 7 + 11 + 13 + 17);
  EXPECT_EQ(download<std::uint32_t>(out), expected);
}

TEST_P(MemoryModel, HasAllThirtyTwoKibibytesOfLocalMemory) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* out, local uint* shared) {
      uint id = get_local_id(0), sum = 0;
      for (uint i = id; i < 8192; i += 128) shared[i] = i + get_group_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_inc(&shared[8191]);
      barrier(CLK_LOCAL_MEM_FENCE);
      for (uint i = 8000; i < 8192; ++i) sum += shared[i];
      out[get_global_id(0)] = sum - 192 * get_group_id(0);
    })");
  const BufferValue out = zeros(4 * 3 * 128);
  launch(kernel, 3, 128, {out, LocalValue{32768}});
  EXPECT_THAT(download<std::uint32_t>(out), Each((192 * (8000 + 8191) / 2) + 128));
}

TEST_P(MemoryModel, AtomicsReturnEachOldValueOnce) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* counters, global uint* tickets) {
      tickets[atomic_inc(&counters[0])] += 1;
      atomic_max(&counters[1], (uint)get_global_id(0));
      uint seen = 0, old;
      if (get_local_id(0) < 2) {
        while ((old = atomic_cmpxchg(&counters[2], seen, seen + 3)) != seen) seen = old;
      }
    })");
  const BufferValue counters = zeros(12);
  const BufferValue tickets = zeros(4 * 512);
  launch(kernel, 4, 128, {counters, tickets});
  EXPECT_THAT(download<std::uint32_t>(counters), ElementsAre(512, 511, 24));
  EXPECT_THAT(download<std::uint32_t>(tickets), Each(1));
}

TEST_P(MemoryModel, FollowsGenericPointersAtRunTime) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global int* out, int zero) {
      local int shared;
      int own = 0, id = get_local_id(0);
      int* volatile places[3] = {out + 3, &shared, &own};
      int* place = places[id + zero];
      *place = 10 * id + 10;
      out[id] = *place + own + (to_local(place) != 0) + 2 * (to_global(place) != 0);
    })",
                               "-cl-std=CL3.0");
  const BufferValue out = zeros(16);
  launch(kernel, 1, 3, {out, by_value(0)});
  EXPECT_THAT(download<int>(out), ElementsAre(12, 21, 60, 10));
}

TEST_P(MemoryModel, CodeForOneImageFormatIsNotUsedForAnother) {
  DeviceKernel& kernel = build(R"(
    kernel void test(read_only image1d_t image, sampler_t sampler, global uint* out) {
      out[get_global_id(0)] = read_imageui(image, sampler, (int)get_global_id(0) % 2 * 9).x;
    })");
  const BufferValue pixels = upload(Bytes{1, 2, 3, 4});
  const BufferValue out = zeros(4 * 256 * 64);
  const auto read = [&](cl_channel_type type, cl_addressing_mode addressing) {
    const compiler::ImageDescriptor image = compiler::describe_image({CL_R, type}, {2, 1, 1}, 4, 4);
    launch(kernel, 64, 256,
           {pixels, by_value(compiler::sampler_bits(false, addressing, CL_FILTER_NEAREST)), out, by_value(image)});
    return download<std::uint32_t>({out.memory, 0, 8});
  };
  EXPECT_THAT(read(CL_UNSIGNED_INT8, CL_ADDRESS_CLAMP), ElementsAre(1, 0));
  EXPECT_THAT(read(CL_UNSIGNED_INT16, CL_ADDRESS_CLAMP), ElementsAre(0x201, 0));
  EXPECT_THAT(read(CL_UNSIGNED_INT16, CL_ADDRESS_CLAMP_TO_EDGE), ElementsAre(0x201, 0x403));
}

TEST_P(MemoryModel, ComputesOnTheHostWhatDependsOnlyOnArguments) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* out, global const uint* in, int a, int b) {
      out[0] = in[0] / (uint)b, out[1] = (int)in[0] % b, out[2] = a / b, out[3] = mul_hi(a, b);
      out[4] = (a <= b ? a >> b : (uint)a << b) ^ min((uint)a, (uint)b), out[5] = max(a, b) - (a != b) + ((uint)a >> 7);
    })");
  std::mt19937 random(1);
  const auto number = [&] { return static_cast<int>(random()) >> (random() % 31); };
  const BufferValue out = zeros(24);
  for (int round = 0; round < 40; ++round) {
    const int x = number();
    const int a = number();
    const int b = round == 0 ? 1 : number() | (1 << (random() % 8));
    const auto [ux, ua, ub] = std::array<std::uint32_t, 3>{x + 0U, a + 0U, b + 0U};
    launch(kernel, 1, 1, {out, upload(std::vector{x}), by_value(a), by_value(b)});
    ASSERT_THAT(download<std::uint32_t>(out),
                ElementsAre(ux / ub, x % b, a / b, (std::int64_t{a} * b) >> 32,
                            (a <= b ? a >> (ub % 32) : ua << (ub % 32)) ^ std::min(ua, ub),
                            std::max(a, b) - (a != b ? 1 : 0) + (ua >> 7)));
  }
}

TEST_P(MemoryModel, WalksArraysByRunTimeStridesForAnyNumberOfRounds) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* out, global const uint* in, int stride) {
      int id = get_global_id(0), k = 1, at = 0;
      uint sum = 0;
      for (; k <= id; ++k) at = k * stride + id, sum = sum * 3 + in[at] + in[200 - 2 * k] * in[k + 1];
      out[id] = sum + at;
    })");
  const BufferValue out = zeros(4 * 12);
  launch(kernel, 1, 12, {out, upload(counting<std::uint32_t>(200)), by_value(7)});
  Words expected(12);
  for (std::uint32_t id = 1; id < 12; ++id) {
    for (std::uint32_t k = 1; k <= id; ++k)
      expected[id] = (expected[id] * 3) + (k * 7) + id + ((200 - (2 * k)) * (k + 1));
    expected[id] += 8 * id;
  }
  EXPECT_EQ(download<std::uint32_t>(out), expected);
}

TEST_P(MemoryModel, IndexesASmallArrayInRegisters) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global int* out) {
      struct { short tag; int value; } rows[3] = {{1, 10}, {2, 20}, {3, 30}};
      int id = get_global_id(0);
      rows[id].value += rows[2 - id].tag;
      out[id] = rows[out[id] + 1].value + 100 * rows[id].tag;
      int3 corners[2];
      corners[0].x = 1, corners[0].y = 2, corners[0].z = 3, corners[1] = 1000;
      ((global int3*)out)[1 + id] = corners[id % 2];
    })");
  EXPECT_EQ(kernel.private_bytes(), 0);
  const BufferValue out = zeros(64);
  launch(kernel, 1, 3, {out});
  EXPECT_THAT(download<int>({out.memory, 0, 40}), ElementsAre(120, 222, 320, 0, 1, 2, 3, testing::_, 1000, 1000));
}

// The fixed place is a constant only while no other argument can write it.
TEST_P(MemoryModel, AFixedPlaceShowsAStoreThroughAnOverlappingArgument) {
  DeviceKernel& kernel = build("kernel void test(global int* a, global int* b, int i) { a[i] = 9; a[0] = b[1]; }");
  const BufferValue whole = upload(counting<int>(128));
  const BufferValue second_half{whole.memory, 256, 256};
  const auto read_after_storing_to = [&](const BufferValue& a, int index) {
    launch(kernel, 1, 1, {a, second_half, by_value(index)});
    return download<int>(a).front();
  };
  EXPECT_EQ(read_after_storing_to({whole.memory, 0, 256}, 1), 65);
  EXPECT_EQ(read_after_storing_to(whole, 65), 9);
}

// A clause locks two constant buffers, and a group reads two places.
TEST_P(MemoryModel, OneOperationReadsTheSamePlaceOfThreeBuffers) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global float4* out, constant float4* a, constant float4* b, constant float4* c) {
      out[0] = mad(a[0], b[0], c[0]);
      out[1] = a[17] > 0 ? b[17] : c[17];
    })");
  const BufferValue out = zeros(32);
  launch(kernel, 1, 1,
         {out, upload(counting<float>(72, -69)), upload(counting<float>(72, 2)), upload(counting<float>(72, 500))});
  EXPECT_THAT(download<float>(out), ElementsAre(362, 297, 234, 173, 568, 569, 72, 73));
}

// The items that skip the arm have wild indices, and nothing reads `log` back.
TEST_P(MemoryModel, AFetchAheadOfItsBranchStillFollowsItsStores) {
  constexpr std::uint32_t kItems = 128;
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* a, global uint* log, global uint* flags, global uint* table) {
      const uint i = get_global_id(0);
      a[i] = 3 * i;
      barrier(CLK_GLOBAL_MEM_FENCE);
      log[i] = 1;
      a[128 + i] = i;
      if (flags[i] != 0) {
        const uint early = a[127 - i] + a[128 + (i & 127)] + table[i / 2 + (i & 1) * 0x12345678];
        a[256 + i] = early;
        log[i] = 1 + a[256 + (i & flags[i])];
      }
    })");
  Words flags(kItems);
  Words expected(kItems, 1);
  for (std::uint32_t i = 0; i < kItems; i += 2) {
    flags[i] = 127;
    expected[i] += (3 * (127 - i)) + i + (1000 + (i / 2));
  }
  const BufferValue log = zeros(4 * kItems);
  launch(kernel, 1, kItems, {zeros(12 * kItems), log, upload(flags), upload(counting<std::uint32_t>(64, 1000))});
  EXPECT_EQ(download<std::uint32_t>(log), expected);
}

// On Evergreen these are too many for slot t alone.
TEST_P(MemoryModel, MultipliesAndConvertsManyWordsAtOnce) {
  constexpr std::size_t kWords = 64 * 16;
  Words in(2 * kWords);
  std::ranges::generate(in, std::mt19937{});
  std::fill_n(in.begin(), 16, 0);
  std::fill_n(in.begin() + 16, 16, 0x80000000);
  std::fill_n(in.begin() + 32, 16, 0x7FFFFFFF);
  std::fill_n(in.begin() + 48, 16, 0xFFFFFFFF);
  const auto check = [&](std::string_view expression, auto on_the_host) {
    const BufferValue out = zeros(4 * kWords);
    launch(build(fmt::format(R"(kernel void test(global uint16* out, global uint16* in) {{
             const uint16 a = in[get_global_id(0)], b = in[64 + get_global_id(0)];
             out[get_global_id(0)] = as_uint16({});
           }})",
                             expression)),
           1, 64, {out, upload(in)});
    Words expected;
    for (std::size_t i = 0; i < kWords; ++i)
      expected.push_back(std::bit_cast<std::uint32_t>(on_the_host(in[i], in[kWords + i])));
    EXPECT_EQ(download<std::uint32_t>(out), expected) << expression;
  };
  check("a * b", std::multiplies{});
  check("a * 0x123457", [](std::uint32_t a, auto) { return a * 0x123457; });
  for (const int shift : {8, 9, 10}) {
    check(fmt::format("convert_float16(a >> {})", shift),
          [&](std::uint32_t a, auto) { return static_cast<float>(a >> shift); });
    check(fmt::format("convert_float16(as_int16(a) >> {})", shift),
          [&](std::uint32_t a, auto) { return static_cast<float>(static_cast<std::int32_t>(a) >> shift); });
  }
}

TEST_P(MemoryModel, FlushesFloatDenormalsInArithmeticButNotInTheirBits) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global int* out, global const float* in) {
      float tiny = in[0];
      out[0] = tiny > 0 && tiny < INFINITY;
      out[1] = (as_uint(tiny) & 0x7FFFFFFF) == 0;
      out[2] = as_uint(pow(tiny, in[1]));
      out[3] = as_uint(cbrt(tiny));
      out[4] = as_uint(remainder(in[2], in[3])) & 0x7FFFFFFF;
    })");
  const BufferValue out = zeros(20);
  launch(kernel, 1, 1, {out, upload(std::vector{0x1p-130F, -0.5F, 0x1p64F, 0x1.000002p-126F})});
  EXPECT_THAT(download<std::uint32_t>(out), ElementsAre(0, 0, 0x7F800000, 0, 0));
}

TEST_P(MemoryModel, KeepsWildStoresInsideTheContext) {
  DeviceKernel& kernel = build("kernel void test(global int4* out, uint far) { out[far] = 1; *out = 2; }");
  const BufferValue out = zeros(16);
  launch(kernel, 1, 1, {out, by_value(0x08000000)});
  EXPECT_THAT(download<int>(out), Each(2));
}

TEST_P(MemoryModel, SpillsWhatRegistersCannotHold) {
  DeviceKernel& kernel = build(R"(
    kernel void test(global uint* data, int rounds) {
      uint held[2][128], id = get_global_id(0), sum = 0;
      #pragma unroll
      for (int i = 0; i < 128; ++i) held[0][i] = data[i] + id, held[1][i] = data[i] ^ id;
      for (int round = 0; round < rounds; ++round) {
        #pragma unroll
        for (int i = 0; i < 128; ++i) held[0][i] += held[1][i], held[1][i] ^= held[0][i] >> 1;
      }
      #pragma unroll
      for (int i = 0; i < 128; ++i) sum += held[0][i] ^ held[1][i];
      data[128 + id] = sum;
    })");
  EXPECT_GT(kernel.private_bytes(), 0);
  Words expected = counting<std::uint32_t>(128 + 512, 77);
  const BufferValue data = upload(expected);
  for (std::uint32_t id = 0; id < 512; ++id) {
    expected[128 + id] = 0;
    for (int i = 0; i < 128; ++i) {
      std::uint32_t a = expected[i] + id;
      std::uint32_t b = expected[i] ^ id;
      for (int round = 0; round < 2; ++round) b ^= (a += b) >> 1;
      expected[128 + id] += a ^ b;
    }
  }
  launch(kernel, 2, 256, {data, by_value(2)});
  EXPECT_EQ(download<std::uint32_t>(data), expected);
}

TEST(Doubles, RoundUpAndDownToFloatAtTheEdgeOfTheDenormals) {
  Gpu gpu("cayman");
  DeviceKernel& kernel = gpu.build(R"(
    kernel void test(global float2* out, global const double* in) {
      size_t i = get_global_id(0);
      out[i] = (float2)(convert_float_rtp(in[i]), convert_float_rtn(in[i]));
    })");
  const BufferValue out = gpu.zeros(16);
  gpu.launch(kernel, 1, 2, {out, gpu.upload(std::vector{0x1.fffffc1p-127, -0x1p-160})});
  EXPECT_THAT(gpu.download<std::uint32_t>(out), ElementsAre(0x00800000, 0x007FFFFF, 0x80000000, 0x80000001));
}

INSTANTIATE_TEST_SUITE_P(Radeon, MemoryModel, testing::ValuesIn(kTestChips), chip_name);

}  // namespace
}  // namespace teracl::runtime::radeon
