#include <gmock/gmock.h>

#include <random>

#include "compiler/r600/isa/disassemble.h"
#include "tests/compiler/r600/isa/builders.h"
#include "tests/compiler/r600/isa/llvm_peer.h"

namespace teracl::r600::test {
namespace {

using testing::HasSubstr;

constexpr const char* kVariedKernel = R"(
kernel void k(global int* out, global const int* in, global const float4* floats, int n, float scale) {
  local int shared[64];
  int i = local_id();
  shared[i] = in[i] * n + 12345;
  sync();
  float4 f = floats[i];
  int sum = (int)(__builtin_fabsf(f.x) * scale - f.y / f.z + __builtin_floorf(f.w));
  for (int j = 0; j < n; ++j) {
    if (in[j] > i) out[64 + j] = sum; else sum ^= shared[(i + j) & 63] >> 3;
  }
  ((global char*)out)[i] = sum;
})";

class LlvmCode : public testing::TestWithParam<const char*> {};

TEST_P(LlvmCode, DecodesToLlvmsMnemonicsAndEncodesBackBitForBit) {
  const Chip& chip = *find_chip(GetParam());
  const PeerKernel peer = compile_with_llvm(kVariedKernel, chip);
  const Program decoded = decode(peer.words, chip.family);

  // LLVM orders its clauses in another way, so find each of our instructions among its words.
  const std::vector<std::uint32_t> ours = assemble(decoded, chip.family);
  std::size_t instructions = 0;
  for (std::size_t at = 2 * decoded.cf.size(); at < ours.size(); at += 2) {
    const auto pair = std::span(ours).subspan(at, 2);
    EXPECT_FALSE(std::ranges::search(peer.words, pair).empty()) << std::hex << pair[0] << " " << pair[1];
  }
  for (const CfInstruction& cf : decoded.cf) {
    for (const AluGroup& group : cf.groups) {
      for (const auto& in : group.slots) {
        if (!in) continue;
        ++instructions;
        const std::string_view name = info(in->op).name;
        EXPECT_THAT(peer.assembly, HasSubstr(std::string(name.substr(0, name.find("_INT")))));
      }
    }
  }
  EXPECT_GT(instructions, 40);
  EXPECT_EQ(decode(ours, chip.family), decoded);
  for (const Violation& violation : validate(peer.words, chip, peer.resources)) {
    EXPECT_GE(violation.rule, Rule::StackReserve) << violation.message;
  }
}

INSTANTIATE_TEST_SUITE_P(Chips, LlvmCode, testing::Values("cayman", "cypress", "cedar"));

TEST(Encoding, KeepsEveryFieldOfEveryAluInstruction) {
  std::mt19937 random(1);
  const auto bits = [&](unsigned count) { return static_cast<std::uint8_t>(random() % (1U << count)); };
  for (const Chip* chip : {&cayman(), &cypress()}) {
    for (std::size_t index = 0; index < kAluOps.size(); ++index) {
      AluInstruction in{.op = static_cast<AluOp>(index)};
      const AluOpInfo& row = info(in.op);
      if (!row.exists_on(*chip)) continue;
      for (unsigned i = 0; i < row.sources; ++i) {
        const std::array choices{r(bits(7), bits(2)), Source::literal(random()), Source::previous(bits(2)),
                                 Source::constant(bits(4), bits(8) * 16 + bits(4), bits(2))};
        in.src[i] = choices[bits(2)];
        in.src[i].relative = in.src[i].kind == Source::Kind::Gpr && bits(1) != 0;
        in.src[i].neg = row.encoding != AluEncoding::Lds && bits(1) != 0;
        in.src[i].abs = row.encoding == AluEncoding::Op2 && bits(1) != 0;
      }
      in.bank_swizzle = bits(2);
      in.predication = bits(1) != 0 ? Predication::IfOne : Predication::Off;
      if (row.encoding == AluEncoding::Lds) {
        in.lds_offset = bits(6);
      } else {
        in.dst = {bits(7), bits(2), in.writes_gpr(), bits(1) != 0};
        in.clamp = bits(1) != 0;
      }
      if (row.encoding == AluEncoding::Op2) in.output_modifier = static_cast<OutputModifier>(bits(2));
      const Program original =
          program(*chip, {alu({fits_slot(in.op, chip->family, X) ? raw_group({in}) : trans_group(in)})});
      EXPECT_EQ(decode(assemble(original, chip->family), chip->family), original) << to_string(in);
    }
  }
}

TEST(Encoding, KeepsFetchesExportsAndTargetsAcrossExtendedClauses) {
  Fetch texture{
      .op = FetchOp::SampleC, .resource = 200, .resource_index = IndexMode::Index1, .src_gpr = 3, .dst_gpr = 99};
  texture.src_select = {Select::Y, Select::X, Select::W, Select::Zero};
  texture.texture = {.sampler = 17, .normalized = {true, false, true}, .offset = {-16, 15, -1}, .lod_bias = -64};
  const Fetch vertex{.dst_select = {Select::Masked, Select::One, Select::X, Select::Masked},
                     .vertex = {.offset = 65535, .format = DataFormat::F16_16, .is_signed = true}};
  const auto constant = [](unsigned bank) { return op(AluOp::Mov, r(2), Source::constant(bank, 4095, W)); };
  const Program original = program(
      cayman(), {flow(CfOp::Jump, 2),
                 steps({constant(0), constant(5), constant(10), constant(15)}),
                 fetches({texture, vertex}),
                 {.op = CfOp::MemRat, .rat = {.op = RatOp::AddRtn, .rat = 11, .mark = true}},
                 {.op = CfOp::ExportDone, .exported = {.type = ExportType::Position, .array_base = 60, .gpr = 7}}});
  std::vector<std::uint32_t> words = assemble(original, Family::Cayman);
  EXPECT_EQ(words[0], 3);  // the JUMP also passes ALU_EXTENDED
  const std::size_t size = words.size();
  words.resize(size + 100, ~0U);
  std::size_t used = 0;
  EXPECT_EQ(decode(words, Family::Cayman, &used), original);
  EXPECT_EQ(used, size);
}

TEST(Encoding, FillsTheVectorSlotThatWouldCaptureSlotT) {
  const AluGroup lone = trans_group(op(AluOp::Add, r(2, Z), r(0), r(1)));
  EXPECT_EQ(clause_slots(lone), 2);
  const Program decoded = decode(assemble(program(cypress(), {alu({lone})}), Family::Evergreen), Family::Evergreen);
  EXPECT_EQ(decoded.cf[0].groups[0].slots[kTransSlot], lone.slots[kTransSlot]);
  EXPECT_EQ(decoded.cf[0].groups[0].slots[Z]->op, AluOp::Nop);
  EXPECT_EQ(clause_slots(trans_group(op(AluOp::Sin, r(2, Z), r(0)))), 1);
}

TEST(Encoding, SurvivesGarbledWords) {
  const std::vector<std::uint32_t> words = compile_with_llvm(kVariedKernel, cypress()).words;
  std::mt19937 random(2);
  unsigned refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::uint32_t> garbled(words.begin(), words.end() - random() % 4);
    for (int flip = 0; flip < 3; ++flip) garbled[random() % garbled.size()] ^= 1U << random() % 32;
    const std::vector<Violation> violations = validate(garbled, cypress(), {124, 8});
    refused += std::ranges::any_of(violations, [](const Violation& each) { return each.rule < Rule::StackReserve; });
  }
  EXPECT_GT(refused, 1000);
}

