#include "compiler/r600/isa/validate.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/compiler/r600/isa/builders.h"

namespace teracl::r600::test {
namespace {

using Names = std::set<std::string_view>;
constexpr ProgramResources kAmple{100, 16};

Names names(const std::vector<Violation>& violations) {
  Names result;
  for (const Violation& violation : violations) result.insert(name(violation.rule));
  return result;
}

// The rules that assembling the program, or validating its words, finds broken.
Names broken(const Chip& chip, std::vector<CfInstruction> cf, ProgramResources resources = kAmple) {
  try {
    return names(validate(assemble(program(chip, std::move(cf)), chip.family), chip, resources));
  } catch (const InvalidCode& error) {
    return {name(error.rule())};
  }
}

Names broken_by(const Chip& chip, std::vector<AluGroup> groups) { return broken(chip, {alu(std::move(groups))}); }

// The same for a valid program with one word changed.
Names broken_by_patch(const Chip& chip, std::vector<CfInstruction> cf, std::size_t word, std::uint32_t flip) {
  std::vector<std::uint32_t> words = assemble(program(chip, std::move(cf)), chip.family);
  EXPECT_EQ(names(validate(words, chip, kAmple)), Names{});
  words[word] ^= flip;
  return names(validate(words, chip, kAmple));
}

AluInstruction mov(Source to, Source from = r(0)) { return op(AluOp::Mov, to, from); }
const Source kPop = Source::special(Special::PopQueueA);

// Loops around branches around nothing.
std::vector<CfInstruction> nest(unsigned loops, unsigned pushes) {
  std::vector<CfInstruction> cf;
  const unsigned end = 2 * (loops + pushes);
  cf.reserve(end);
  for (unsigned i = 0; i < loops; ++i) cf.push_back(flow(CfOp::LoopStartDx10, end - i));
  for (unsigned i = 0; i < pushes; ++i)
    cf.push_back(steps({condition(AluOp::PredSeteInt, r(0), r(1))}, CfOp::AluPushBefore));
  for (unsigned i = 0; i < pushes; ++i) cf.push_back(flow(CfOp::Pop, cf.size() + 1, 1));
  for (unsigned i = loops; i != 0; --i) cf.push_back(flow(CfOp::LoopEnd, i));
  return cf;
}

TEST(Validator, NamesTheInstructionAndTheRule) {
  const Program code = program(cayman(), {steps({mov(r(2))}), steps({mov(r(2)), mov(r(3, Y), Source::previous(Z))})});
  const std::vector<Violation> violations = validate(code, cayman(), kAmple);
  ASSERT_EQ(violations.size(), 1);
  EXPECT_THAT(violations[0].message, testing::StartsWith("CF 1, group 1, `y: MOV R3.y, PV.z`: "));
  EXPECT_THAT(violations[0].message, testing::EndsWith("[forwarding]"));
}

TEST(Validator, RefusesBadEncodings) {
  EXPECT_EQ(broken_by_patch(cayman(), {steps({mov(r(2))})}, 0, 64), Names{"encoding"});   // a clause outside the code
  EXPECT_EQ(broken_by_patch(cayman(), {steps({mov(r(2))})}, 4, 200), Names{"encoding"});  // a reserved source
  EXPECT_EQ(broken_by_patch(cayman(), {fetches({{}}), steps({mov(r(2))})}, 0, 1), Names{"encoding"});  // misaligned
  EXPECT_EQ(broken(cayman(), {fetches({{.vertex = {.format = DataFormat::Invalid}}})}), Names{"encoding"});
  EXPECT_EQ(broken(cayman(), {{.op = CfOp::MemRat, .rat = {.rat = 12}}}), Names{"encoding"});
  EXPECT_EQ(broken(cayman(), {{.op = CfOp::MemRat, .rat = {.mark = true}}}), Names{"encoding"});
  EXPECT_EQ(broken(cayman(), {flow(CfOp::Pop, 1, 8)}), Names{"encoding"});
}

TEST(Validator, RefusesWhatAChipLacks) {
  const AluGroup add64 = group({op(AluOp::Add64, r(2, X), r(0, Y), r(1, Y)), op(AluOp::Add64, r(2, Y), r(0), r(1))});
  EXPECT_EQ(broken_by(cypress(), {add64}), Names{});
  EXPECT_EQ(broken_by(*find_chip("barts"), {add64}), Names{"opcode"});
  EXPECT_EQ(broken(*find_chip("barts"), {steps({op(AluOp::Fma, r(2), r(0), r(0), r(1))})}), Names{"opcode"});
  EXPECT_EQ(broken(cypress(), {steps({op(AluOp::MulInt24, r(2), r(0), r(1))})}), Names{"opcode"});
  EXPECT_EQ(broken(cayman(), {fetches({{}}, CfOp::Vtx)}), Names{"opcode"});
  EXPECT_EQ(broken(cypress(), {fetches({{.op = FetchOp::Ld}}, CfOp::Vtx)}), Names{"opcode"});
  EXPECT_EQ(broken(cypress(), {{.op = CfOp::MemRatCacheless, .rat = {.op = RatOp::StoreDword}}}), Names{"opcode"});
  EXPECT_EQ(broken_by_patch(cayman(), {steps({mov(r(2))})}, 5, 0xE0 << 7), Names{"opcode"});
}

TEST(Validator, RefusesWrongSlots) {
  const auto across = [](AluOp opcode, unsigned slots) {
    AluGroup result;
    for (unsigned slot = 0; slot < slots; ++slot) result.slots[slot] = op(opcode, r(2, slot), r(0), r(1, Y));
    return result;
  };
  EXPECT_EQ(broken_by(cayman(), {across(AluOp::Sin, 3), across(AluOp::MulloInt, 4), across(AluOp::Dot4, 4)}), Names{});
  for (const AluGroup& bad :
       {across(AluOp::Sin, 2), across(AluOp::MulloInt, 3), across(AluOp::Dot4, 3), across(AluOp::Add64, 3),
        trans_group(mov(r(2))), across(AluOp::Mbcnt32loAccumPrevInt, 1)}) {
    EXPECT_EQ(broken_by(cayman(), {bad}), Names{"slot-class"});
  }
  AluGroup differing = across(AluOp::Sin, 3);
  differing.slots[Y]->src[0] = imm(0);
  EXPECT_EQ(broken_by(cayman(), {differing}), Names{"slot-class"});
  EXPECT_EQ(broken_by(cypress(), {across(AluOp::Sin, 1)}), Names{"slot-class"});
  EXPECT_EQ(broken_by(cypress(), {trans_group(op(AluOp::FltToInt, r(2)))}), Names{});
  EXPECT_EQ(broken_by(cypress(), {trans_group(op(AluOp::BfiInt, r(2)))}), Names{"slot-class"});
  EXPECT_EQ(broken_by_patch(cayman(), {alu({across(AluOp::Mov, 2)})}, 7, 1U << 29), Names{"slot-class"});
}

TEST(Validator, RefusesModifiersThatCannotApply) {
  AluInstruction in = op(AluOp::AddInt, r(2), r(0), r(1));
  in.src[0].neg = true;
  EXPECT_EQ(broken(cayman(), {steps({in})}), Names{"integer-modifiers"});
  in = op(AluOp::AddInt, r(2), r(0), r(1));
  in.clamp = true;
  EXPECT_EQ(broken(cayman(), {steps({in})}), Names{"modifier"});
  in = op(AluOp::Muladd, r(2), r(0), r(1));
  in.src[0].abs = true;
  EXPECT_EQ(broken(cayman(), {steps({in})}), Names{"modifier"});
}

TEST(Validator, RefusesGroupsThatExceedThePorts) {
  EXPECT_EQ(broken_by(cayman(), {raw_group({mov(r(2, X), r(0)), mov(r(2, Y), r(1))})}), Names{"read-ports"});
  EXPECT_EQ(broken_by(cayman(), {group({mov(r(2, X), r(0)), mov(r(2, Y), r(1))})}), Names{});
  const auto k = [](unsigned index, unsigned channel) { return Source::constant(0, index, channel); };
  EXPECT_EQ(broken(cayman(), {steps({op(AluOp::Muladd, r(2), k(0, X), k(0, Y), k(1, W))})}), Names{});
  EXPECT_EQ(broken(cayman(), {steps({op(AluOp::Muladd, r(2), k(0, X), k(0, Z), k(1, W))})}), Names{"constant-ports"});
  EXPECT_EQ(broken_by(cypress(), {trans_group(op(AluOp::Muladd, r(2), imm(0), imm(1), imm(2)))}),
            Names{"constant-ports"});
  EXPECT_EQ(
      broken_by(cayman(),
                {group({op(AluOp::Muladd, r(2, X), imm(2), imm(3), imm(4)), op(AluOp::Add, r(2, Y), imm(5), imm(6))})}),
      Names{"literals"});
  EXPECT_EQ(broken_by_patch(cayman(), {steps({mov(r(2), k(0, X))})}, 4, 16), Names{"kcache"});
  EXPECT_EQ(broken_by(cypress(), {group({mov(r(2)), mov(r(2))})}), Names{"write-conflict"});
}

TEST(Validator, RefusesStateFromAnotherClause) {
  AluInstruction predicated = mov(r(2));
  predicated.predication = Predication::IfOne;
  AluInstruction relative = mov(r(2));
  relative.src[0].relative = true;
  const std::array<std::tuple<AluInstruction, AluInstruction, std::string_view>, 4> cases{{
      {mov(r(2)), mov(r(3), Source::previous(X)), "forwarding"},
      {mov(r(124)), mov(r(3), r(124)), "clause-local"},
      {op(AluOp::MovaInt, r(0), r(1)), relative, "clause-local"},
      {condition(AluOp::PredSeteInt, r(0), r(1)), predicated, "predicate"},
  }};
  for (const auto& [sets, uses, rule] : cases) {
    EXPECT_EQ(broken(cayman(), {steps({sets, uses})}), Names{}) << rule;
    EXPECT_EQ(broken(cayman(), {steps({sets}), steps({uses})}), Names{rule});
  }
  EXPECT_EQ(broken(cayman(),
                   {steps({condition(AluOp::PredSeteInt, r(0), r(1)), predicated, mov(r(3), Source::previous(X))})}),
            Names{"forwarding"});
  EXPECT_EQ(broken(cayman(), {steps({condition(AluOp::SeteInt, r(0), r(1))})}), Names{"predicate"});
}

TEST(Validator, RefusesLongClausesAndDependentFetches) {
  EXPECT_EQ(broken_by(cayman(), std::vector(64, group({mov(r(2), imm(9))}))), Names{});
  EXPECT_EQ(broken_by(cayman(), std::vector(65, group({mov(r(2), imm(9))}))), Names{"clause-size"});
  EXPECT_EQ(broken_by_patch(cayman(), {steps({mov(r(2), imm(9))})}, 1, 1U << 18), Names{"clause-size"});
  EXPECT_EQ(broken(cayman(), {fetches(std::vector(16, Fetch{.dst_gpr = 2}))}), Names{});
  EXPECT_EQ(broken(cayman(), {fetches(std::vector(17, Fetch{.dst_gpr = 2}))}), Names{"clause-size"});
  EXPECT_EQ(broken(cayman(), {fetches({{.dst_gpr = 2}, {.src_gpr = 2, .dst_gpr = 3}})}), Names{"fetch-dependency"});
}

TEST(Validator, RefusesMisuseOfLdsAndBarriers) {
  const AluInstruction read = lds(AluOp::LdsReadRet, r(0));
  const AluInstruction barrier{.op = AluOp::GroupBarrier};
  EXPECT_EQ(broken(cayman(), {steps({barrier, read, read, mov(r(2), kPop), mov(r(3), kPop)})}), Names{});
  EXPECT_EQ(broken(cayman(), {steps({read})}), Names{"lds"});
  EXPECT_EQ(broken(cayman(), {steps({read, mov(r(2), kPop), mov(r(3), kPop)})}), Names{"lds"});
  EXPECT_EQ(broken(cayman(), {steps({read, barrier, mov(r(2), kPop)})}), Names{"barrier"});
  EXPECT_EQ(broken_by(cayman(), {group({barrier, mov(r(2, Y))})}), Names{"lone-barrier"});
  EXPECT_EQ(broken_by(cayman(), {group({read}), group({read, mov(r(2, Y), kPop)}), group({mov(r(3), kPop)})}),
            Names{"lds-slots"});
  std::vector deep(5, group({read}));
  deep.resize(10, group({mov(r(2), kPop)}));
  EXPECT_EQ(broken_by(cayman(), deep), Names{"lds-slots"});
  EXPECT_EQ(broken_by(cayman(), {deep.begin() + 1, deep.end() - 1}), Names{});
  AluInstruction write = lds(AluOp::LdsWrite, r(0), r(1));
  EXPECT_EQ(broken_by(cypress(), {group({write, mov(r(2))})}), Names{"lds-slots"});
  write.dst.channel = Y;
  EXPECT_EQ(broken(cayman(), {steps({write})}), Names{"lds-slots"});
}

TEST(Validator, RefusesRegistersThatWereNotAskedFor) {
  EXPECT_EQ(broken(cayman(), {steps({mov(r(4))})}, {5, 0}), Names{});
  EXPECT_EQ(broken(cayman(), {steps({mov(r(5))})}, {5, 0}), Names{"gpr-count"});
  EXPECT_EQ(broken(cayman(), {fetches({{.dst_gpr = 5}})}, {5, 0}), Names{"gpr-count"});
  EXPECT_EQ(broken(cayman(), {{.op = CfOp::MemRat, .rat = {.index_gpr = 5}}}, {5, 0}), Names{"gpr-count"});
  EXPECT_EQ(broken(cayman(), {}, {125, 0}), Names{"gpr-count"});
  EXPECT_EQ(required_resources(program(cayman(), {steps({mov(r(124), r(6))})}), cayman()).gprs, 7);
}

TEST(Validator, RefusesUnbalancedControlFlow) {
  using enum CfOp;
  EXPECT_EQ(broken(cayman(), {flow(Push, 1), flow(Jump, 2), flow(Else, 4, 1), flow(Pop, 4, 1)}), Names{});
  const std::vector<std::vector<CfInstruction>> cases{
      {flow(Pop, 1, 1)},
      {flow(Push, 1)},
      {flow(Else, 1)},
      {flow(Push, 1), flow(Jump, 3), flow(Pop, 3, 1)},
      {flow(LoopBreak, 1)},
      {flow(LoopStartDx10, 2), flow(LoopEnd, 0)},
      {flow(LoopStartDx10, 3), flow(LoopBreak, 3), flow(LoopEnd, 1)},
      {flow(LoopStartDx10, 3), flow(Push, 2), flow(LoopEnd, 1)},
      {flow(Jump, 9)},
  };
  for (const auto& cf : cases) EXPECT_EQ(broken(cayman(), cf), Names{"control-flow"}) << &cf - cases.data();
}

TEST(Validator, RefusesInstructionsThatOverlapOrWakeWholeQuads) {
  EXPECT_EQ(broken(cayman(), {{.barrier = false}}), Names{"cf-flags"});
  EXPECT_EQ(broken(cayman(), {{.whole_quad_mode = true}}), Names{"cf-flags"});
}

TEST(Validator, RefusesShallowStacks) {
  EXPECT_EQ(required_resources(program(cayman(), nest(1, 2)), cayman()).stack_size, 3);
  EXPECT_EQ(broken(cayman(), nest(1, 2), {9, 3}), Names{});
  EXPECT_EQ(broken(cayman(), nest(1, 2), {9, 2}), Names{"stack-reserve"});
  EXPECT_TRUE(broken(cayman(), nest(1, 2), {9, 1}).contains("stack-size"));
  EXPECT_EQ(broken(cypress(), nest(0, 4), {9, 1}), Names{"stack-size"});
}

TEST(Validator, KnowsEachChipsPushErratum) {
  EXPECT_EQ(broken(cayman(), nest(1, 9)), Names{});
  EXPECT_EQ(broken(cayman(), nest(2, 1)), Names{"push-erratum"});
  EXPECT_EQ(broken(cypress(), nest(2, 9)), Names{});
  EXPECT_EQ(broken(*find_chip("barts"), nest(2, 2)), Names{});
  EXPECT_EQ(broken(*find_chip("barts"), nest(0, 3)), Names{"push-before"});
  EXPECT_TRUE(broken(*find_chip("barts"), nest(0, 4)).contains("push-erratum"));
  EXPECT_EQ(broken(*find_chip("cedar"), nest(0, 6)), Names{});
  EXPECT_TRUE(broken(*find_chip("cedar"), nest(0, 8)).contains("push-erratum"));
}

TEST(Validator, RefusesAProgramWithoutItsEnd) {
  EXPECT_EQ(broken_by_patch(cayman(), {steps({mov(r(2))})}, 3, 0x20 << 22), Names{"program-end-missing"});
  EXPECT_EQ(broken_by_patch(cypress(), {steps({mov(r(2))})}, 3, 1 << 21), Names{"program-end-missing"});
  EXPECT_EQ(broken_by_patch(cypress(), nest(1, 0), 3, 1 << 21), Names{"program-end"});
  EXPECT_EQ(names(validate(std::span<const std::uint32_t>{}, cayman(), kAmple)), Names{"program-end-missing"});
}

}  // namespace
}  // namespace teracl::r600::test
