#include <cfenv>
#include <cmath>

#include "tests/kmd_shim/virtual/shader/rig.h"

namespace teracl::vgpu::test {
namespace {

using enum AluOp;

constexpr std::uint32_t kNan = 0x7FC00000;
constexpr std::uint32_t kInfinity = 0x7F800000;
constexpr std::uint32_t kDenormal = 0x00400000;

// R2 after the groups.
Words result_of(Rig& rig, std::vector<AluGroup> groups) {
  const bool is_cayman = rig.chip.family == Family::Cayman;
  rig.run({alu(std::move(groups)), access(is_cayman ? RatOp::StoreDword : RatOp::StoreRaw, 0, 2)});
  return rig.first(4);
}

AluGroup spread(const AluInstruction& in, const Chip& chip) {
  const Slots slots = info(in.op).slots(chip.family);
  if (slots == Slots::Trans) return trans_group(in);
  AluGroup group;
  for (int slot = 0; slot < (slots == Slots::Any || slots == Slots::Vector ? 1 : 4); ++slot) {
    group.slots[slot] = in;
    group.slots[slot]->dst.channel = slot;
  }
  return group;
}

std::uint32_t evaluate(Rig& rig, const AluInstruction& in) { return result_of(rig, {spread(in, rig.chip)})[0]; }

std::uint32_t evaluate(AluOp opcode, std::uint32_t a, std::uint32_t b = 0, std::uint32_t c = 0) {
  Rig rig;
  return evaluate(rig, op(opcode, r(2), imm(a), imm(b), imm(c)));
}

// The slots of a double-precision operation: high words first, and the low ones in the last slot.
AluGroup doubles(AluOp opcode, double a, double b = 0) {
  const unsigned slots = info(opcode).cayman == Slots::Four ? 4 : 2;
  AluGroup group;
  for (unsigned slot = 0; slot < slots; ++slot) {
    const auto word = [&](double value) {
      return imm(std::bit_cast<std::uint64_t>(value) >> (slot + 1 < slots ? 32 : 0));
    };
    group.slots[slot] = op(opcode, r(2, slot), word(a), word(b), word(-1));
  }
  return group;
}

double as_double(const Words& words) { return std::bit_cast<double>(std::uint64_t{words[1]} << 32 | words[0]); }

TEST(Alu, ExecutesEveryInstructionOfTheTable) {
  for (const Chip* chip : {&cayman(), &cypress()}) {
    Rig rig(*chip);
    rig.set_groups(1, 1, 4);
    for (std::size_t index = 0; index < kAluOps.size(); ++index) {
      const auto opcode = static_cast<AluOp>(index);
      if (!info(opcode).exists_on(*chip) || opcode == Mbcnt32loAccumPrevInt) continue;
      std::vector groups{group({op(MovaInt, r(0))}), spread(op(opcode, r(0), r(0), r(0, Y), r(0, Z)), *chip)};
      if (info(opcode).slots(chip->family) == Slots::Trans) ASSERT_TRUE(assign_bank_swizzles(groups[1]));
      if (info(opcode).has(kFillsQueueA)) groups.push_back(group({op(Mov, r(2), Source::special(Special::PopQueueA))}));
      if (info(opcode).has(kFillsQueueB)) groups.push_back(group({op(Mov, r(2), Source::special(Special::PopQueueB))}));
      EXPECT_EQ(rig.fault_of({alu(groups)}), "") << info(opcode).name;
    }
  }
}

TEST(Alu, ComputesIntegersAndBitFields) {
  EXPECT_EQ(evaluate(AshrInt, 0x80000000, 33), 0xC0000000);
  EXPECT_EQ(evaluate(AddcUint, ~0U, 2), 1);
  EXPECT_EQ(evaluate(SubbUint, 1, 2), 1);
  EXPECT_EQ(evaluate(MulhiInt, -3, 0x40000000), ~0U);
  EXPECT_EQ(evaluate(MulhiUint, -3, 0x40000000), 0x3FFFFFFF);
  EXPECT_EQ(evaluate(MuladdUint24, 0xAB000003, 0x00FFFFFF, 3), 0x03000000);
  EXPECT_EQ(evaluate(MulInt24, 0xAB000003, 0x00FFFFFF), -3U);
  EXPECT_EQ(evaluate(BfeUint, 0xABCD1234, 12, 8), 0xD1);
  EXPECT_EQ(evaluate(BfeInt, 0xABCD1234, 12, 8), 0xFFFFFFD1);
  EXPECT_EQ(evaluate(BfeUint, 0xABCD1234, 0, 32), 0);
  EXPECT_EQ(evaluate(BfiInt, 0xFF00, 0x1234, 0xABCD), 0x12CD);
  EXPECT_EQ(evaluate(BfmInt, 4, 8), 0xF00);
  EXPECT_EQ(evaluate(BitAlignInt, 0x11223344, 0x55667788, 8), 0x44556677);
  EXPECT_EQ(evaluate(FfbhUint, 0x00010000), 15);
  EXPECT_EQ(evaluate(FfbhUint, 0), ~0U);
  EXPECT_EQ(evaluate(FfblInt, 0x00010000), 16);
}

TEST(Alu, HasTheHardwaresFloatRules) {
  EXPECT_EQ(evaluate(Mul, 0, kInfinity), 0);
  EXPECT_TRUE(std::isnan(std::bit_cast<float>(evaluate(MulIeee, 0, kInfinity))));
  EXPECT_EQ(evaluate(MulIeee, kDenormal, bits(1e10F)), 0);
  EXPECT_EQ(evaluate(MulIeee, bits(-1e-20F), bits(1e-20F)), 0x80000000);
  EXPECT_EQ(evaluate(Mov, kDenormal), kDenormal);
  EXPECT_EQ(evaluate(MaxDx10, bits(2), kNan), bits(2));
  EXPECT_EQ(evaluate(Max, bits(2), kNan), kNan);
  EXPECT_EQ(evaluate(SetneDx10, kNan, kNan), ~0U);
  const std::uint32_t wide = bits(1 + 0x1p-12F);
  EXPECT_EQ(evaluate(MuladdIeee, wide, wide, bits(-1)), bits(0x1p-11F));
  EXPECT_EQ(evaluate(Fma, wide, wide, bits(-1)), bits(0x1p-11F + 0x1p-24F));
  EXPECT_EQ(evaluate(Rndne, bits(2.5)), bits(2));
  EXPECT_EQ(evaluate(FltToUint, bits(1e20F)), ~0U);
  EXPECT_EQ(evaluate(Flt32ToFlt16, bits(1.9999F)), 0x3FFF);
  EXPECT_EQ(evaluate(Flt32ToFlt16, bits(-0x1p-24F)), 0x8001);
  EXPECT_EQ(evaluate(Flt16ToFlt32, 0x8001), bits(-0x1p-24F));
}

TEST(Alu, AppliesModifiersInOrder) {
  Rig rig;
  AluInstruction in = op(Add, r(2), imm(bits(-0.25)), imm(bits(0.625)));
  in.src[0].abs = in.src[0].neg = true;
  in.output_modifier = OutputModifier::Times2;
  EXPECT_EQ(evaluate(rig, in), bits(0.75));
  in.output_modifier = OutputModifier::Times4;
  in.clamp = true;
  EXPECT_EQ(evaluate(rig, in), bits(1));
}

TEST(Alu, ReadsAllSourcesBeforeWritingAndForwardsUnwrittenResults) {
  Rig rig(cypress());
  AluInstruction unwritten = op(AddInt, r(2, X), r(2, X), r(2, Y));
  unwritten.dst.write = false;
  EXPECT_THAT(
      result_of(rig, {group({op(Mov, r(2, X), imm(10)), op(Mov, r(2, Y), imm(20))}),
                      group({op(Mov, r(2, X), r(2, Y)), op(Mov, r(2, Y), r(2, X)), unwritten}),
                      group({op(Mov, r(2, Z), Source::previous(kTransSlot)), op(Mov, r(2, W), Source::previous(X))})}),
      testing::ElementsAre(20, 10, 30, 20));
}

TEST(Alu, ComputesAcrossFourSlots) {
  Rig rig;
  const auto four = [&](AluOp opcode, std::array<float, 4> a, std::array<float, 4> b) {
    AluGroup group;
    for (unsigned i = 0; i < 4; ++i) group.slots[i] = op(opcode, r(2, i), imm(bits(a[i])), imm(bits(b[i])));
    return result_of(rig, {group});
  };
  EXPECT_EQ(four(Dot4Ieee, {1, 2, 3, 4}, {5, 1, 1, 0.5})[3], bits(12));
  // The direction (2, -8, 3) meets face -y, where s is x and t is -z.
  EXPECT_THAT(four(Cube, {3, 3, 2, -8}, {-8, 2, 3, 3}), testing::ElementsAre(bits(-3), bits(2), bits(-16), bits(3)));
}

TEST(Alu, ComputesDoubles) {
  Rig rig;
  EXPECT_EQ(as_double(result_of(rig, {doubles(Add64, 0.1, 0.2)})), 0.1 + 0.2);
  EXPECT_EQ(as_double(result_of(rig, {doubles(Mul64, 0.1, 0.7)})), 0.1 * 0.7);
  EXPECT_EQ(as_double(result_of(rig, {doubles(Fma64, 0.1, 10)})), 0x1p-54);
  EXPECT_EQ(result_of(rig, {doubles(Setgt64, 1 + 0x1p-52, 1)})[0], ~0U);
  EXPECT_EQ(result_of(rig, {doubles(Flt64ToFlt32, 0.1)})[0], bits(0.1F));
  EXPECT_EQ(as_double(result_of(rig, {doubles(Mul64, 0x1p-1000, 0x1p-40)})), 0);
  rig.dispatch.program_resources_2 = 0xC0;
  EXPECT_EQ(as_double(result_of(rig, {doubles(Mul64, 0x1p-1000, 0x1p-40)})), 0x1p-1040);
}

TEST(Alu, ApproximatesReciprocalsUnlessWaived) {
  Rig hostile;
  Rig exact(cayman(), waiving({Caution::Approximations}));
  unsigned inexact = 0;
  for (int n = 1; n <= 200; ++n) {
    const AluInstruction in = op(RecipIeee, r(2), imm(bits(n)));
    const std::uint32_t nearest = bits(1.0F / n);
    EXPECT_EQ(evaluate(exact, in), nearest);
    const std::uint32_t rough = evaluate(hostile, in);
    EXPECT_LE(rough + 1 - nearest, 2);
    inexact += rough != nearest;
  }
  EXPECT_GT(inexact, 50);
  EXPECT_EQ(evaluate(exact, op(Sin, r(2), imm(bits(0.25)))), bits(1));  // a quarter of a turn
}

TEST(Alu, AddressesRegistersRelativelyAndConstantBuffersByIndex) {
  Rig rig;
  rig.constants[64 + 5] = 77;
  rig.dispatch.constant_buffers[3] = {0x2001, 1};
  AluInstruction write = op(Mov, r(1, Y), imm(55));
  write.dst.relative = true;
  Source indexed = Source::constant(1, 1, Y);
  indexed.bank_index = IndexMode::Index1;
  rig.run(
      {steps({op(MovaInt, r(0), imm(1)), write, op(MovaInt, r(static_cast<unsigned>(MovaTarget::CfIndex1)), imm(2))}),
       steps({op(AddInt, r(2), r(2, Y), indexed)}), store(0, 2)});
  EXPECT_EQ(rig.data[0], 132);
  EXPECT_THAT(rig.fault_of({steps({op(MovaInt, r(0), imm(9)), write})}), testing::HasSubstr("[out-of-range]"));
}

TEST(Alu, NeitherUsesNorChangesTheHostsFloatMode) {
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  const std::uint32_t sum = evaluate(Add, 0x3F800000, 0x30000000);
  const int flags = std::fetestexcept(FE_ALL_EXCEPT);
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum, 0x3F800000);
  EXPECT_EQ(flags, 0);
  EXPECT_EQ(rounding, FE_UPWARD);
}

TEST(Alu, StartsWithPoisonUnlessWaived) {
  Rig hostile;
  Rig kind(cayman(), waiving({Caution::Poison}));
  for (Rig* rig : {&hostile, &kind}) {
    rig->set_groups(1, 1, 8);
    const Words unwritten = result_of(
        *rig, {group({lds(LdsReadRet, imm(16))}), group({op(Mov, r(2), Source::special(Special::PopQueueA))})});
    EXPECT_EQ(std::ranges::count(unwritten, 0U), rig == &kind ? 4 : 0);
  }
}

}  // namespace
}  // namespace teracl::vgpu::test
