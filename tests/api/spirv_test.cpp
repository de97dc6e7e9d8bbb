// SPIR-V that runs: both address widths and both producers on the device under test, against host code.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <random>

#include "tests/api/fixture.h"
#include "tests/compiler/spirv/modules.h"

namespace teracl::test {
namespace {

using compiler::spirv::testing::Bytes;
using compiler::spirv::testing::KernelText;
using compiler::spirv::testing::kProducedModules;
using compiler::spirv::testing::produced_module;
using ::testing::HasSubstr;
using Words = std::vector<std::uint32_t>;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr std::size_t kItems = 256;
constexpr std::size_t kGroup = 8;

// Item i reads in[i] and some that follow it. The edge cases come first, each beside each.
Words inputs() {
  constexpr std::array kEdges{0U, 1U, 32U, 0xffffffffU, 0x80000000U, 0x7fffffffU, 0x7f800000U, 0x80808080U};
  Words words;
  for (const uint32_t first : kEdges) {
    for (const uint32_t second : kEdges) words.insert(words.end(), {first, second});
  }
  std::mt19937 random(1);
  while (words.size() < kItems + kGroup) words.push_back(random());
  return words;
}

class Spirv : public ApiTest {
 protected:
  [[nodiscard]] Program load(const Bytes& module) const {
    return create<Program>(clCreateProgramWithIL, context_, module.data(), module.size());
  }

  [[nodiscard]] Program built(const Bytes& module) const {
    Program program = load(module);
    build(program);
    return program;
  }