TEST(Disassembler, PrintsEachClauseUnderItsInstruction) {
  AluInstruction scaled = op(AluOp::MulIeee, r(2, Y), Source::constant(1, 17, Z), imm(0x40490FDB));
  scaled.src[0].neg = scaled.src[0].abs = scaled.clamp = true;
  const Program code = program(
      cypress(), {fetches({{.resource = 1, .dst_gpr = 2, .vertex = {.offset = 8}}}, CfOp::Vtx),
                  alu({group({op(AluOp::AddInt, r(3), r(0), imm(1)), scaled})}),
                  {.op = CfOp::MemRatCacheless, .rat = {.op = RatOp::StoreRaw, .data_gpr = 2, .index_gpr = 3}}});
  EXPECT_EQ(disassemble(code),
            "00 VTX CNT(1)\n"
            "        0  VFETCH R2.xyzw, R0.x, fc1 FORMAT(32) OFFSET(8)\n"
            "01 ALU CNT(3) KCACHE0(CB1:16-31)\n"
            "        0  x: ADD_INT R3.x, R0.x, 1\n"
            "           y: MUL_IEEE R2.y, -|CB1[17].z|, 0x40490FDB CLAMP\n"
            "02 MEM_RAT_CACHELESS STORE_RAW RAT(0)[R3], R2.x___ END_OF_PROGRAM\n");
}

}  // namespace
}  // namespace teracl::r600::test
