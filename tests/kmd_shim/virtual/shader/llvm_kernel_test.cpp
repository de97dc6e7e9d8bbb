// Code from LLVM's r600 back end, which works on real cards, against plain host code.

#include <cmath>
#include <numeric>
#include <random>

#include "tests/compiler/r600/isa/llvm_peer.h"
#include "tests/kmd_shim/virtual/shader/rig.h"

namespace teracl::vgpu::test {
namespace {

constexpr unsigned kItems = 256;
constexpr unsigned kInput = 4096;  // dwords into `data`; the output is at 0

class LlvmKernel : public testing::TestWithParam<const char*> {
 protected:
  // The body sees `out`, `in`, `n` and the item's number `i`, in two groups.
  void run(const std::string& body, std::uint32_t n) {
    const PeerKernel kernel = compile_with_llvm(
        "kernel void k(global uint* restrict out, global const uint* restrict in, uint n) {"
        "uint i = group_id() * 128 + local_id();" +
            body + "}",
        rig.chip);
    std::generate_n(&rig.data[kInput], 2 * kItems, std::mt19937(1));
    rig.constants[10] = kInput * 4;
    rig.constants[11] = n;
    rig.set_code(kernel.words, kernel.resources);
    rig.set_groups(2, kItems / 2, kernel.lds_dwords);
    rig.core.run(rig.dispatch);
  }

  [[nodiscard]] std::uint32_t in(unsigned i) const { return rig.data[kInput + i]; }

  Rig rig{*find_chip(GetParam()), waiving({Caution::StackReserve, Caution::PushBefore, Caution::LdsSlots})};
};

TEST_P(LlvmKernel, DoesIntegerAndFloatArithmetic) {
  run(R"(uint a = in[i], b = in[i + 256];
         out[i] = (uint)((unsigned long)a * b >> 29) + (a << n | a >> (32 - n)) + __builtin_popcount(b) + ((int)a < (int)b);
         out[i + 256] = (int)(__builtin_floorf((a >> 20) * -0.375f) + __builtin_fabsf((float)((int)b >> 16)));
         ((global unsigned char*)out)[2048 + i] = a;)",
      5);
  for (unsigned i = 0; i < kItems; ++i) {
    const std::uint32_t a = in(i);
    const std::uint32_t b = in(i + kItems);
    EXPECT_EQ(rig.data[i], static_cast<std::uint32_t>(std::uint64_t{a} * b >> 29) + std::rotl(a, 5) + std::popcount(b) +
                               (static_cast<int>(a) < static_cast<int>(b)));
    EXPECT_EQ(static_cast<int>(rig.data[i + kItems]),
              std::floor((a >> 20) * -0.375) + std::abs(static_cast<int>(b) >> 16));
    EXPECT_EQ(rig.data[512 + i / 4] >> i % 4 * 8 & 0xFF, a & 0xFF);
  }
}

TEST_P(LlvmKernel, RunsNestedDivergentLoops) {
  run(R"(uint sum = 0;
         for (uint j = 0; j < i % 8; ++j) {
           if (in[j] & 2) continue;
           for (uint v = i + j + 1; v != 1 && sum < n; v = v & 1 ? 3 * v + 1 : v / 2) sum += in[v & 255] >> 30;
         }
         out[i] = sum;)",
      300);
  for (unsigned i = 0; i < kItems; ++i) {
    std::uint32_t sum = 0;
    for (unsigned j = 0; j < i % 8; ++j) {
      if ((in(j) & 2) != 0) continue;
      for (unsigned v = i + j + 1; v != 1 && sum < 300; v = v % 2 != 0 ? 3 * v + 1 : v / 2) sum += in(v % 256) >> 30;
    }
    EXPECT_EQ(rig.data[i], sum) << i;
  }
}

TEST_P(LlvmKernel, ReducesThroughLdsAndBarriers) {
  run(R"(local uint sums[128];
         uint id = local_id();
         sums[id] = in[i];
         for (uint step = n; step != 0; step /= 2) {
           sync();
           if (id < step) sums[id] += sums[id + step];
         }
         sync();
         out[i] = sums[0];)",
      64);
  for (unsigned i = 0; i < kItems; ++i) {
    const std::uint32_t* group = &rig.data[kInput + i / 128 * 128];
    EXPECT_EQ(rig.data[i], std::accumulate(group, group + 128, 0U)) << i;
  }
}

TEST_P(LlvmKernel, EitherRunsOrFaultsOnceGarbled) {
  const PeerKernel kernel = compile_with_llvm(R"(
      kernel void k(global uint* out, global const uint* in, local uint* shared) {
        for (uint j = 0; j < in[local_id()] % 4 + 2; ++j) {
          shared[local_id()] = in[j] * j;
          sync();
          if (j & 1) out[local_id()] = shared[j] / (float)j;
        }
      })",
                                              rig.chip);
  Rig victim(rig.chip, {.waived = ~0U, .max_group_steps = 2000});
  victim.set_groups(1, 100, 100);
  const Dispatch intact = victim.dispatch;
  std::mt19937 random(1);
  std::array<unsigned, 2> faults_and_runs{};
  for (int round = 0; round < 2000; ++round) {
    Words words = kernel.words;
    victim.dispatch = intact;
    RatRegisters& rat = victim.dispatch.rats[0];
    for (std::uint32_t* word : {&words[random() % words.size()], &words[random() % words.size()], &rat.info, &rat.dim,
                                &victim.dispatch.resources[kCached][random() % 4]}) {
      if (random() % 2 != 0) *word ^= 1U << random() % 32;
    }
    victim.set_code(words, {20, 4});
    try {
      victim.core.run(victim.dispatch);
      ++faults_and_runs[1];
    } catch (const ShaderFault&) {
      ++faults_and_runs[0];
    }
    victim.core.end_submission();
  }
  EXPECT_THAT(faults_and_runs, testing::Each(testing::Gt(200)));
}

INSTANTIATE_TEST_SUITE_P(Chips, LlvmKernel, testing::Values("cayman", "cypress", "barts", "cedar"));

}  // namespace
}  // namespace teracl::vgpu::test