  void expect_results(cl_program program, const char* name,
                      const std::function<uint32_t(const Words& in, std::size_t i)>& result) const {
    const Words in = inputs();
    const Buffer out = zeros(kItems * sizeof(uint32_t));
    launch(kernel_of(program, name), {{kItems}, {kGroup}}, buffer(in), out);
    const Words found = read<uint32_t>(out);
    for (std::size_t i = 0; i < kItems; ++i) ASSERT_EQ(found[i], result(in, i)) << name << ", item " << i;
  }
};

int32_t as_int(uint32_t x) { return static_cast<int32_t>(x); }
int32_t byte_of(uint32_t x, int index) { return as_int(x >> (8 * index) & 0xff); }
int32_t signed_byte_of(uint32_t x, int index) { return static_cast<std::int8_t>(byte_of(x, index)); }

// The kernels of language.cl.
uint32_t integers(const Words& in, std::size_t i) {
  const uint32_t x = in[i];
  const int narrow = signed_byte_of(x, 0);
  const uint64_t wide = static_cast<uint64_t>(as_int(x)) * 1234567891011U;
  return narrow / 3 + (x >> 7 & 0xffff) % 37 + static_cast<uint32_t>(wide >> 29) +
         static_cast<uint32_t>(wide / 1000003) + (as_int(x) >> (x & 15)) + std::countl_zero(x) + std::popcount(x) +
         std::rotl(x, 9) + static_cast<uint32_t>(uint64_t{x} * 77777 >> 32) + std::abs(narrow) +
         std::min(byte_of(x, 0) + 99, 255) + std::min(as_int(x), 5) + std::max(x, 5U);
}

uint32_t floats(const Words& in, std::size_t i) {
  const double x = (as_int(in[i] & 1023) - 512) / 4.0;
  int exponent = 0;
  std::frexp(x, &exponent);
  const double y = std::abs(x) * 3 + std::floor(x) - std::min(x, 2.0) + std::fmod(x, 7) + (x - std::trunc(x)) * 8 +
                   std::trunc(x) + x * 4;
  return static_cast<int32_t>(y * 4 + std::ceil(x) + std::clamp(std::nearbyint(x * 3), 0.0, 255.0) + exponent +
                              (x < 0));
}

uint32_t vectors(const Words& in, std::size_t i) {
  std::array<uint32_t, 8> wide{};
  std::array<bool, 4> less{};
  uint32_t sum = 0;
  for (int lane = 0; lane < 4; ++lane) {
    wide[lane] = in[i + 3 - lane];
    wide[4 + lane] = byte_of(in[i], lane);
    less[lane] = in[i + lane] < in[i + (lane + 1) % 4];
    sum += wide[4 + lane] * (lane + 1);
  }
  const auto picked = [&](int lane) { return wide[less[lane] ? 4 + lane : lane]; };
  const auto count = std::ranges::count(less, true);
  return sum + picked(0) + wide[7] + 3 * (picked(1) + wide[3]) + 5 * (picked(2) + wide[1]) + (count > 0) +
         2 * (count == 4);
}

uint32_t structs(const Words& in, std::size_t i) {
  constexpr std::array kRows{1001U, 20002U, 300003U};
  std::array history{1, 2, 3};
  history[in[i] % 3] += signed_byte_of(in[i], 0);
  history[1] += signed_byte_of(in[i], 0);
  const uint64_t total = uint64_t{5} + in[i] + in[i + 1];
  return history[0] + 10 * history[1] + 100 * history[2] + (total >> 3) + 2 + (i + 2) + kRows[in[i] % 3] + 300000;
}

uint32_t control(const Words& in, std::size_t i) {
  uint32_t x = in[i] % 1000;
  uint32_t sum = 0;
  for (uint32_t round = 0; round < 20; ++round) {
    const uint32_t choice = x % 7;
    if (choice == 5) {
      x += 3;
      continue;
    }
    if (choice == 0 || choice == 3) sum += 11;
    if (choice == 1) sum ^= x;
    if (choice == 1 || choice == 4) sum += round;
    if ((choice == 2 || choice == 6) && sum > 900) return sum;
    x = 3 * (x == 0 ? 0 : x >> std::countr_zero(x)) + 1;
  }
  return sum + 100000;
}

uint32_t groups(const Words& in, std::size_t i) {
  const std::size_t first = i - i % kGroup;
  uint32_t total = 0;
  for (std::size_t item = 0; item < kGroup; ++item) total += in[first + item] >> 4;
  return total + in[first + 7 - i % kGroup] + kItems / kGroup + 100 + 1;
}

class ProducedSpirv : public Spirv, public ::testing::WithParamInterface<const char*> {};

TEST_P(ProducedSpirv, ComputesWhatTheHostDoes) {
  const auto program = built(produced_module(GetParam()));
  expect_results(program, "integers", integers);
  expect_results(program, "floats", floats);
  expect_results(program, "vectors", vectors);
  expect_results(program, "structs", structs);
  expect_results(program, "control", control);
  expect_results(program, "groups", groups);
  expect_results(program, "copies", [](const Words& in, std::size_t i) { return in[i + 5]; });
  // A module keeps its own pointer size, whatever the device's is.
  const uint32_t record_size = std::string_view(GetParam()).find("32") != std::string_view::npos ? 24 : 32;
  expect_results(program, "layout", [&](const Words&, std::size_t) { return record_size; });
}

TEST_P(ProducedSpirv, RunsCppForOpenCl) {
  const auto low = [](const Words& in, std::size_t i) {
    const uint32_t factor = in[i] | 1;
    return in[i] + ((factor + in[i]) * factor + in[i + 1]) * factor + in[i + 2];
  };
  expect_results(built(produced_module(fmt::format("classes_{}", GetParam()))), "classes",
                 [&](const Words& in, std::size_t i) { return low(in, i ^ 1) + ((in[i + 1] & 0xffff) ^ 7); });
}

INSTANTIATE_TEST_SUITE_P(Spirv, ProducedSpirv, ::testing::ValuesIn(kProducedModules),
                         [](const auto& test) { return test.param; });

// Instructions that the producers seldom or never write. `body` computes %r from %x = in[i] and %y = in[i + 1], or from
// %divisor, a signed number from y that is neither 0 nor -1, or from the bit field of %offset and %count.
struct Operation {
  const char* name;
  const char* body;
  uint32_t (*expected)(uint32_t x, uint32_t y);
};

int32_t divisor(uint32_t y) { return (signed_byte_of(y, 0) | 3) - 1; }
uint32_t offset(uint32_t y) { return (y >> 8) % 33; }
uint32_t count(uint32_t y) { return y % (33 - offset(y)); }
uint64_t field_mask(uint32_t y) { return ((uint64_t{1} << count(y)) - 1) << offset(y); }
uint32_t field(uint32_t x, uint32_t y) { return (x & field_mask(y)) >> offset(y); }
int32_t floored_remainder(int32_t x, int32_t y) { return (x % y + y) % y; }

int64_t dot(uint32_t x, uint32_t y, int32_t (*left)(uint32_t, int), int32_t (*right)(uint32_t, int)) {
  int64_t sum = 0;
  for (int lane = 0; lane < 4; ++lane) sum += left(x, lane) * right(y, lane);
  return sum;
}

using U = uint32_t;
constexpr auto kOperations = std::to_array<Operation>({
    {"BitReverse", "%r = OpBitReverse %uint %x",
     [](U x, U) {
       U reversed = 0;
       for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
       return reversed;
     }},
    {"BitCount", "%w = OpSConvert %ulong %x  %r = OpBitCount %uint %w",
     [](U x, U) -> U { return std::popcount(static_cast<uint64_t>(as_int(x))); }},
    {"BitFieldInsert", "%r = OpBitFieldInsert %uint %x %y %offset %count",
     [](U x, U y) -> U { return (x & ~field_mask(y)) | (uint64_t{y} << offset(y) & field_mask(y)); }},
    {"BitFieldUExtract", "%r = OpBitFieldUExtract %uint %x %offset %count", field},
    {"BitFieldSExtract", "%r = OpBitFieldSExtract %uint %x %offset %count",
     [](U x, U y) -> U {
       const uint64_t range = uint64_t{1} << count(y);
       return field(x, y) - (2 * uint64_t{field(x, y)} >= range ? range : 0);
     }},
    {"SRem", "%r = OpSRem %uint %x %divisor", [](U x, U y) -> U { return as_int(x) % divisor(y); }},
    {"SMod", "%r = OpSMod %uint %x %divisor", [](U x, U y) -> U { return floored_remainder(as_int(x), divisor(y)); }},
    {"FMod", R"(%n = OpShiftRightArithmetic %uint %x %c8  %a = OpConvertSToF %float %n
                %b = OpConvertSToF %float %divisor  %m = OpFMod %float %a %b  %r = OpConvertFToS %uint %m)",
     [](U x, U y) -> U { return floored_remainder(as_int(x) >> 8, divisor(y)); }},
    {"IAddCarry", "%p = OpIAddCarry %pair %x %y  %r = OpCompositeExtract %uint %p 1",
     [](U x, U y) -> U { return (uint64_t{x} + y) >> 32; }},
    {"ISubBorrow", "%p = OpISubBorrow %pair %x %y  %r = OpCompositeExtract %uint %p 1",
     [](U x, U y) -> U { return x < y; }},
    {"UMulExtended", "%p = OpUMulExtended %pair %x %y  %r = OpCompositeExtract %uint %p 1",
     [](U x, U y) -> U { return uint64_t{x} * y >> 32; }},
    {"SMulExtended", "%p = OpSMulExtended %pair %x %y  %r = OpCompositeExtract %uint %p 1",
     [](U x, U y) -> U { return int64_t{as_int(x)} * as_int(y) >> 32; }},
    {"SUDot", "%r = OpSUDot %uint %x %y PackedVectorFormat4x8Bit",
     [](U x, U y) -> U { return dot(x, y, signed_byte_of, byte_of); }},
    {"SDotAccSat", "%r = OpSDotAccSat %uint %x %y %x PackedVectorFormat4x8Bit",
     [](U x, U y) -> U {
       return std::clamp<int64_t>(dot(x, y, signed_byte_of, signed_byte_of) + as_int(x), INT32_MIN, INT32_MAX);
     }},
    {"UDotAccSat", "%r = OpUDotAccSat %uint %x %y %x PackedVectorFormat4x8Bit",
     [](U x, U y) -> U { return std::min<int64_t>(dot(x, y, byte_of, byte_of) + x, UINT32_MAX); }},
    {"SatConvertSToU", "%n = OpSatConvertSToU %uchar %x  %r = OpUConvert %uint %n",
     [](U x, U) -> U { return std::clamp(as_int(x), 0, 255); }},
    {"IsNormal", "%f = OpBitcast %float %x  %is = OpIsNormal %bool %f  %r = OpSelect %uint %is %c1 %c0",
     [](U x, U) -> U { return std::isnormal(std::bit_cast<float>(x)); }},
    {"ShuffleOfUnequalVectors", R"(%two = OpCompositeConstruct %uint2 %x %y
                %four = OpCompositeConstruct %uint4 %c3 %two %divisor
                %mixed = OpVectorShuffle %uint4 %two %four 5 1 3 2
                %lane = OpBitwiseAnd %uint %x %c3  %r = OpVectorExtractDynamic %uint %mixed %lane)",
     [](U x, U y) { return std::array<U, 4>{static_cast<U>(divisor(y)), y, x, 3}[x & 3]; }},
    {"PointerThroughInteger", R"(%address = OpConvertPtrToU %ulong %here  %four_bytes = OpUConvert %ulong %c4
                %moved = OpIAdd %ulong %address %four_bytes
                %back = OpConvertUToPtr %global_uint %moved  %r = OpLoad %uint %back)",
     [](U, U y) { return y; }},
    {"ProducersLiberties", R"(%same = OpSConvert %uint %x  %late = OpVariable %private_uint Function
                OpStore %late %same  %r = OpLoad %uint %late)",
     [](U x, U) { return x; }},
    {"PtrDiff", "%r = OpPtrDiff %uint %here %next", [](U, U) -> U { return -1; }},
    {"CopyLogical", R"(%p = OpCompositeConstruct %pair %x %y  %q = OpCopyLogical %other_pair %p
                %r = OpCompositeExtract %uint %q 1)",
     [](U, U y) { return y; }},
});

