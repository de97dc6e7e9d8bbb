#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/compiler/spirv/translated.h"

namespace teracl::compiler::spirv::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

template <typename... Texts>
auto has_all(Texts... texts) {
  return AllOf(HasSubstr(texts)...);
}

std::string names(std::initializer_list<std::string_view> ids) {
  std::string text;
  for (const std::string_view id : ids) text += fmt::format("OpName %{0} \"{0}\"\n", id);
  return text;
}

TEST(SpirvReader, KeepsNamesAndWrapFlags) {
  const KernelText kernel{.body = R"(
      %x = OpLoad %uint %in
      %plain = OpIMul %uint %x %c3
      %signed = OpIAdd %uint %x %c1
      %unsigned = OpShiftLeftLogical %uint %x %c2
      %both = OpISub %uint %c3 %x)",
                          .annotations = names({"x", "plain", "signed", "unsigned", "both"}) + R"(
      OpDecorate %signed NoSignedWrap
      OpDecorate %unsigned NoUnsignedWrap
      OpDecorate %wraps NoSignedWrap
      OpDecorate %wraps NoUnsignedWrap
      %wraps = OpDecorationGroup
      OpGroupDecorate %wraps %both)",
                          .preamble = R"(OpExtension "SPV_KHR_no_integer_wrap_decoration")"};
  EXPECT_THAT(translated(kernel), has_all("%plain = mul i32 %x, 3", "%signed = add nsw i32 %x, 1",
                                          "%unsigned = shl nuw i32 %x, 2", "%both = sub nuw nsw i32 3, %x"));
}

TEST(SpirvReader, MakesAPointerFromANarrowIntegerInOneStep) {
  const KernelText kernel{.body = R"(
      %word = OpLoad %uint %in
      %byte = OpUConvert %uchar %word
      %pointer = OpConvertUToPtr %global_uint %byte)",
                          .annotations = names({"byte"}),
                          .address_bits = 32};
  EXPECT_THAT(translated(kernel), has_all("inttoptr i8 %byte to ptr addrspace(1)", "triple = \"spir-", "p:32:32"));
}

TEST(SpirvReader, ContractsOnlyWhereAllowed) {
  KernelText kernel{.body = R"(
      %word = OpLoad %uint %in
      %x = OpConvertUToF %float %word
      %free = OpFMul %float %x %x
      %exact = OpFAdd %float %free %x
      %finite = OpFDiv %float %exact %x)",
                    .annotations = names({"free", "exact", "finite"}) + R"(
      OpDecorate %exact NoContraction
      OpDecorate %finite FPFastMathMode NotNaN|NotInf)"};
  EXPECT_THAT(translated(kernel),
              has_all("%free = fmul contract float", "%exact = fadd float", "%finite = fdiv nnan ninf float"));
  kernel.modes = "OpExecutionMode %test ContractionOff";
  EXPECT_THAT(translated(kernel), Not(HasSubstr("contract")));
}

TEST(SpirvReader, CallsConvertOnlyForSaturationAndUnusualRounding) {
  const KernelText kernel{.body = R"(
      %word = OpLoad %uint %in
      %up = OpConvertSToF %float %word
      %plain = OpConvertFToS %uint %up
      %clamped = OpConvertFToU %uchar %up
      %changed = OpSatConvertUToS %uchar %word)",
                          .annotations = names({"plain"}) + R"(
      OpDecorate %up FPRoundingMode RTP
      OpDecorate %plain FPRoundingMode RTZ
      OpDecorate %clamped FPRoundingMode RTE
      OpDecorate %clamped SaturatedConversion)"};
  EXPECT_THAT(translated(kernel), has_all("@_Z17convert_float_rtpi(", "%plain = fptosi float",
                                          "@_Z21convert_uchar_sat_rtef(", "@_Z16convert_char_satj("));
}

// The names are those that Clang gives the same calls.
TEST(SpirvReader, ManglesOpenClStdAsClangDoes) {
  const KernelText kernel{.body = R"(
      %slot = OpVariable %private_float4 Function
      %v = OpLoad %float4 %slot
      %pair = OpCompositeConstruct %uint2 %c1 %c2
      %floats = OpBitcast %global_float4 %out
      %a = OpExtInst %float4 %std sincos %v %slot
      %b = OpExtInst %float4 %std fract %v %floats
      %c = OpExtInst %float4 %std remquo %v %v %out
      %d = OpExtInst %float4 %std ldexp %v %c2
      %e = OpExtInst %uint2 %std s_clamp %pair %pair %pair
      %f = OpExtInst %ulong %std s_upsample %c1 %c2
      %g = OpExtInst %uint2 %std vloadn %c0 %in 2
      %h = OpExtInst %void %std vstorea_halfn_r %v %c0 %out RTN
      %i = OpExtInst %float4 %std fmax_common %v %v
      %j = OpExtInst %float %std length %v)",
                          .globals = R"(
      %private_float4 = OpTypePointer Function %float4
      %global_float4 = OpTypePointer CrossWorkgroup %float4)"};
  EXPECT_THAT(translated(kernel),
              has_all("@_Z6sincosDv4_fPS_(", "@_Z5fractDv4_fPU3AS1S_(", "@_Z6remquoDv4_fS_PU3AS1Dv4_i(",
                      "@_Z5ldexpDv4_fDv4_i(", "@_Z5clampDv2_iS_S_(", "@_Z8upsampleij(", "@_Z6vload2mPU3AS1Kj(",
                      "@_Z17vstorea_half4_rtnDv4_fmPU3AS1Dh(", "@_Z3maxDv4_fS_(", "@_Z6lengthDv4_f("));
}

