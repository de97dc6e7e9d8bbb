#include "compiler/r600/machine/passes.h"

#include <gmock/gmock.h>

#include "compiler/error.h"
#include "compiler/r600/machine/liveness.h"

namespace teracl::r600::machine {
namespace {

class Passes : public testing::Test {
 protected:
  Passes() { shader_.blocks.emplace_back(); }

  std::vector<Instruction>& code() { return shader_.blocks.back().instructions; }

  void assign(Operand result, AluOp op, std::vector<Operand> sources) {
    code().push_back(make_alu(op, result.value, std::move(sources)));
  }
  Operand alu(AluOp op, std::vector<Operand> sources) {
    const Operand result = Operand::variable(shader_.add_variable());
    assign(result, op, std::move(sources));
    return result;
  }
  Operand constant(std::uint32_t bits) { return alu(AluOp::Mov, {Operand::immediate(bits)}); }
  Operand input(unsigned gpr, unsigned channel) {
    return Operand::variable(shader_.add_variable(
        {.channels = ChannelMask(1U << channel), .gpr = static_cast<std::uint8_t>(gpr), .is_input = true}));
  }
  void store(Operand value) {
    code().push_back(make_store(RatOp::StoreDword, abi::Window::Heap0, Operand::immediate(0), {value}, 1));
  }
  void end_block(Exit exit, Operand condition = {}) {
    if (condition.is_variable()) code().push_back(make_alu(AluOp::PredSeteInt, kNoVariable, {condition, condition}));
    shader_.blocks.back().exit = exit;
    shader_.blocks.emplace_back();
  }

  template <typename Predicate>
  unsigned count(Predicate predicate) const {
    unsigned total = 0;
    for (const Block& block : shader_.blocks) total += std::ranges::count_if(block.instructions, predicate);
    return total;
  }
  [[nodiscard]] unsigned copies() const {
    return count([](const Instruction& other) { return other.is_copy(); });
  }
  unsigned groups(Family family = Family::Cayman, const ScheduleOptions& options = {}) {
    constrain_operands(shader_, family);
    schedule(shader_, family, options);
    return count([](const Instruction& other) { return other.is<Alu>() && !other.joins_group; });
  }

  // `i` starts at 0, and `body(i)` gives its next value.
  template <typename Body>
  void loop(Body body) {
    const Operand carried = constant(0);
    end_block(Exit::Loop);
    const Operand next = body(alu(AluOp::Mov, {carried}));
    assign(carried, AluOp::Mov, {next});
    end_block(Exit::Break, next);
    end_block(Exit::EndLoop);
  }

