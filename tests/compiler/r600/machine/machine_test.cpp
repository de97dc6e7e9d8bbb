#include "compiler/r600/machine/machine.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/legalize/legal_ir.h"
#include "tests/compiler/r600/machine/legal_text.h"

namespace teracl::r600 {
namespace {

using test::LegalText;
using testing::ElementsAre;

struct Compiled {
  explicit Compiled(LegalText&& text, const MachineOptions& options = {})
      : code(generate_machine_code(text.function(), *find_chip("cayman"), options)),
        program(decode(code.words, Family::Cayman)) {}

  // Without the ALU clauses and the end.
  [[nodiscard]] std::vector<CfOp> outline() const {
    std::vector<CfOp> ops;
    for (const CfInstruction& instruction : program.cf) {
      if (instruction.op != CfOp::Alu && instruction.op != CfOp::End) ops.push_back(instruction.op);
    }
    return ops;
  }

  MachineCode code;
  Program program;
};

TEST(Machine, IndependentFetchesShareAClauseAboveTheStores) {
  std::string body;
  for (unsigned index = 0; index < 6; ++index) {
    body += fmt::format(R"(%p{0} = mul i32 %a, {1}
                           %v{0} = call i32 @r600.fetch32(i32 0, i32 0, i32 %p{0}, i32 0)
                           call void @r600.store32(i32 0, i32 %b, i32 %v{0})
                        )",
                        index, 100 + index);
  }
  const Compiled compiled(LegalText::kernel(body + "ret void"));
  EXPECT_EQ(compiled.outline().front(), CfOp::Tex);
  EXPECT_EQ(std::ranges::count(compiled.outline(), CfOp::Tex), 1);
}

TEST(Machine, AVectorIsCopiedWithoutAnyAluWork) {
  const Compiled compiled(LegalText::kernel(R"(%v = call <4 x i32> @r600.fetch128(i32 0, i32 0, i32 %b, i32 0)
                                               call void @r600.store128(i32 0, i32 %a, <4 x i32> %v)
                                               ret void)"));
  EXPECT_EQ(compiled.code.counts.alu_groups, 0U);
}

TEST(Machine, OnlyACoherentFetchFromTheSameWindowWaits) {
  const auto outline = [](unsigned window, unsigned coherent) {
    return Compiled(LegalText::kernel(fmt::format(R"(call void @r600.store32(i32 0, i32 %a, i32 %a)
                                                     %v = call i32 @r600.fetch32(i32 {}, i32 {}, i32 %a, i32 0)
                                                     call void @r600.local_write32(i32 %a, i32 %v)
                                                     ret void)",
                                                  window, coherent)))
        .outline();
  };
  EXPECT_THAT(outline(0, 1), ElementsAre(CfOp::MemRatCacheless, CfOp::WaitAck, CfOp::Tex));
  EXPECT_THAT(outline(0, 0), ElementsAre(CfOp::Tex, CfOp::MemRatCacheless));
  EXPECT_THAT(outline(1, 1), ElementsAre(CfOp::Tex, CfOp::MemRatCacheless));
}

TEST(Machine, OnlyAFenceWaitsForAStoreThatNoFetchReads) {
  const auto outline = [](std::string_view between) {
    return Compiled(LegalText::kernel(fmt::format(R"(call void @r600.store32(i32 {}, i32 %a, i32 %a)
                                                     {}
                                                     %v = call i32 @r600.fetch32(i32 0, i32 1, i32 %a, i32 0)
                                                     call void @r600.local_write32(i32 %a, i32 %v)
                                                     ret void)",
                                                  kUnread, between)))
        .outline();
  };
  EXPECT_THAT(outline(""), ElementsAre(CfOp::MemRatCacheless, CfOp::Tex));
  EXPECT_THAT(outline("call void @r600.wait_for_stores()"),
              ElementsAre(CfOp::MemRatCacheless, CfOp::WaitAck, CfOp::Tex));
}