TEST(SpirvReader, AsksForOnlyTheDimensionThatIsUsed) {
  const KernelText kernel{.body = R"(
      %ids = OpLoad %size3 %global_id
      %y = OpCompositeExtract %ulong %ids 1
      %narrow = OpUConvert %uint %y
      OpStore %out %narrow)"};
  EXPECT_THAT(translated(kernel), AllOf(HasSubstr("@_Z13get_global_idj(i32 1)"), Not(HasSubstr("(i32 0)"))));
}

TEST(SpirvReader, DescribesKernelsAndImages) {
  const Bytes binary = assemble(R"(
      OpCapability Addresses
      OpCapability Kernel
      OpCapability ImageBasic
      OpCapability LiteralSampler
      OpMemoryModel Physical32 OpenCL
      OpEntryPoint Kernel %blur "blur"
      OpEntryPoint Kernel %blur "alias"
      OpExecutionMode %blur LocalSize 8 4 1
      OpName %picture "picture"
      OpName %result "result"
      OpName %pair "pair"
      OpName %Pair "struct.Pair"
      OpDecorate %result FuncParamAttr NoAlias
      %void = OpTypeVoid
      %float = OpTypeFloat 32
      %float4 = OpTypeVector %float 4
      %Pair = OpTypeStruct %float %float4
      %image = OpTypeImage %void 2D 0 1 0 0 Unknown ReadOnly
      %sampler = OpTypeSampler
      %sampled = OpTypeSampledImage %image
      %pointer = OpTypePointer CrossWorkgroup %float4
      %signature = OpTypeFunction %void %image %pointer %Pair
      %zero = OpConstant %float 0
      %smooth = OpConstantSampler %sampler Repeat 1 Linear
      %blur = OpFunction %void None %signature
      %picture = OpFunctionParameter %image
      %result = OpFunctionParameter %pointer
      %pair = OpFunctionParameter %Pair
      %entry = OpLabel
      %at = OpCompositeExtract %float4 %pair 1
      %both = OpSampledImage %sampled %picture %smooth
      %texel = OpImageSampleExplicitLod %float4 %both %at Lod %zero
      OpStore %result %texel
      OpReturn
      OpFunctionEnd)");
  EXPECT_THAT(translated(binary),
              has_all(R"(spir_kernel void @blur(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 0) %picture)",
                      "spir_kernel void @alias(", "ptr byval(%struct.Pair) align 16 %pair", "!{i32 8, i32 4, i32 1}",
                      R"(!{!"image2d_array_t", !"float4*", !"struct Pair"})", R"(!{!"", !"restrict", !""})",
                      R"(!{!"read_only", !"none", !"none"})", "@__translate_sampler_initializer(i32 39)",
                      "@_Z11read_imagef20ocl_image2d_array_ro11ocl_samplerDv4_f("));
}

TEST(SpirvReader, SpecialisesConstantsAndWhatIsComputedFromThem) {
  const Bytes binary = KernelText{.body = R"(
      %array = OpVariable %private_array Function
      OpStore %out %chosen)",
                                  .globals = R"(
      %flag = OpSpecConstantFalse %bool
      %count = OpSpecConstant %uint 5
      %big = OpSpecConstant %ulong 1
      %tripled = OpSpecConstantOp %uint IMul %count %c3
      %chosen = OpSpecConstantOp %uint Select %flag %tripled %c1
      %array_type = OpTypeArray %float %tripled
      %private_array = OpTypePointer Function %array_type)",
                                  .annotations = R"(
      OpDecorate %flag SpecId 7
      OpDecorate %count SpecId 8
      OpDecorate %big SpecId 100)"}
                           .binary();
  EXPECT_THAT(check(binary), ElementsAre(Pair(7, 1), Pair(8, 4), Pair(100, 8)));
  EXPECT_THAT(translated(binary), has_all("alloca [15 x float]", "store i32 1,"));
  const SpecializationValues values{{7, bytes_of("\2")}, {8, bytes_of({"\x0b\0\0\0", 4})}};
  EXPECT_THAT(translated(binary, values), has_all("alloca [33 x float]", "store i32 33,"));
}

