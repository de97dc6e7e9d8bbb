#include "compiler/program_parts.h"

#include <gmock/gmock.h>

#include "compiler/bitcode.h"
#include "compiler/program_data.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler {
namespace {

// Kernel n has a helper, a constant and local memory of its own, and the first and the last have a global variable.
Module many_kernels(unsigned count, std::string_view options = "") {
  std::string source = "int first = 1; constant int aim = 2; constant int* constant pointer = &aim; int last = 3;\n";
  for (unsigned n = 0; n < count; ++n) {
    source += fmt::format(
        "constant int c{0}[2] = {{{0}}}; int f{0}(int i) {{ return c{0}[i]; }}\n"
        "kernel void k{0}(global int* p) {{ local int l; l = f{0}(*p); *p = l + {1}; }}\n",
        n,
        n == 0           ? "first"
        : n + 1 == count ? "last"
                         : "0");
  }
  return build(source, "-cl-std=CL2.0 " + std::string(options));
}

std::map<std::string, std::uint64_t> block_offsets(const llvm::Module& module) {
  std::map<std::string, std::uint64_t> offsets;
  for (const auto& [variable, offset] : lay_out_program_data(module).offsets)
    offsets[variable->getName().str()] = offset;
  return offsets;
}

TEST(ProgramParts, AFewKernelsStayTogether) {
  const Module program = many_kernels(64);
  EXPECT_EQ(bitcode_for(program, program.kernels.back()).data(), program.bitcode.data());
}

TEST(ProgramParts, EachOfManyKernelsGetsAllItNeedsAndFewOthers) {
  for (const auto& [count, options] : {std::pair{65U, "-g"}, {1100U, ""}}) {
    const Module program = many_kernels(count, options);
    const auto context = make_context();
    const auto offsets = block_offsets(*read_bitcode_lazily(program.bitcode, *context));
    ASSERT_EQ(offsets.size(), 4U);
    for (const unsigned n : {0U, 31U, 32U, count / 2, count - 2, count - 1}) {
      const auto part = read_bitcode(bitcode_for(program, program.kernels.at(n)), *context);
      check_valid(*part);
      for (const char* pattern : {"k{}", "f{}", "c{}", "k{}.l"}) {
        const llvm::GlobalValue* global = part->getNamedValue(fmt::format(fmt::runtime(pattern), n));
        EXPECT_TRUE(global != nullptr && !global->isDeclaration()) << pattern << n;
      }
      EXPECT_EQ(block_offsets(*part), offsets);
      EXPECT_LE(part->size(), 3U * 64);
      EXPECT_LE(part->global_size(), 2U * 64 + 4);
    }
  }
}

TEST(ProgramParts, DoNotCopyWhatIsMostOfTheProgram) {
  std::string source = "global char text[] = \"" + std::string(200'000, 'x') + "\";";
  for (unsigned n = 0; n < 65; ++n) source += fmt::format("kernel void k{}() {{}}", n);
  const Module program = build(source, "-cl-std=CL2.0");
  EXPECT_EQ(bitcode_for(program, program.kernels.front()).data(), program.bitcode.data());
}

TEST(ProgramParts, TheDigestTellsProgramsApart) {
  const std::array programs{many_kernels(1), many_kernels(1), many_kernels(2)};
  EXPECT_EQ(digest_of(programs[0]), digest_of(programs[1]));
  EXPECT_NE(digest_of(programs[0]), digest_of(programs[2]));
}

}  // namespace
}  // namespace teracl::compiler
