#include <numeric>

#include "tests/kmd_shim/virtual/shader/rig.h"

namespace teracl::vgpu::test {
namespace {

using enum AluOp;
using testing::ElementsAre;
using testing::HasSubstr;

CfInstruction set(unsigned gpr, std::uint32_t value) { return steps({op(Mov, r(gpr), imm(value))}); }

// Stores 7 over the 5 in dword 0, does something, and copies what it then reads there to dword 1.
std::uint32_t read_back(bool marked, CfOp between, std::uint8_t resource, CoreOptions options = {}) {
  Rig rig(cayman(), std::move(options));
  rig.data[0] = 5;
  rig.run({set(2, 7), store(0, 2, marked), flow(between), load(3, 0, resource), set(2, 1), store(2, 3)});
  EXPECT_EQ(rig.data[0], 7);
  return rig.data[1];
}

TEST(Stores, AreSeenOnlyMarkedWaitedForAndUncached) {
  EXPECT_EQ(read_back(true, CfOp::WaitAck, kUncached), 7);
  EXPECT_EQ(read_back(false, CfOp::WaitAck, kUncached), 5);
  EXPECT_EQ(read_back(true, CfOp::Nop, kUncached), 5);
  EXPECT_EQ(read_back(true, CfOp::WaitAck, kCached), 5);
  EXPECT_EQ(read_back(false, CfOp::Nop, kUncached, waiving({Caution::LateStores})), 7);
  EXPECT_EQ(read_back(true, CfOp::WaitAck, kCached, waiving({Caution::StaleReads})), 7);
}

TEST(Stores, ReachTheNextDispatchOnlyAfterWaitFlushAndInvalidateInOrder) {
  const auto seen = [](std::string_view actions, std::uint8_t resource = kCached) {
    Rig rig;
    rig.data[0] = 5;
    std::uint32_t next = 6;
    for (const char action : actions) {
      if (action == 's') rig.run({set(2, next++), store(0, 2)});
      if (action == 'w') rig.core.wait_until_idle();
      if (action == 'f') rig.core.flush_stores();
      if (action == 'i') rig.core.invalidate(ReadCache::Texture);
      if (action == 'c') rig.core.invalidate(ReadCache::Constant);
      if (action == 'e') rig.core.end_submission();
    }
    rig.run({load(3, 0, resource), set(2, 2000), store(2, 3)});
    return rig.data[2000];
  };
  for (const char* enough : {"swfi", "se", "swfis", "swfiswf", "swfsi", "swsfis"}) EXPECT_EQ(seen(enough), 6) << enough;
  for (const char* lacking : {"s", "sfi", "swi", "swf", "sfwi", "swif", "swfc", "sss"})
    EXPECT_EQ(seen(lacking), 5) << lacking;
  EXPECT_EQ(seen("sswfi"), 7);
  EXPECT_EQ(seen("swf", kUncached), 6);
  EXPECT_EQ(seen("sw", kUncached), 5);
}

TEST(CommandProcessor, MissesUnflushedStoresAndIsMissedByTheCaches) {
  Rig rig;
  const auto read = [&] {
    std::uint32_t word = 0;
    rig.core.read_memory(rig.buffers[2], 0, std::as_writable_bytes(std::span(&word, 1)));
    return word;
  };
  rig.run({set(2, 7), store(0, 2)});
  EXPECT_EQ(read(), 0);
  rig.core.wait_until_idle();
  rig.core.flush_stores();
  EXPECT_EQ(read(), 7);

  const std::uint32_t nine = 9;
  rig.core.write_memory(rig.buffers[1], 0, std::as_bytes(std::span(&nine, 1)));
  const std::vector copy{steps({op(Mov, r(2), Source::constant(0, 0, X))}), store(0, 2)};
  rig.run(copy);
  EXPECT_EQ(rig.data[0], 0);
  rig.core.invalidate(ReadCache::Constant);
  rig.run(copy);
  EXPECT_EQ(rig.data[0], 9);
}

TEST(Atomics, ReturnEachOldValueOnceAcrossThreads) {
  for (const Chip* chip : {&cayman(), &cypress()}) {
    Rig rig(*chip, {.threads = 4});
    rig.set_groups(4000, 4);
    rig.data[16383] = 0;
    rig.run(
        {alu({group({op(Mbcnt32loAccumPrevInt, r(3, X), imm(~0U)), op(Mbcnt32hiInt, r(3, Y), imm(~0U))})}),
         steps({op(MuladdUint24, r(4), Source::special(Special::EngineId), imm(256), Source::special(Special::WaveId)),
                op(MuladdUint24, r(4), r(4), imm(64), r(3)), op(Mov, r(2, Y), r(4)), op(Mov, r(2), imm(1)),
                op(Mov, r(3), imm(16383))}),
         access(RatOp::AddRtn, 3, 2, true), flow(CfOp::WaitAck), load(3, 4, kReturns), access(RatOp::Add, 3, 2)});
    EXPECT_EQ(rig.data[16383], 16000);
    EXPECT_EQ(rig.first(16000), Words(16000, 1));
  }
}

TEST(Atomics, ThatReturnNeedAnAcknowledgementAndAReturnBuffer) {
  const auto add = [](bool marked) { return std::vector{set(2, 3), access(RatOp::AddRtn, 0, 2, marked)}; };
  EXPECT_THAT(Rig().fault_of(add(false)), HasSubstr("[lost-returns]"));
  Rig kind(cayman(), waiving({Caution::LostReturns}));
  kind.dispatch.rats[0].immediate_base = 0;
  kind.run(add(false));
  EXPECT_EQ(kind.data[0], 3);
  EXPECT_THAT(kind.fault_of(add(true)), HasSubstr("its return buffer"));
}

TEST(Atomics, TakeTheirSecondOperandWhereEachFamilyHasIt) {
  const auto after = [](const Chip& chip, RatOp opcode, std::uint32_t x, std::uint32_t z, std::uint32_t w) {
    Rig rig(chip);
    rig.data[0] = 0x1234;
    rig.run(
        {steps({op(Mov, r(2, X), imm(x)), op(Mov, r(2, Z), imm(z)), op(Mov, r(2, W), imm(w))}), access(opcode, 0, 2)});
    return rig.data[0];
  };
  EXPECT_EQ(after(cayman(), RatOp::CmpxchgInt, 9, 0x1234, 0), 9);
  EXPECT_EQ(after(cayman(), RatOp::CmpxchgInt, 9, 0, 0x1234), 0x1234);
  EXPECT_EQ(after(cypress(), RatOp::CmpxchgInt, 9, 0, 0x1234), 9);
  EXPECT_EQ(after(cayman(), RatOp::Mskor, 0xAB00, 0, 0xFF00), 0xAB34);
  EXPECT_EQ(after(cayman(), RatOp::MinInt, -1, 0, 0), ~0U);
  EXPECT_EQ(after(cayman(), RatOp::MinUint, -1, 0, 0), 0x1234);
  EXPECT_EQ(after(cayman(), RatOp::IncUint, 0x1234, 0, 0), 0);
}

Words fetched(Rig& rig, std::uint32_t address, VertexFields fields) {
  rig.run({set(2, address), fetches({{.resource = kCached, .src_gpr = 2, .dst_gpr = 2, .vertex = fields}}),
           access(RatOp::StoreDword, 0, 2)});
  return rig.first(4);
}

TEST(Fetches, ConvertEachKindOfFormat) {
  Rig rig;
  std::ranges::copy(Words{0xC000FF80, 0x3C007FFF, 3, 4}, &rig.data[1022]);  // across a page
  constexpr std::uint32_t kAt = 1022 * 4;
  using enum DataFormat;
  EXPECT_THAT(fetched(rig, kAt, {.format = F32_32_32_32}), ElementsAre(0xC000FF80, 0x3C007FFF, 3, 4));
  EXPECT_THAT(fetched(rig, kAt, {.offset = 1, .format = F8}), ElementsAre(0xFF, 0, 0, 1));
  EXPECT_THAT(fetched(rig, kAt, {.format = F16_16, .is_signed = true}), ElementsAre(0xFFFFFF80, 0xFFFFC000, 0, 1));
  EXPECT_THAT(fetched(rig, kAt, {.format = F8_8_8_8, .number = NumberFormat::Normalized}),
              ElementsAre(bits(128 / 255.0F), bits(1), 0, bits(192 / 255.0F)));
  EXPECT_THAT(fetched(rig, kAt, {.format = F8_8, .number = NumberFormat::Normalized, .is_signed = true}),
              ElementsAre(bits(-1), bits(-1 / 127.0F), 0, bits(1)));
  EXPECT_THAT(fetched(rig, kAt + 2, {.format = F16Float}), ElementsAre(bits(-2), 0, 0, bits(1)));
  EXPECT_THAT(fetched(rig, kAt, {.format = F2_10_10_10}), ElementsAre(0x380, 0x3F, 0, 3));
}

TEST(Fetches, GiveRubbishPastTheirResourceOrOffAlignment) {
  Rig hostile;
  Rig kind(cayman(), waiving({Caution::OutOfRange, Caution::Alignment}));
  hostile.data[25] = kind.data[25] = 0x12345678;
  for (const auto [address, expected] : {std::array{65536U, 0U}, std::array{102U, 0x1234U}}) {
    EXPECT_NE(fetched(hostile, address, {})[0], expected);
    EXPECT_EQ(fetched(kind, address, {})[0], expected);
  }
}

TEST(Accesses, OutsideWhatIsBoundAreRefused) {
  const std::vector past_the_end{set(2, 16384), store(2, 2)};
  EXPECT_THAT(Rig().fault_of(past_the_end),
              testing::AllOf(HasSubstr("CF 1, `MEM_RAT STORE_TYPED"), HasSubstr("[out-of-range]")));
  Rig kind(cayman(), waiving({Caution::OutOfRange}));
  EXPECT_EQ(kind.fault_of(past_the_end), "");
  kind.dispatch.rats[0].dim *= 4;
  EXPECT_THAT(kind.fault_of(past_the_end), HasSubstr("[submitted-buffers]"));
  kind.dispatch.resources[kCached][1] = ~0U;
  EXPECT_THAT(kind.fault_of({set(2, 65536), load(2, 2)}), HasSubstr("[submitted-buffers]"));
  kind.dispatch.resources[kCached][0] = 0x900000;
  EXPECT_THAT(kind.fault_of({load(2, 0)}), HasSubstr("[submitted-buffers]"));
  EXPECT_THAT(kind.fault_of({load(2, 0, 9)}), HasSubstr("[unbound]"));
  EXPECT_THAT(kind.fault_of({steps({op(Mov, r(2), Source::constant(1, 0, X))})}), HasSubstr("[unbound]"));
  kind.dispatch.target_mask = 0;
  EXPECT_THAT(kind.fault_of({store(0, 0)}), HasSubstr("[unbound]"));

  Rig read_only;
  read_only.buffers[2].writable = false;
  EXPECT_THAT(read_only.fault_of({store(0, 0)}), HasSubstr("read-only"));
}

}  // namespace
}  // namespace teracl::vgpu::test