TEST(SpirvReader, ImportsExportsAndHidesTheRest) {
  const KernelText kernel{.body = "%r = OpFunctionCall %uint %imported %c1",
                          .globals = R"(
      %shared = OpVariable %global_uint CrossWorkgroup %c3
      %foreign = OpVariable %global_uint CrossWorkgroup
      %hidden = OpVariable %global_uint CrossWorkgroup
      %unary = OpTypeFunction %uint %uint
      %imported = OpFunction %uint None %unary
      %parameter = OpFunctionParameter %uint
      OpFunctionEnd)",
                          .annotations = R"(
      OpName %hidden "test"
      OpDecorate %shared LinkageAttributes "shared" Export
      OpDecorate %foreign LinkageAttributes "foreign" Import
      OpDecorate %imported LinkageAttributes "_Z3clzj" Import)",
                          .preamble = "OpCapability Linkage"};
  EXPECT_THAT(translated(kernel),
              has_all("@shared = addrspace(1) global i32 3", "@foreign = external addrspace(1) global i32",
                      "= internal addrspace(1) global i32 0", "declare spir_func i32 @_Z3clzj(i32)",
                      "define spir_kernel void @test("));
}

TEST(SpirvReader, TakesBlocksInAnyOrderAndPhisOverRepeatedEdges) {
  const KernelText kernel{.body = R"(
      %x = OpLoad %uint %in
      OpBranch %early
      %late = OpLabel
      %merged = OpPhi %uint %sum %early
      OpStore %out %merged
      OpReturn
      %early = OpLabel
      %sum = OpIAdd %uint %x %c1
      OpSwitch %sum %other 4 %late 9 %late
      %other = OpLabel)",
                          .annotations = names({"sum", "early"})};
  EXPECT_THAT(translated(kernel), HasSubstr("phi i32 [ %sum, %early ], [ %sum, %early ]"));
}

TEST(SpirvReader, RecordsTheRequiredNumberOfSubGroups) {
  const KernelText kernel{.preamble = "OpCapability SubgroupDispatch",
                          .modes = "OpExecutionModeId %test SubgroupsPerWorkgroupId %c3"};
  EXPECT_THAT(translated(kernel), has_all("!reqd_num_sub_groups", "!{i32 3}"));
}

TEST(SpirvReader, KeepsUnrollHints) {
  const KernelText kernel{.body = R"(
      OpBranch %loop
      %loop = OpLabel
      %i = OpPhi %uint %c0 %entry %next %loop
      %next = OpIAdd %uint %i %c1
      %again = OpULessThan %bool %next %c3
      OpLoopMerge %end %loop MaxIterations|PartialCount 100 4
      OpBranchConditional %again %loop %end
      %end = OpLabel)"};
  EXPECT_THAT(translated(kernel), has_all("!llvm.loop", R"(!{!"llvm.loop.unroll.count", i32 4})"));
}

TEST(SpirvReader, OrdersAtomicsAndFencesBarriers) {
  const KernelText kernel{.body = R"(
      %a = OpAtomicUMax %uint %out %c1 %c0 %c3
      %b = OpAtomicLoad %uint %out %c1 %c2
      %c = OpAtomicCompareExchange %uint %out %c1 %sequential %c0 %c3 %c2
      OpControlBarrier %c2 %c2 %global_memory)",
                          .globals = R"(
      %sequential = OpConstant %uint 16
      %global_memory = OpConstant %uint 528)"};
  EXPECT_THAT(translated(kernel),
              has_all("atomicrmw umax ptr addrspace(1) %out, i32 3 monotonic", "%out acquire",
                      "cmpxchg ptr addrspace(1) %out, i32 2, i32 3 seq_cst monotonic", "@_Z7barrierj(i32 2)"));
}

TEST(SpirvReader, TakesMoreParametersThanSpirvPromises) {
  std::string signature = "%long_signature = OpTypeFunction %void";
  for (int i = 0; i < 300; ++i) signature += " %uint";
  EXPECT_THAT(translated(KernelText{.globals = signature}), HasSubstr("@test"));
}

class ProducedModule : public ::testing::TestWithParam<const char*> {};

TEST_P(ProducedModule, ReadsTheSameInEitherByteOrder) {
  Bytes binary = produced_module(GetParam());
  const std::string ir = translated(binary);
  EXPECT_THAT(ir, has_all("spir_kernel void @integers(", "spir_kernel void @groups("));
  for (auto word = binary.begin(); word != binary.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(translated(binary), ir);
}

INSTANTIATE_TEST_SUITE_P(SpirvReader, ProducedModule, ::testing::ValuesIn(kProducedModules),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace teracl::compiler::spirv::testing
