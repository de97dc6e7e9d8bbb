#include <gtest/gtest.h>

#include <random>

#include "tests/compiler/r600/isa/builders.h"

namespace teracl::r600::test {
namespace {

bool any_swizzles_fit(AluGroup group, unsigned slot = 0) {
  if (slot == group.slots.size()) return read_ports_fit(group);
  if (!group.slots[slot]) return any_swizzles_fit(group, slot + 1);
  for (std::uint8_t swizzle = 0; swizzle < 6; ++swizzle) {
    group.slots[slot]->bank_swizzle = swizzle;
    if (any_swizzles_fit(group, slot + 1)) return true;
  }
  return false;
}

TEST(BankSwizzles, AreFoundWheneverAnyExist) {
  std::mt19937 random(1);
  const auto source = [&] {
    const unsigned kind = random() % 8;
    return kind == 0 ? imm(7) : kind == 1 ? Source::previous(X) : r(random() % 6, random() % 4);
  };
  std::array<unsigned, 2> outcomes{};
  for (int round = 0; round < 400; ++round) {
    AluGroup group;
    for (unsigned slot = 0; slot < group.slots.size(); ++slot) {
      if (random() % 6 != 0)
        group.slots[slot] =
            op(random() % 3 != 0 ? AluOp::Muladd : AluOp::Add, r(9, slot % 4), source(), source(), source());
    }
    const AluGroup before = group;
    const bool found = assign_bank_swizzles(group);
    EXPECT_EQ(found, any_swizzles_fit(before));
    EXPECT_TRUE(found ? read_ports_fit(group) : group == before);
    ++outcomes[found];
  }
  EXPECT_GT(std::min(outcomes[0], outcomes[1]), 50);
}

TEST(ReadPorts, ServeThreeRegistersOfAChannel) {
  EXPECT_TRUE(any_swizzles_fit(raw_group({op(AluOp::Add, r(9, X), r(1), r(2)), op(AluOp::Add, r(9, Y), r(3), r(1))})));
  EXPECT_FALSE(any_swizzles_fit(raw_group({op(AluOp::Add, r(9, X), r(1), r(2)), op(AluOp::Add, r(9, Y), r(3), r(4))})));
}

TEST(ReadPorts, GiveASecondSourceThatRepeatsTheFirstForNothing) {
  const AluInstruction three = op(AluOp::Muladd, r(9, X), r(1), r(2), r(3));
  EXPECT_TRUE(any_swizzles_fit(raw_group({three, op(AluOp::Muladd, r(9, Y), r(1), r(1), r(2))})));
  EXPECT_FALSE(any_swizzles_fit(raw_group({three, op(AluOp::Muladd, r(9, Y), r(1), r(2), r(1))})));
}

TEST(ReadPorts, OfSlotTComeAfterItsConstants) {
  AluGroup group = trans_group(op(AluOp::Muladd, r(9), imm(5), imm(0), r(1)));
  EXPECT_FALSE(read_ports_fit(group));  // SCL_210 reads the third source first
  ASSERT_TRUE(assign_bank_swizzles(group));
  EXPECT_EQ(read_cycle(kTransSlot, group.slots[kTransSlot]->bank_swizzle, 2), 2);
}

TEST(Literals, AreSharedAndComeInPairs) {
  const AluGroup three = raw_group({op(AluOp::Add, r(9, X), imm(5), imm(6)), op(AluOp::Add, r(9, Y), imm(6), imm(7))});
  EXPECT_EQ(literal_count(three), 3);
  EXPECT_EQ(clause_slots(three), 4);
  EXPECT_EQ(literal_count(raw_group({op(AluOp::Add, r(9), imm(1), imm(0x3F800000))})), 0);
}

TEST(Kcache, GrowsASetBeforeTakingAnother) {
  KcacheSets sets{};
  ASSERT_TRUE(lock_constant(sets, Source::constant(0, 40, X)));
  ASSERT_TRUE(lock_constant(sets, Source::constant(0, 16, X)));
  EXPECT_EQ(sets[0], (KcacheSet{.line = 1, .lines = 2}));
  ASSERT_TRUE(lock_constant(sets, Source::constant(0, 48, X)));
  const KcacheSets full = sets;
  EXPECT_FALSE(lock_constant(sets, Source::constant(1, 16, X)));
  EXPECT_EQ(sets, full);
  EXPECT_TRUE(lock_constant(sets, Source::constant(1, 16, X), 4));
  EXPECT_FALSE(lock_constant(sets, Source::constant(2, 4096, X), 4));
}

TEST(StackSize, FollowsMesa) {
  EXPECT_EQ(stack_size(cayman(), {}), 0);
  EXPECT_EQ(stack_size(cayman(), {.pushes = 1}), 1);
  EXPECT_EQ(stack_size(cayman(), {.pushes = 2}), 2);
  EXPECT_EQ(stack_size(cypress(), {.pushes = 3}), 1);
  EXPECT_EQ(stack_size(cypress(), {.pushes = 4}), 2);
  EXPECT_EQ(stack_size(cypress(), {.loops = 2, .pushes = 1}), 3);
  EXPECT_EQ(stack_size(*find_chip("cedar"), {.loops = 2, .pushes = 1}), 5);
}

}  // namespace
}  // namespace teracl::r600::test
