#include "compiler/spirv/text.h"

#include <gmock/gmock.h>

#include "compiler/spirv/summary.h"
#include "tests/compiler/spirv/translated.h"

namespace teracl::compiler::spirv::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kTranslatorText = R"(; A comment before the header.
119734787 65536 393230 12 0
2 Capability Addresses
2 Capability Linkage
0 Capability Shader
2 Capability Kernel
2 Capability FPGAClusterAttributesINTEL
11 Extension "SPV_INTEL_fpga_cluster_attributes"
5 ExtInstImport 1 "OpenCL.std"
3 MemoryModel 2 2
6 EntryPoint 6 5 "longest side"
4 Name 6 "a;\"b"
3 Decorate 5 StallEnableINTEL
6 Decorate 11 LinkageAttributes "limit" Export

2 TypeVoid 2
3 TypeFloat 3 32
4 TypeFunction 4 2 3
4 TypePointer 10 0 3
4 Constant 3 9 1077936128 ; 3.0
5 Variable 10 11 0 9
5 Function 2 5 0 4
3 FunctionParameter 3 6
2 Label 7
0 Anything at all
7 ExtInst 3 8 1 hypot 6 9
1 Return
1 FunctionEnd
)";

constexpr std::string_view kAssembly = R"(; A comment.

OpCapability Addresses
OpCapability Kernel ; Another.
OpCapability Linkage
OpMemoryModel Physical32 OpenCL
)";

std::string replaced(std::string_view original, std::string_view from, std::string_view to) {
  std::string text(original);
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string why_refused(std::string_view text) {
  return failure_of<InvalidInput>([&] { return assemble(text); });
}

TEST(SpirvText, IsRecognisedByContent) {
  EXPECT_EQ(detect_form(bytes_of(kTranslatorText)), Form::TranslatorText);
  EXPECT_EQ(detect_form(bytes_of(kAssembly)), Form::Assembly);
  EXPECT_EQ(detect_form(assemble(kAssembly)), Form::Binary);
  for (const char* other : {"", "; only a comment", "kernel void k() {}", "%pair = type { i32, i32 }", "Options o;"}) {
    EXPECT_EQ(detect_form(bytes_of(other)), std::nullopt) << other;
  }
}

TEST(SpirvText, SkipsLinesWithAWordCountOfZeroAndAcceptsHints) {
  const Bytes binary = assemble(kTranslatorText);
  const Summary summary = summarize(binary);
  EXPECT_THAT(summary.capabilities, ElementsAre("Addresses", "Linkage", "Kernel", "FPGAClusterAttributesINTEL"));
  EXPECT_THAT(summary.kernels, ElementsAre("longest side"));
  EXPECT_THAT(translated(binary), HasSubstr(R"(@_Z5hypotff(float %"a;\22b", float 3.000000e+00))"));
  EXPECT_THAT(translated(binary), HasSubstr("@limit = addrspace(2) constant float 3.0"));
}

TEST(SpirvText, MeansTheSameHoweverItIsSaved) {
  for (const std::string_view text : {kTranslatorText, kAssembly}) {
    const Bytes clean = assemble(text);
    EXPECT_EQ(assemble("\xef\xbb\xbf" + std::string(text)), clean);
    EXPECT_EQ(assemble(replaced(text, "\n", "\r\n")), clean);
    EXPECT_EQ(assemble(replaced(text, "\n", "\r")), clean);
    EXPECT_EQ(assemble(replaced(text, "\n", " \t\n\t")), clean);
    EXPECT_EQ(assemble(text.substr(0, text.size() - 1)), clean);
  }
}

TEST(SpirvText, HasTheStatedVersionOrTheFirstThatAssembles) {
  const std::string text(kAssembly);
  EXPECT_EQ(summarize(assemble(text)).version, "1.0");
  EXPECT_EQ(summarize(assemble("; SPIR-V\n; Version: 1.4\n" + text)).version, "1.4");
  EXPECT_EQ(summarize(assemble(text + "OpModuleProcessed \"by hand\"")).version, "1.1");
}

TEST(SpirvText, NamesTheLineOfAFault) {
  EXPECT_THAT(why_refused(replaced(kTranslatorText, "hypot", "hippo")),
              HasSubstr("line 26: unknown or unsupported operand 'hippo'"));
  EXPECT_THAT(why_refused(replaced(kTranslatorText, "2 Label 7", "2 Label")),
              HasSubstr("line 24: Label has a word count"));
  EXPECT_THAT(why_refused(replaced(kTranslatorText, "\"limit\"", "\"limit")),
              HasSubstr("line 14: a string has no closing"));
  EXPECT_THAT(why_refused(replaced(kAssembly, "Linkage", std::string("Linkage\0", 8))),
              HasSubstr("line 5: it has a NUL"));
  EXPECT_THAT(why_refused("119734787 65536"), HasSubstr("header"));
  EXPECT_THAT(why_refused(replaced(kAssembly, "Linkage", "Lynx")), HasSubstr("line 5: Invalid capability 'Lynx'"));
}

}  // namespace
}  // namespace teracl::compiler::spirv::testing