TEST(Machine, StoresLandBeforeTheBarrierThatOrdersThem) {
  const Compiled compiled(LegalText::kernel(R"(call void @r600.store32(i32 0, i32 %a, i32 %a)
                                               call void @r600.wait_for_stores()
                                               call void @r600.barrier()
                                               ret void)"));
  ASSERT_EQ(compiled.program.cf.size(), 4U);
  EXPECT_TRUE(compiled.program.cf[0].rat.mark);
  EXPECT_EQ(compiled.program.cf[1].op, CfOp::WaitAck);
  EXPECT_EQ(compiled.program.cf[2].groups.at(0).slots[0].value().op, AluOp::GroupBarrier);
}

TEST(Machine, AShortArmOfAluWorkRunsUnderThePredicateWhereLatencyCounts) {
  const auto compile = [](std::string_view arm, bool favours_latency) {
    return Compiled(LegalText::kernel(fmt::format(R"(%p = icmp ult i32 %a, %b  br i1 %p, label %t, label %j
                                                     t: {}  br label %j
                                                     j: call void @r600.local_write32(i32 %b, i32 %c)  ret void)",
                                                  arm)),
                    {.favours_latency = favours_latency});
  };
  const char* write = "call void @r600.local_write32(i32 %a, i32 %b)";
  const Compiled predicated = compile(write, true);
  EXPECT_THAT(predicated.outline(), testing::IsEmpty());
  ASSERT_EQ(predicated.program.cf[0].groups.size(), 3U);
  EXPECT_EQ(predicated.program.cf[0].groups[1].slots[0].value().predication, Predication::IfOne);
  EXPECT_EQ(predicated.program.cf[0].groups[2].slots[0].value().predication, Predication::Off);
  EXPECT_THAT(compile(write, false).outline(), testing::Contains(CfOp::Jump));
  EXPECT_THAT(compile("call void @r600.barrier()", true).outline(), testing::Contains(CfOp::Jump));
}

TEST(Machine, AnAtomicReturnsOnlyWhatIsUsed) {
  const std::string atomic = "%v = call i32 @r600.atomic(i32 0, i32 0, i32 %a, i32 %b)\n";
  EXPECT_FALSE(Compiled(LegalText::kernel(atomic + "ret void")).code.uses_return_buffer);
  const Compiled used(LegalText::kernel(atomic + "call void @r600.local_write32(i32 %a, i32 %v)  ret void"));
  EXPECT_TRUE(used.code.uses_return_buffer);
  EXPECT_THAT(used.outline(), ElementsAre(CfOp::MemRat, CfOp::WaitAck, CfOp::Tex));
}

TEST(Machine, AShadowCubeLookupTakesFourGroups) {
  const Compiled compiled(LegalText(R"(
    define amdgpu_ps void @f(<4 x float> inreg %unused, <4 x float> inreg %direction) {
      %face = call <4 x float> @llvm.r600.cube(<4 x float> %direction)
      %t = extractelement <4 x float> %face, i32 0
      %s = extractelement <4 x float> %face, i32 1
      %major = extractelement <4 x float> %face, i32 2
      %id = extractelement <4 x float> %face, i32 3
      %depth = extractelement <4 x float> %direction, i32 3
      %length = call float @llvm.fabs.f32(float %major)
      %scale = call float @r600.recip(float %length)
      %scaled_s = fmul float %s, %scale
      %scaled_t = fmul float %t, %scale
      %u = fadd float %scaled_s, 1.5
      %v = fadd float %scaled_t, 1.5
      %c0 = insertelement <4 x float> poison, float %u, i32 0
      %c1 = insertelement <4 x float> %c0, float %v, i32 1
      %c2 = insertelement <4 x float> %c1, float %id, i32 2
      %c3 = insertelement <4 x float> %c2, float %depth, i32 3
      %lit = call <4 x float> @llvm.r600.texc(<4 x float> %c3, i32 0, i32 0, i32 0, i32 18, i32 2, i32 1, i32 1, i32 1, i32 1)
      %green = extractelement <4 x float> %lit, i32 0
      %colour = insertelement <4 x float> <float 0.0, float poison, float 0.0, float 1.0>, float %green, i32 1
      call void @llvm.r600.store.swizzle(<4 x float> %colour, i32 0, i32 0)
      ret void
    })"));
  EXPECT_LE(compiled.code.counts.alu_groups, 4U);
  ASSERT_THAT(compiled.outline(), ElementsAre(CfOp::Tex, CfOp::ExportDone));

  const AluGroup& cube = compiled.program.cf[0].groups.front();
  const std::array<std::array<unsigned, 2>, kChannels> channels{{{2, 1}, {2, 0}, {0, 2}, {1, 2}}};
  for (unsigned slot = 0; slot < kChannels; ++slot) {
    EXPECT_EQ(cube.slots[slot].value().op, AluOp::Cube);
    EXPECT_THAT(cube.slots[slot].value().sources(),
                ElementsAre(Source::gpr(1, channels[slot][0]), Source::gpr(1, channels[slot][1])));
  }
  const Fetch& sample = compiled.program.cf[1].fetches.at(0);
  EXPECT_EQ(sample.op, FetchOp::SampleC);
  EXPECT_EQ(sample.resource, 18);
  EXPECT_EQ(sample.texture.sampler, 2);
  const Export& exported = compiled.program.cf[2].exported;
  const auto green = static_cast<Select>(std::ranges::find(sample.dst_select, Select::X) - sample.dst_select.begin());
  EXPECT_EQ(exported.gpr, sample.dst_gpr);
  EXPECT_THAT(exported.select, ElementsAre(Select::Zero, green, Select::Zero, Select::One));
}

}  // namespace
}  // namespace teracl::r600
