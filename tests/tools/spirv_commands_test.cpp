#include <gmock/gmock.h>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using Command = Shell;

constexpr std::string_view kFlip = R"(119734787 65792 0 9 0
2 Capability Kernel
2 Capability Addresses
0 Capability
2 Capability BitInstructions
2 Capability LoopFuseINTEL
8 Extension "SPV_KHR_bit_instructions"
6 Extension "SPV_INTEL_loop_fuse"
5 ExtInstImport 8 "OpenCL.std"
3 MemoryModel 2 2
5 EntryPoint 6 4 "flip"
4 Name 5 "word"
4 Name 7 "flipped"
5 Decorate 4 FuseLoopsInFunctionINTEL 2 0
2 TypeVoid 1
4 TypeInt 2 32 0
4 TypeFunction 3 1 2
5 Function 1 4 0 3
3 FunctionParameter 2 5
2 Label 6
4 BitReverse 2 7 5
1 Return
1 FunctionEnd
)";

TEST_F(Command, ReportListsWhatAModuleDeclares) {
  write("flip.txt", kFlip);
  EXPECT_EQ(output_of("teracl report flip.txt"), R"(Version: 1.1
Memory model: OpenCL
Addressing model: Physical64
Number of capabilities: 4
  Capability: Kernel
  Capability: Addresses
  Capability: BitInstructions
  Capability: LoopFuseINTEL
Number of extensions: 2
  Extension: SPV_KHR_bit_instructions
  Extension: SPV_INTEL_loop_fuse
Number of extended instruction sets: 1
  Extended Instruction Set: OpenCL.std
Number of kernels: 1
  Kernel: flip
)");
}

TEST_F(Command, AssembleGivesTheBinaryOfAText) {
  std::ignore = output_of(
      "printf 'OpCapability Addresses OpCapability Kernel OpCapability Linkage "
      "OpMemoryModel Physical64 OpenCL' | teracl assemble - > empty.spv");
  EXPECT_THAT(output_of("spirv-dis empty.spv"), HasSubstr("OpMemoryModel Physical64 OpenCL"));
}

TEST_F(Command, TranslateGoesByContentAndReadsStandardInput) {
  write("misnamed.spv", kFlip);
  const std::string ir = output_of("teracl translate misnamed.spv");
  EXPECT_THAT(ir, AllOf(HasSubstr("define spir_kernel void @flip(i32 %word)"),
                        HasSubstr("%flipped = call i32 @llvm.bitreverse.i32(i32 %word)")));
  EXPECT_EQ(output_of("teracl translate - < misnamed.spv"), ir);
}

TEST_F(Command, NamesTheFileAndTheCauseOfAFailure) {
  output_of(": > empty; head -c 300 \"$BUILD/samples/reduction.32.spv\" > cut; echo hello > text");
  for (const std::string command : {"report", "translate", "compile"}) {
    EXPECT_THAT(errors_of("teracl " + command + " empty"), MatchesRegex("teracl: empty: .* is empty\n"));
    EXPECT_THAT(errors_of("teracl " + command + " cut"), MatchesRegex("teracl: cut: .*truncated.*"));
    EXPECT_THAT(errors_of("teracl " + command + " absent"), HasSubstr("cannot read absent: No such file"));
  }
  EXPECT_THAT(errors_of("teracl translate text"), HasSubstr("not SPIR-V"));
}

TEST_F(Command, FailsWhenItsOutputCannotBeWritten) {
  write("flip", kFlip);
  EXPECT_THAT(errors_of("teracl translate flip > /dev/full"), HasSubstr("No space left"));
}

TEST_F(Command, ExplainsItself) {
  EXPECT_THAT(output_of("teracl --version"), MatchesRegex("teracl [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  for (const std::string command : {"report", "translate", "compile", "disasm", "vgpu"}) {
    EXPECT_THAT(output_of("teracl --help"), HasSubstr("\n  " + command));
    EXPECT_THAT(output_of("teracl " + command + " --help"), HasSubstr("Examples:\n  teracl " + command));
  }
  EXPECT_THAT(errors_of("teracl", 2), HasSubstr("Usage:"));
  EXPECT_THAT(errors_of("teracl transmogrify", 2), HasSubstr("transmogrify"));
}

}  // namespace
}  // namespace teracl::tools
