#include "compiler/r600/machine/select.h"

#include <gmock/gmock.h>

#include "compiler/error.h"
#include "compiler/r600/machine/passes.h"
#include "tests/compiler/r600/machine/legal_text.h"

namespace teracl::r600::machine {
namespace {

using test::LegalText;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Instruction> selected(const std::string& body, const char* chip = "cayman") {
  LegalText text = LegalText::kernel(body);
  Shader shader = select_instructions(text.function(), *find_chip(chip));
  remove_dead_code(shader);
  std::erase_if(shader.blocks.front().instructions, [](const Instruction& other) { return !other.is<Alu>(); });
  return shader.blocks.front().instructions;
}

std::string storing_integer(const std::string& body) {
  return body + "\n call void @r600.store32(i32 0, i32 0, i32 %r)  ret void";
}

std::string storing_float(const std::string& body) { return storing_integer(body + "\n %r = bitcast float %f to i32"); }

std::string branching(const std::string& body) {
  return body + "\n br i1 %p, label %t, label %j  t: call void @r600.barrier()  br label %j  j: ret void";
}

std::vector<AluOp> ops(const std::string& body, const char* chip = "cayman") {
  std::vector<AluOp> all;
  for (const Instruction& instruction : selected(body, chip)) all.push_back(instruction.op());
  return all;
}

TEST(Select, FoldsSignChangesIntoSources) {
  const auto code = selected(storing_float(R"(%n = fneg float %x
                                              %m = call float @llvm.fabs.f32(float %n)
                                              %f = fsub float %n, %m)"));
  ASSERT_EQ(code.size(), 1U);
  EXPECT_TRUE(code[0].sources[0].neg && !code[0].sources[0].abs);
  EXPECT_TRUE(code[0].sources[1].neg && code[0].sources[1].abs);
}

TEST(Select, ThreeSourceOperationsHaveNoAbsoluteValue) {
  EXPECT_THAT(ops(storing_float(R"(%m = call float @llvm.fabs.f32(float %x)
                                   %f = call float @llvm.fmuladd.f32(float %m, float %y, float %z))")),
              ElementsAre(AluOp::AndInt, AluOp::MuladdIeee));
}

TEST(Select, FoldsTheClampOnlyInTheOrderThatZeroesNan) {
  const auto code = selected(storing_float(R"(%s = fmul float %x, %y
                                              %l = call float @llvm.maxnum.f32(float %s, float 0.0)
                                              %f = call float @llvm.minnum.f32(float %l, float 1.0))"));
  ASSERT_EQ(code.size(), 1U);
  EXPECT_TRUE(std::get<Alu>(code[0].action).clamp);
  EXPECT_THAT(ops(storing_float(R"(%l = call float @llvm.minnum.f32(float %x, float 1.0)
                                   %f = call float @llvm.maxnum.f32(float %l, float 0.0))")),
              ElementsAre(AluOp::MinDx10, AluOp::MaxDx10));
}

TEST(Select, ScalesByAModifierOnlyIfZerosNeedNoSign) {
  const auto code = selected(storing_float("%s = fadd float %x, %y  %f = fmul nsz float %s, 0.5"));
  ASSERT_EQ(code.size(), 1U);
  EXPECT_EQ(std::get<Alu>(code[0].action).output_modifier, OutputModifier::Half);
  EXPECT_THAT(ops(storing_float("%s = fadd float %x, %y  %f = fmul float %s, 0.5")),
              ElementsAre(AluOp::Add, AluOp::MulIeee));
}

TEST(Select, AChoiceTestsAgainstZeroItself) {
  EXPECT_THAT(ops(storing_integer("%p = icmp slt i32 %a, 0  %r = select i1 %p, i32 %b, i32 %c")),
              ElementsAre(AluOp::CndgeInt));
  EXPECT_THAT(ops(storing_integer("%p = icmp slt i32 %a, 5  %r = select i1 %p, i32 %b, i32 %c")),
              ElementsAre(AluOp::SetgtInt, AluOp::CndeInt));
}

TEST(Select, ArbitraryBitsNeverPassAFloatMove) {
  EXPECT_THAT(ops(storing_integer("%p = fcmp ogt float %x, 0.0  %r = select i1 %p, i32 %b, i32 %c")),
              ElementsAre(AluOp::SetgtDx10, AluOp::CndeInt));
}

TEST(Select, ABranchComparesInItsPredicate) {
  EXPECT_THAT(ops(branching("%p = icmp ult i32 %a, %b")), ElementsAre(AluOp::PredSetgtUint));
  EXPECT_THAT(ops(branching("%u = icmp ult i32 %a, %b  %v = icmp ult i32 %b, %c  %p = and i1 %u, %v")),
              ElementsAre(AluOp::SetgtUint, AluOp::SetgeUint, AluOp::PredSetgtUint));
}

TEST(Select, AnOrderedComparisonIsNeverInverted) {
  EXPECT_THAT(ops(branching("%u = fcmp olt float %x, %y  %p = xor i1 %u, true")),
              ElementsAre(AluOp::SetgtDx10, AluOp::PredSeteInt));
}

TEST(Select, TruncatesBeforeAConversionUnlessTheValueIsWhole) {
  EXPECT_THAT(ops(storing_integer("%r = fptosi float %x to i32")), ElementsAre(AluOp::Trunc, AluOp::FltToInt));
  EXPECT_THAT(ops(storing_integer("%w = call float @llvm.floor.f32(float %x)  %r = fptosi float %w to i32")),
              ElementsAre(AluOp::Floor, AluOp::FltToInt));
}

TEST(Select, NamesWhatItRefuses) {
  const auto refusal = [](const char* reason) {
    return testing::ThrowsMessage<compiler::CompileError>(HasSubstr(reason));
  };
  EXPECT_THAT([] { ops(storing_integer("%r = udiv i32 %a, %b")); }, refusal("udiv"));
  EXPECT_THAT([] { ops("%r = zext i32 %a to i64  ret void"); }, refusal("i64"));
  EXPECT_THAT([] { ops("%d = fpext float %x to double  ret void", "barts"); }, refusal("FLT32_TO_FLT64"));
}

}  // namespace
}  // namespace teracl::r600::machine
