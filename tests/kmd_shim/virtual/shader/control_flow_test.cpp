#include <numeric>

#include "tests/kmd_shim/virtual/shader/rig.h"

namespace teracl::vgpu::test {
namespace {

using enum AluOp;
using testing::HasSubstr;

const Source kPop = Source::special(Special::PopQueueA);

CfInstruction when(AluOp opcode, Source a, Source b) { return steps({condition(opcode, a, b)}, CfOp::AluPushBefore); }

TEST(ControlFlow, TakesBothSidesOfABranch) {
  for (const unsigned threshold : {0, 3, 100}) {
    Rig rig;
    rig.set_groups(1, 70);
    rig.run({when(PredSetgtUint, imm(threshold), r(0)), flow(CfOp::Jump, 3), steps({op(Mov, r(2), imm(10))}),
             flow(CfOp::Else, 5, 1), steps({op(Mov, r(2), imm(20))}, CfOp::AluPopAfter), store(0, 2)});
    for (unsigned i = 0; i < 71; ++i) EXPECT_EQ(rig.data[i], i == 70 ? 0 : i < threshold ? 10 : 20) << i;
  }
}

TEST(ControlFlow, BreaksAndContinuesLaneByLane) {
  Rig rig(*find_chip("cedar"));
  rig.set_groups(1, 40);
  // for (n = 1; n <= id; ++n) { if (n is odd) continue; sum += n; }
  rig.run({steps({op(Mov, r(2), imm(0)), op(Mov, r(3), imm(0))}), flow(CfOp::LoopStartDx10, 13),
           steps({op(AddInt, r(3), r(3), imm(1)), op(AndInt, r(3, Y), r(3), imm(1))}), when(PredSetgtUint, r(3), r(0)),
           flow(CfOp::Jump, 7, 1), flow(CfOp::LoopBreak, 12), flow(CfOp::Pop, 7, 1),
           when(PredSetneInt, r(3, Y), imm(0)), flow(CfOp::Jump, 11, 1), flow(CfOp::LoopContinue, 12),
           flow(CfOp::Pop, 11, 1), steps({op(AddInt, r(2), r(2), r(3))}), flow(CfOp::LoopEnd, 2), store(0, 2)});
  for (unsigned i = 0; i < 40; ++i) EXPECT_EQ(rig.data[i], i / 2 * (i / 2 + 1)) << i;
}

TEST(ControlFlow, PredicatesSingleInstructions) {
  Rig rig;
  rig.set_groups(1, 4);
  AluInstruction test = condition(PredSetgtUint, r(0), imm(1));
  test.update_execute_mask = false;
  AluInstruction if_true = op(Mov, r(2), imm(7));
  if_true.predication = Predication::IfOne;
  AluInstruction if_false = op(Mov, r(2), imm(9));
  if_false.predication = Predication::IfZero;
  rig.run({steps({test, if_true, if_false}), store(0, 2)});
  EXPECT_THAT(rig.first(4), testing::ElementsAre(9, 9, 7, 7));
}

TEST(Groups, KnowTheirIdsOnEveryAxis) {
  Rig rig;
  rig.set_groups(1, 105);
  rig.dispatch.group_size = {3, 5, 7};
  rig.dispatch.groups = {2, 3, 4};
  rig.dispatch.first_group = {0, 0, 1};
  const auto fold = [](unsigned size, Source low) { return op(MuladdUint24, r(2), r(2), imm(size), low); };
  rig.run({steps({op(SubInt, r(2), r(1, Z), imm(1)), fold(3, r(1, Y)), fold(2, r(1, X)), fold(7, r(0, Z)),
                  fold(5, r(0, Y)), fold(3, r(0, X))}),
           access(RatOp::Add, 2, 2)});
  Words expected(24 * 105);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(rig.first(expected.size()), expected);
}

// Each item passes its id to the item 64 before it, through LDS.
Words rotate_through_lds(bool with_barrier) {
  Rig rig;
  rig.set_groups(1, 256, 256);
  rig.run({steps({op(LshlInt, r(2), r(0), imm(2)),
                  lds(LdsWrite, r(2), r(0)),
                  {.op = with_barrier ? GroupBarrier : Nop},
                  op(AddInt, r(2), r(2), imm(256)),
                  op(AndInt, r(2), r(2), imm(1023)),
                  lds(LdsReadRet, r(2)),
                  op(Mov, r(2), kPop)}),
           store(0, 2)});
  return rig.first(256);
}

TEST(Groups, ShareLdsOnlyAcrossABarrier) {
  Words expected(256);
  for (unsigned i = 0; i < expected.size(); ++i) expected[i] = (i + 64) % 256;
  EXPECT_EQ(rotate_through_lds(true), expected);
  EXPECT_NE(rotate_through_lds(false), expected);
}

TEST(Groups, RunTheirWavesInASeededOrder) {
  const auto tickets = [](std::uint64_t seed) {
    Rig rig(cayman(), {.waived = 1U << static_cast<unsigned>(Caution::Poison), .seed = seed});
    rig.set_groups(1, 1024, 1);
    rig.run({steps({lds(LdsAddRet, imm(0), imm(1)), op(Mov, r(2), kPop)}), store(0, 2)});
    return rig.first(1024);
  };
  Words all(1024);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_TRUE(std::ranges::is_permutation(tickets(1), all));
  EXPECT_EQ(tickets(1), tickets(1));
  EXPECT_NE(tickets(1), tickets(2));
}

TEST(Hangs, AreReportedForEndlessLoopsLostBarriersAndGroupsThatNeverFit) {
  Rig rig(cayman(), {.max_group_steps = 10000});
  const std::vector endless{flow(CfOp::LoopStartDx10, 2), flow(CfOp::LoopEnd, 1)};
  EXPECT_THROW(rig.run(endless), ShaderHang);
  rig.set_groups(1, 256);
  EXPECT_THAT(rig.fault_of({when(PredSetgtUint, r(0), imm(64)), flow(CfOp::Jump, 3, 1),
                            steps({{.op = GroupBarrier}}, CfOp::AluPopAfter)}),
              HasSubstr("[barrier]"));
  EXPECT_EQ(rig.fault_of({steps({op(Mov, r(61), r(0))})}), "");
  EXPECT_THAT(rig.fault_of({steps({op(Mov, r(62), r(0))})}), HasSubstr("[group-gprs]"));
}

TEST(Refusals, CoverTheShapeOfAGroup) {
  Rig rig;
  rig.set_groups(1, 1025);
  EXPECT_THAT(rig.fault_of({}), HasSubstr("[group-size]"));
  rig.set_groups(65536, 1);
  EXPECT_THAT(rig.fault_of({}), HasSubstr("[group-count]"));
  rig.set_groups(1, 1, 8192);
  EXPECT_THAT(rig.fault_of({}), HasSubstr("[lds-size]"));
  rig.set_groups(1, 64, 8160);
  EXPECT_EQ(rig.fault_of({}), "");
  EXPECT_THAT(rig.fault_of({steps({lds(LdsWrite, imm(32640), r(0))})}), HasSubstr("[out-of-range]"));
  EXPECT_THAT(rig.fault_of({steps({lds(LdsWrite, imm(2), r(0))})}), HasSubstr("[alignment]"));
  rig.dispatch.group_size[1] = 2;
  EXPECT_THAT(rig.fault_of({}), HasSubstr("[group-waves]"));
}

TEST(Refusals, IncludeTheValidatorsAndOnlyCautiousOnesCanBeWaived) {
  const std::vector crowded{alu({group({{.op = GroupBarrier}, op(Mov, r(2, Y), r(0))})})};
  EXPECT_THAT(Rig().fault_of(crowded), HasSubstr("[lone-barrier]"));
  EXPECT_EQ(Rig(cayman(), waiving({Caution::LoneBarrier})).fault_of(crowded), "");
  Rig lenient(cayman(), {.waived = ~0U});
  EXPECT_THAT(lenient.fault_of({alu({raw_group({op(Mov, r(2), r(0)), op(Mov, r(2, Y), r(1))})})}),
              HasSubstr("[read-ports]"));
  for (auto rule = static_cast<unsigned>(Rule::StackReserve); rule <= static_cast<unsigned>(Rule::CautiousModifier);
       ++rule) {
    EXPECT_THAT(kCautionNames, testing::Contains(name(static_cast<Rule>(rule))));
  }
}

}  // namespace
}  // namespace teracl::vgpu::test
