#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "tests/compiler/spirv/translated.h"

namespace teracl::compiler::spirv::testing {
namespace {

using ::testing::HasSubstr;

std::string why_invalid(std::span<const std::byte> binary) {
  return failure_of<InvalidInput>([&] { return check(binary); });
}

// The module must be valid, and yet not translate.
std::string why_unsupported(const KernelText& kernel) {
  EXPECT_EQ(why_invalid(kernel.binary()), "");
  return failure_of([&] { return translated(kernel); });
}

Bytes with_word(Bytes binary, std::size_t index, std::uint32_t word) {
  std::memcpy(&binary.at(4 * index), &word, sizeof word);
  return binary;
}

TEST(BadSpirv, NamesAFaultOfTheHeader) {
  const Bytes good = KernelText{}.binary();
  EXPECT_THAT(why_invalid({}), HasSubstr("empty"));
  EXPECT_THAT(why_invalid(bytes_of("kernel void k() {}  ")), HasSubstr("magic number"));
  EXPECT_THAT(why_invalid(with_word(good, 1, 0x10700)), HasSubstr("version 1.7"));
  EXPECT_THAT(why_invalid(with_word(good, 3, 2)), HasSubstr("outside the bound"));
  EXPECT_THAT(why_invalid(with_word(good, 3, 0xffffffff)), HasSubstr("above the limit"));
  EXPECT_THAT(why_invalid(with_word(good, 5, 17)), HasSubstr("word count of 0"));
}

TEST(BadSpirv, IsCalledTruncatedWhereverItIsCut) {
  const Bytes good = KernelText{.body = "OpStore %out %c1"}.binary();
  for (std::size_t size = 4; size < good.size(); ++size) {
    ASSERT_THAT(why_invalid(std::span(good).first(size)), HasSubstr("truncated")) << size << " bytes";
  }
}

TEST(BadSpirv, IsRefusedWhenMadeForVulkan) {
  EXPECT_THAT(why_invalid(assemble(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %main = OpFunction %void None %signature
      %entry = OpLabel
      OpReturn
      OpFunctionEnd)")),
              HasSubstr("memory model is GLSL450, as for Vulkan"));
}

TEST(BadSpirv, FailsBothTheCheckAndTheTranslationWhenIllFormed) {
  const std::pair<const char*, const char*> cases[] = {
      {"%x = OpFAdd %uint %c1 %c2", "FAdd"},
      {"OpStore %out %nowhere", "defined"},
      {"%x = OpIAdd %ulong %c1 %c2", "IAdd"},
      {"%x = OpCompositeExtract %uint %c1 0", "Extract"},
  };
  for (const auto& [body, cause] : cases) {
    const Bytes binary = KernelText{.body = body}.binary();
    llvm::LLVMContext context;
    EXPECT_THAT(why_invalid(binary), HasSubstr(cause));
    EXPECT_THAT(failure_of<InvalidInput>([&] { return read(binary, {}, context); }), HasSubstr(cause));
  }
}

TEST(BadSpirv, EndsWhenAVariableIsItsOwnAlignment) {
  const KernelText kernel{.globals = "%loop = OpVariable %global_uint CrossWorkgroup",
                          .annotations = "OpDecorateId %loop AlignmentId %loop"};
  EXPECT_THAT(failure_of<InvalidInput>([&] { return translated(kernel); }), HasSubstr("not a scalar integer"));
}

TEST(BadSpirv, NamesWhatIsNotSupported) {
  EXPECT_THAT(why_unsupported({.globals = "%pipe = OpTypePipe ReadOnly", .preamble = "OpCapability Pipes"}),
              HasSubstr("unsupported SPIR-V: OpTypePipe"));
  EXPECT_THAT(why_unsupported({.body = "%x = OpSubgroupShuffleINTEL %uint %c1 %c0",
                               .preamble = "OpCapability SubgroupShuffleINTEL OpExtension \"SPV_INTEL_subgroups\""}),
              ::testing::ContainsRegex("OpSubgroupShuffleINTEL.*SPV_INTEL_subgroups"));
  EXPECT_THAT(why_unsupported({.modes = "OpExecutionMode %test Initializer"}), HasSubstr("mode Initializer"));
  EXPECT_THAT(
      why_unsupported({.body = "%flags = OpVariable %to_flags Function %flag = OpAccessChain %to_flag %flags %c1",
                       .globals = R"(%two_flags = OpTypeVector %bool 2
                                             %to_flags = OpTypePointer Function %two_flags
                                             %to_flag = OpTypePointer Function %bool)"}),
      HasSubstr("a vector of Booleans"));
}

TEST(BadSpirv, RefusesTypesPastTheLimits) {
  const auto nested = [](std::string_view length, int depth) {
    std::string types = fmt::format("%t0 = OpTypeArray %uint {}\n", length);
    for (int i = 1; i < depth; ++i) types += fmt::format("%t{} = OpTypeArray %t{} {}\n", i, i - 1, length);
    return KernelText{.globals = types};
  };
  EXPECT_EQ(why_unsupported(nested("%c1", 255)), "");
  EXPECT_THAT(why_unsupported(nested("%c1", 256)), HasSubstr("more than 255 deep"));
  EXPECT_THAT(why_unsupported(nested("%c2", 70)), HasSubstr("above 1 TiB"));
}

// Small numbers are mostly ids and opcodes that exist, and so get furthest.
TEST(BadSpirv, GivesAModuleOrAMessageWhenGarbled) {
  std::mt19937 random(1);
  int refused = 0;
  for (const char* name : {"clang_64_O2", "translator_32_O2"}) {
    const Bytes good = produced_module(name);
    for (int round = 0; round < 300; ++round) {
      const std::size_t index = random() % (good.size() / 4);
      std::uint32_t word = 0;
      std::memcpy(&word, &good[4 * index], sizeof word);
      const Bytes garbled = with_word(good, index, round % 8 == 0 ? random() : (word & 0xffff0000) | random() % 400);
      llvm::LLVMContext context;
      const bool fails_check = round % 4 == 0 && !why_invalid(garbled).empty();
      const bool fails_read = !failure_of([&] { return read(garbled, {}, context); }).empty();
      refused += fails_check || fails_read ? 1 : 0;
    }
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace teracl::compiler::spirv::testing