  Shader shader_;
};

constexpr Operand kOne = Operand::immediate(1);

TEST_F(Passes, DeadCodeGoesThoughItFeedsItself) {
  const Operand unused = constant(1);
  assign(unused, AluOp::AddInt, {unused, kOne});
  store(constant(2));
  remove_dead_code(shader_);
  EXPECT_EQ(code().size(), 2U);
}

TEST_F(Passes, AValueIsLiveRoundTheLoopThatReadsIt) {
  const Operand outside = constant(5);
  loop([&](Operand i) { return alu(AluOp::AddInt, {i, outside}); });
  const std::vector<LiveSets> live = live_sets(shader_);
  EXPECT_THAT(live[2].out, testing::Contains(outside.value));
  EXPECT_THAT(live[3].in, testing::IsEmpty());
}

TEST_F(Passes, NothingIsLiveBeforeItsFirstDefinition) {
  end_block(Exit::If, input(0, 0));
  const Operand inside = constant(5);
  end_block(Exit::EndIf);
  store(inside);
  EXPECT_THAT(live_sets(shader_)[0].out, testing::IsEmpty());
}

TEST_F(Passes, ArithmeticMovesIntoEmptySlotsButMakesNoBlockLonger) {
  const Operand id = input(0, 0);
  end_block(Exit::If, alu(AluOp::AddInt, {id, kOne}));
  Operand chain = id;
  for (unsigned link = 0; link < 5; ++link) chain = alu(AluOp::XorInt, {chain, kOne});
  store(chain);
  end_block(Exit::EndIf);
  hoist_into_empty_slots(shader_, Family::Cayman);
  EXPECT_EQ(shader_.blocks[0].instructions.size(), 4U);
  EXPECT_TRUE(shader_.blocks[0].instructions.back().is_predicate());
}

TEST_F(Passes, NothingMovesIntoALoopFromAfterIt) {
  const Operand id = input(0, 0);
  end_block(Exit::Loop);
  end_block(Exit::Break, id);
  end_block(Exit::EndLoop);
  store(alu(AluOp::AddInt, {id, kOne}));
  hoist_into_empty_slots(shader_, Family::Cayman);
  EXPECT_EQ(code().size(), 2U);
}

TEST_F(Passes, ACounterNeedsNoCopyEvenIfItIsReadAfterItsIncrement) {
  loop([&](Operand i) {
    const Operand next = alu(AluOp::AddInt, {i, kOne});
    store(i);
    return next;
  });
  coalesce_copies(shader_);
  EXPECT_EQ(copies(), 0U);
}

TEST_F(Passes, ACopyStaysIfOldAndNewAreReadTogether) {
  loop([&](Operand i) {
    const Operand next = alu(AluOp::AddInt, {i, kOne});
    store(alu(AluOp::XorInt, {i, next}));
    return next;
  });
  coalesce_copies(shader_);
  EXPECT_EQ(copies(), 1U);
}

TEST_F(Passes, NothingSinksPastAPredicate) {
  const Operand carried = constant(0);
  end_block(Exit::Loop);
  const Operand i = alu(AluOp::Mov, {carried});
  const Operand next = alu(AluOp::AddInt, {i, kOne});
  end_block(Exit::Break, i);
  assign(carried, AluOp::Mov, {next});
  end_block(Exit::EndLoop);
  coalesce_copies(shader_);
  EXPECT_TRUE(shader_.blocks[1].instructions.back().is_predicate());
}

TEST_F(Passes, SpillingMeetsItsBudgetAndOtherwiseChangesNothing) {
  shader_.spill_index = constant(0).value;
  std::vector<Operand> values(40);
  for (Operand& value : values) value = constant(7);
  for (const Operand& value : values) store(value);
  EXPECT_EQ(spill_variables(shader_, Family::Cayman, 40), 0U);
  EXPECT_EQ(spill_variables(shader_, Family::Cayman, 16), 24U * 4);
  EXPECT_LE(peak_pressure(shader_), 16U + 4);
  shader_.spill_index = kNoVariable;
  EXPECT_THROW(spill_variables(shader_, Family::Cayman, 8), compiler::CompileError);
}

TEST_F(Passes, AStoreOfWhatWasJustComputedNeedsNoCopy) {
  store(alu(AluOp::AddInt, {input(0, 1), kOne}));
  constrain_operands(shader_, Family::Cayman);
  EXPECT_EQ(copies(), 0U);
}

TEST_F(Passes, IndependentOperationsFillGroups) {
  const Operand id = input(0, 0);
  for (unsigned index = 0; index < 20; ++index) alu(AluOp::AddInt, {id, kOne});
  const Shader unscheduled = shader_;
  EXPECT_EQ(groups(Family::Cayman), 5U);
  shader_ = unscheduled;
  EXPECT_EQ(groups(Family::Evergreen), 4U);
}

TEST_F(Passes, AChainIsForwardedAndWritesNoRegister) {
  const Operand first = alu(AluOp::AddInt, {input(0, 0), kOne});
  alu(AluOp::AddInt, {first, first});
  EXPECT_EQ(groups(), 2U);
  EXPECT_EQ(code()[0].results[0], kNoVariable);
  EXPECT_EQ(code()[1].sources[0].kind, Operand::Kind::Previous);
}

TEST_F(Passes, AChannelHasThreeReadPorts) {
  alu(AluOp::AddInt, {input(0, 0), input(1, 0)});
  alu(AluOp::AddInt, {input(2, 0), input(3, 0)});
  EXPECT_EQ(groups(), 2U);
}

TEST_F(Passes, AGroupHasFourLiterals) {
  for (unsigned index = 0; index < 3; ++index) {
    alu(AluOp::AddInt, {Operand::immediate(100 + index), Operand::immediate(200 + index)});
  }
  EXPECT_EQ(groups(), 2U);
}

TEST_F(Passes, ATranscendentalLeavesOneSlotOnCayman) {
  alu(AluOp::RecipIeee, {input(0, 0)});
  alu(AluOp::AddInt, {input(0, 1), kOne});
  EXPECT_EQ(groups(), 1U);
}

TEST_F(Passes, RegistersAreReusedAndCanRunOut) {
  std::vector<Operand> values(12);
  for (Operand& value : values) value = constant(7);
  end_block(Exit::Loop);
  for (const Operand& value : values) alu(AluOp::AddInt, {value, kOne});
  end_block(Exit::EndLoop);
  groups();
  Shader copy = shader_;
  EXPECT_FALSE(allocate_registers(copy, 2, true));
  EXPECT_TRUE(allocate_registers(shader_, 3, true));
}

}  // namespace
}  // namespace teracl::r600::machine