KernelText kernel_for(const Operation& operation, unsigned address_bits) {
  return {.body = fmt::format(R"(
      %id_pointer = OpInBoundsAccessChain %input_size %global_id %c0
      %i = OpLoad {0} %id_pointer
      %here = OpInBoundsPtrAccessChain %global_uint %in %i
      %next = OpPtrAccessChain %global_uint %here %c1
      %x = OpLoad %uint %here
      %y = OpLoad %uint %next
      %y_byte = OpUConvert %uchar %y
      %y_signed = OpSConvert %uint %y_byte
      %y_odd = OpBitwiseOr %uint %y_signed %c3
      %divisor = OpISub %uint %y_odd %c1
      %y_high = OpShiftRightLogical %uint %y %c8
      %offset = OpUMod %uint %y_high %c33
      %room = OpISub %uint %c33 %offset
      %count = OpUMod %uint %y %room
      {1}
      %result = OpInBoundsPtrAccessChain %global_uint %out %i
      OpStore %result %r)",
                              address_bits == 64 ? "%ulong" : "%uint", operation.body),
          .globals = fmt::format(R"(
      %input_size = OpTypePointer Input {}
      %private_uint = OpTypePointer Function %uint
      %uint4 = OpTypeVector %uint 4
      %pair = OpTypeStruct %uint %uint
      %other_pair = OpTypeStruct %uint %uint
      %c4 = OpConstant %uint 4
      %c8 = OpConstant %uint 8
      %c33 = OpConstant %uint 33)",
                                 address_bits == 64 ? "%ulong" : "%uint"),
          .preamble = R"(
      OpCapability BitInstructions
      OpCapability DotProduct
      OpCapability DotProductInput4x8BitPacked
      OpExtension "SPV_KHR_bit_instructions"
      OpExtension "SPV_KHR_integer_dot_product")",
          .address_bits = address_bits};
}

