#include <gmock/gmock.h>

#include <fstream>

#include "compiler/cache.h"
#include "compiler/passes/lower_kernel.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler {
namespace {

using testing::HasSubstr;

constexpr const char* kSource =
    "kernel void scale(global float* p, float factor) { p[get_global_id(0)] *= sqrt(factor); }";

std::string load_error(std::span<const std::byte> binary) {
  return failure_of<InvalidInput>([&] { return load_binary(binary); });
}

TEST(ProgramBinary, KeepsEachKindOfModule) {
  const Module object = compile_object(kSource, "", kFewFeatures);
  for (const Module& module :
       {object, link(std::array{&object}, "-create-library", kFewFeatures), link_alone(object)}) {
    const Module loaded = load_binary(save_binary(module));
    EXPECT_EQ(loaded.kind, module.kind);
    EXPECT_EQ(loaded.bitcode, module.bitcode);
    EXPECT_EQ(loaded.address_bits, 32U);
    EXPECT_EQ(loaded.kernels.size(), module.kernels.size());
  }
}

TEST(ProgramBinary, RefusesEveryTruncationAndEveryChangedByte) {
  std::vector<std::byte> binary = save_binary(build(kSource));
  for (std::size_t position = 0; position < binary.size(); ++position) {
    ASSERT_THAT(load_error(std::span(binary).first(position)), HasSubstr(position < 8 ? "not a TeraCL" : "truncated"));
    binary[position] ^= std::byte{1};
    ASSERT_THAT(load_error(binary), HasSubstr("program binary")) << position;
    binary[position] ^= std::byte{1};
  }
}

TEST(ProgramBinary, CarriesMachineCodeAndOpensWithoutIt) {
  const Module module = build(kSource);
  const std::size_t portable_bytes = save_binary(module).size();
  const CacheKey key{"code"};
  module.machine_code->add(key, {"object", "sizes"});
  std::vector<std::byte> binary = save_binary(module);
  EXPECT_EQ(link_alone(load_binary(binary)).machine_code->find(key), (CacheEntry{"object", "sizes"}));
  for (std::size_t position = portable_bytes; position < binary.size(); position += 7) {
    EXPECT_EQ(load_binary(std::span(binary).first(position)).machine_code->find(key), std::nullopt);
    binary[position] ^= std::byte{1};
    const Module damaged = load_binary(binary);
    EXPECT_EQ(damaged.bitcode, module.bitcode);
    EXPECT_EQ(damaged.machine_code->find(key), std::nullopt);
    binary[position] ^= std::byte{1};
  }
}

TEST(ProgramBinary, NamesALaterFormatVersion) {
  std::vector<std::byte> binary = save_binary(build(kSource));
  binary[16] = std::byte{200};
  EXPECT_THAT(load_error(binary), HasSubstr("format version 200"));
}

// The file was saved from kSource by the release that introduced its format. It must never be made again.
TEST(ProgramBinary, LoadsFormatVersion1) {
  std::ifstream file(SAVED_BINARIES "/format-1.bin", std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const Module program = load_binary(std::as_bytes(std::span(bytes)));
  ASSERT_EQ(program.kernels.size(), 1U);
  EXPECT_EQ(program.kernels[0].name, "scale");
  EXPECT_EQ(program.kernels[0].arguments.at(1).name, "factor");
  EXPECT_NE(lower_kernel(program, program.kernels[0], {}).module->getFunction("llvm.sqrt.f32"), nullptr);
}

}  // namespace
}  // namespace teracl::compiler
