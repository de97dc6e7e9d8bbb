#include "compiler/r600/backend.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "tests/compiler/compile_helpers.h"

namespace teracl::r600 {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Backend : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    setenv("XDG_CACHE_HOME", folder_.c_str(), 1);
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::ptrdiff_t cached_files() const {
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(folder_),
                                 [](const auto& entry) { return entry.is_regular_file(); });
  }

  const Chip& cayman_ = *find_chip("cayman");
  std::string folder_ = testing::TempDir() + "teracl-backend-XXXXXX";
};

TEST_F(Backend, TheCacheKeepsEachVariantWhole) {
  const compiler::Module program =
      compiler::build("constant int table[] = {1, 2, 3}; kernel void k(global int* a, int n) { *a = table[*a / n]; }",
                      "", features(cayman_));
  const CompiledKernel first = compile_kernel(program, program.kernels[0], cayman_);
  const std::ptrdiff_t files = cached_files();
  const CompiledKernel again = compile_kernel(program, program.kernels[0], cayman_);
  EXPECT_EQ(cached_files(), files);
  EXPECT_EQ(again.code, first.code);
  EXPECT_EQ(again.gprs, first.gprs);
  EXPECT_EQ(again.layout.constant_data.size(), 12);
  EXPECT_EQ(again.layout.host_steps.size(), first.layout.host_steps.size());

  EXPECT_NE(compile_kernel(program, program.kernels[0], cayman_, {.one_heap = false}).code, first.code);
  EXPECT_NE(compile_kernel(program, program.kernels[0], *find_chip("barts")).code, first.code);
  EXPECT_EQ(cached_files(), files + 2);
}

TEST_F(Backend, KeepsFetchClausesLongWhenRegistersRunOut) {
  const compiler::Module program = compiler::build(R"(
    kernel void k(global float4* out, global const float4* in) {
      in += get_global_id(0);
      float4 sum = 0;
      #pragma unroll
      for (int i = 0; i < 120; ++i) sum = sum * 3 + in[i];
      out[get_global_id(0)] = sum;
    })",
                                                   "", features(cayman_));
  for (const char* chip : {"cayman", "cypress"}) {
    const Statistics counts = compile_kernel(program, program.kernels[0], *find_chip(chip)).statistics;
    EXPECT_EQ(counts.fetches, 120);
    EXPECT_LE(counts.clauses, 2 * 120 / 6) << chip;
  }
}

TEST_F(Backend, GeneralCodeUnrollsOnlyShortLoopsWithBarriers) {
  const auto loops = [&](const std::string& rounds) {
    const compiler::Module program = compiler::build("kernel void k(local int* a) { for (int i = 0; i < " + rounds +
                                                         "; ++i) { a[i] += a[get_local_id(0)]; barrier(1); } }",
                                                     "", features(cayman_));
    return compile_kernel(program, program.kernels[0], cayman_).statistics.loops;
  };
  EXPECT_EQ(loops("15"), 0);
  EXPECT_EQ(loops("1500"), 1);
}

TEST_F(Backend, CompilesAPixelShaderThatSamplesACube) {
  const std::vector<CompiledKernel> shaders = compile_shaders(R"(
    define amdgpu_ps void @shade(<4 x float> inreg %direction) {
      %face = call <4 x float> @llvm.r600.cube(<4 x float> %direction)
      %major = extractelement <4 x float> %face, i32 2
      %size = call float @llvm.fabs.f32(float %major)
      %scale = fdiv float 1.0, %size
      %s = extractelement <4 x float> %face, i32 1
      %scaled = fmul float %s, %scale
      %at = insertelement <4 x float> %face, float %scaled, i32 0
      %turned = shufflevector <4 x float> %at, <4 x float> %direction, <4 x i32> <i32 0, i32 0, i32 3, i32 7>
      %colour = call <4 x float> @llvm.r600.texc(<4 x float> %turned, i32 0, i32 0, i32 0, i32 3, i32 1, i32 1, i32 1, i32 1, i32 1)
      call void @llvm.r600.store.swizzle(<4 x float> %colour, i32 0, i32 0)
      ret void
    })",
                                                              cayman_);
  ASSERT_EQ(shaders.size(), 1);
  EXPECT_THAT(disassemble(shaders[0], cayman_), AllOf(HasSubstr("CUBE"), HasSubstr("SAMPLE_C"), HasSubstr("EXPORT")));
  EXPECT_LE(shaders[0].statistics.alu_groups, 4);
}

TEST_F(Backend, NamesTheFaultOfTextThatIsNoShader) {
  EXPECT_THAT(compiler::failure_of([&] { return compile_shaders("\ndefine nonsense", cayman_); }), HasSubstr("line 2"));
  EXPECT_THAT(
      compiler::failure_of([&] { return compile_shaders("define amdgpu_ps void @s(i64 %x) { ret void }", cayman_); }),
      HasSubstr("<4 x float>"));
}

}  // namespace
}  // namespace teracl::r600