TEST_F(Spirv, RareInstructionsComputeWhatTheHostDoes) {
  for (const Operation& operation : kOperations) {
    for (const unsigned address_bits : {32, 64}) {
      SCOPED_TRACE(fmt::format("{}, {} bits", operation.name, address_bits));
      expect_results(built(kernel_for(operation, address_bits).binary()), "test",
                     [&](const Words& in, std::size_t i) { return operation.expected(in[i], in[i + 1]); });
    }
  }
}

TEST_F(Spirv, VectorsOfOddLengthsWork) {
  const Program program = built(KernelText{.body = R"(
      %x = OpLoad %uint %in
      %five = OpCompositeConstruct %uint5 %c0 %c1 %c2 %c3 %x
      %doubled = OpIAdd %uint5 %five %five
      %last = OpVectorShuffle %uint1 %doubled %five 4
      %r = OpCompositeExtract %uint %last 0
      OpStore %out %r)",
                                           .globals = "%uint5 = OpTypeVector %uint 5  %uint1 = OpTypeVector %uint 1"}
                                    .binary());
  const Buffer out = buffer(Words{21});
  launch(kernel_of(program, "test"), {{1}}, out, out);
  EXPECT_EQ(read<uint32_t>(out), Words{42});
}

TEST_F(Spirv, ASpecialisationReachesTheKernel) {
  const Program program = load(KernelText{.body = "OpStore %out %doubled",
                                          .globals = R"(%given = OpSpecConstant %uint 5
                                                        %doubled = OpSpecConstantOp %uint IMul %given %c2)",
                                          .annotations = "OpDecorate %given SpecId 3"}
                                   .binary());
  const uint32_t value = 21;
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 4, sizeof value, &value), CL_INVALID_SPEC_ID);
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 3, 2, &value), CL_INVALID_VALUE);
  check(clSetProgramSpecializationConstant(program, 3, sizeof value, &value));
  build(program);
  const Buffer out = zeros(sizeof value);
  launch(kernel_of(program, "test"), {{1}}, out, out);
  EXPECT_EQ(read<uint32_t>(out), Words{42});
}

