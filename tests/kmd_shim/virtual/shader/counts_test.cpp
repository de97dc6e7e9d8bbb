#include "tests/kmd_shim/virtual/shader/rig.h"

namespace teracl::vgpu::test {
namespace {

using enum AluOp;

CfInstruction multiply_adds(unsigned groups, unsigned gpr = 2) {
  AluGroup full;
  for (unsigned slot = 0; slot < 4; ++slot)
    full.slots[slot] = op(MuladdIeee, r(gpr, slot), r(0, slot), r(1, slot), r(gpr, slot));
  return alu(std::vector(groups, full));
}

TEST(Counts, AreExactPerWaveWhateverTheThreads) {
  const auto counts = [](unsigned threads) {
    Rig rig(cayman(), {.threads = threads});
    rig.set_groups(1000, 100);
    // Each group has a word of its own, so the threads do not race.
    return rig.run(
        {steps({op(LshlInt, r(2), r(1), imm(2)), op(Mov, r(3), r(1))}), load(2, 2), multiply_adds(10), store(3, 2)});
  };
  const DispatchCounts one = counts(1);
  EXPECT_EQ(one.waves, 2000);
  EXPECT_EQ(one.alu_groups, 2000 * 12);
  EXPECT_EQ(one.alu_slots, 2000 * 42);
  EXPECT_EQ(one.alu_move_slots, 2000);
  EXPECT_EQ(one.fetches, 2000);
  EXPECT_EQ(one.stores, 2000);
  EXPECT_EQ(one.clauses, 2000 * 3);
  EXPECT_EQ(one.fetched_bytes, 1000 * 400);
  EXPECT_EQ(one.gprs, 4);
  EXPECT_EQ(json_members(counts(3)), json_members(one));
}

TEST(CycleEstimate, ReachesThePublishedArithmeticPeak) {
  Rig rig;
  rig.set_groups(24 * 8, 256);
  const DispatchCounts counts = rig.run(std::vector(4, multiply_adds(32)));
  const double gigaflops = 2.0 * 64 * counts.alu_slots / counts.cycles * cayman().clock_mhz / 1000;
  EXPECT_NEAR(gigaflops, 2703, 1);
}

TEST(CycleEstimate, ReachesThePublishedBandwidth) {
  Rig rig;
  rig.set_groups(24 * 8, 256);
  CfInstruction wide_store = access(RatOp::StoreDword, 2, 2);
  wide_store.op = CfOp::MemRatCacheless;
  const DispatchCounts counts = rig.run({steps({op(LshlInt, r(2), r(0), imm(2))}), wide_store});
  EXPECT_NEAR(static_cast<double>(counts.stored_bytes) / counts.cycles * cayman().clock_mhz / 1000, 176, 1);
}

TEST(CycleEstimate, HidesLessLatencyWhenRegistersOrLdsCrowdOutWaves) {
  const auto counts = [](unsigned gpr, unsigned lds_dwords) {
    Rig rig;
    rig.set_groups(24 * 8, 64, lds_dwords);
    return rig.run({steps({op(Mov, r(2), imm(0))}), load(2, 2), multiply_adds(8, gpr)});
  };
  EXPECT_EQ(counts(2, 0).waves_per_simd, 8);
  EXPECT_EQ(counts(99, 0).waves_per_simd, 2);
  EXPECT_EQ(counts(2, 2048).waves_per_simd, 3);
  EXPECT_GT(counts(99, 0).cycles, 3 * counts(2, 0).cycles);
}

TEST(CycleEstimate, ChargesForLdsBankConflicts) {
  const auto cycles = [](unsigned shift) {
    Rig rig;
    rig.set_groups(24 * 8, 64, 8000);
    std::vector groups(100, group({lds(LdsWrite, r(2), r(0))}));
    groups[0] = group({op(LshlInt, r(2), r(0), imm(shift))});
    return rig.run({alu(groups)}).cycles;
  };
  EXPECT_GT(cycles(7), 5 * cycles(2));
}

TEST(Witness, EachFeatureOfAProgramIsListedAndCanBeCorrupted) {
  AluInstruction negated = op(Add, r(2), r(3), imm(bits(8)));
  negated.src[0].neg = true;
  CfInstruction fetch = load(3, 2);
  fetch.fetches[0].vertex.offset = 400;
  const std::vector code{steps({op(LshlInt, r(2), r(0), imm(2))}), fetch,
                         steps({negated, op(MulIeee, r(2), Source::previous(X), Source::constant(0, 0, X))}),
                         store(0, 2)};
  const auto outcome = [&](Rig& rig) {
    rig.data[100] = bits(3);
    rig.constants[0] = bits(4);
    return rig.fault_of(code).empty() ? rig.data[0] : 0;
  };
  Rig rig;
  ASSERT_EQ(outcome(rig), bits(20));
  EXPECT_THAT(rig.core.features_used(), testing::IsSupersetOf({"alu.ADD", "source.neg", "source.PV", "fetch.offset",
                                                               "fetch.format.32", "rat.STORE_TYPED", "cf.TEX"}));
  for (const std::string& feature : rig.core.features_used()) {
    Rig corrupted(cayman(), {.corrupt = feature});
    EXPECT_NE(outcome(corrupted), bits(20)) << feature;
  }
  Rig unaffected(cayman(), {.corrupt = "source.abs"});
  EXPECT_EQ(outcome(unaffected), bits(20));
}

}  // namespace
}  // namespace teracl::vgpu::test