TEST_F(Spirv, ABadModuleIsAnInvalidValueWithACause) {
  const auto expect_refusal = [&](const Bytes& module, std::size_t size, const char* cause) {
    messages_.clear();
    EXPECT_EQ(refusal(clCreateProgramWithIL, context_, module.data(), size), CL_INVALID_VALUE) << cause;
    EXPECT_THAT(messages(), HasSubstr(cause));
  };
  const Bytes good = produced_module(kProducedModules[0]);
  const Bytes garbled = KernelText{.body = "%sum = OpFAdd %float %c1 %c2"}.binary();
  const Bytes vulkan = compiler::spirv::testing::assemble("OpCapability Shader OpMemoryModel Logical GLSL450");
  expect_refusal(good, 0, "empty");
  expect_refusal(good, good.size() / 8 * 4, "truncated");
  expect_refusal(garbled, garbled.size(), "FAdd");
  expect_refusal(vulkan, vulkan.size(), "Vulkan");
}

TEST_F(Spirv, AForeignSubGroupSizeFailsTheBuild) {
  const Program program =
      load(KernelText{.preamble = "OpCapability SubgroupDispatch", .modes = "OpExecutionMode %test SubgroupSize 3"}
               .binary());
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr("requires sub-groups of 3 items"));
}

TEST_F(Spirv, OnlyTheInitialiserThatTheHostEnqueuesIsAccepted) {
  const auto build_with_initialiser = [&](std::string_view name) {
    const std::string modes = fmt::format(R"(OpEntryPoint Kernel %test "{}"  OpExecutionMode %test Initializer)", name);
    return clBuildProgram(load(KernelText{.modes = modes}.binary()), 0, nullptr, "", nullptr, nullptr);
  };
  EXPECT_EQ(build_with_initialiser("_GLOBAL__sub_I_objects.clcpp"), CL_SUCCESS);
  EXPECT_EQ(build_with_initialiser("start"), CL_BUILD_PROGRAM_FAILURE);
}

TEST_F(Spirv, AnUnsupportedConstructFailsTheBuildAndIsNamed) {
  const Program program =
      load(KernelText{.globals = "%queue = OpTypeQueue", .preamble = "OpCapability DeviceEnqueue"}.binary());
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(build_log(program), HasSubstr("OpTypeQueue"));
}

}  // namespace
}  // namespace teracl::test
