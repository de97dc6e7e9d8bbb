#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "compiler/builtins/image_abi.h"
#include "compiler/r600/backend.h"
#include "runtime/radeon/textures.h"
#include "tests/compiler/compile_helpers.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using compiler::describe_image;
using testing::ElementsAre;

constexpr cl_image_format kWords{CL_R, CL_UNSIGNED_INT32};

bool is_texture(const cl_image_format& format, const Extent& size, std::uint64_t row_pitch, std::uint64_t slice_pitch,
                std::uint64_t offset = 0) {
  return describe_texture({.type_name = "image3d_t"}, describe_image(format, size, row_pitch, slice_pitch),
                          {nullptr, offset}, r600::Family::Cayman)
      .has_value();
}

TEST(Textures, NeedAlignedRowsAndSlicesWithoutGaps) {
  EXPECT_TRUE(is_texture(kWords, {5, 4, 3}, 512, 2048));
  EXPECT_TRUE(is_texture(kWords, {5, 1, 1}, 20, 20));
  EXPECT_FALSE(is_texture(kWords, {5, 4, 3}, 512, 2048, 256));
  EXPECT_FALSE(is_texture(kWords, {5, 4, 1}, 256, 1024));
  EXPECT_FALSE(is_texture(kWords, {5, 4, 3}, 512, 2560));
  EXPECT_FALSE(is_texture(kWords, {16385, 1, 1}, 65540, 65540));
  EXPECT_FALSE(is_texture(kWords, {5, 2, 1}, 1 << 18, 1 << 19));
  EXPECT_FALSE(is_texture({CL_RGBA, CL_FLOAT}, {5, 4, 1}, 512, 2048));
}

TEST(Textures, AFilteredReadIsOneFetch) {
  const r600::Chip& chip = *r600::find_chip("cayman");
  const compiler::Module program = compiler::build(
      R"(kernel void test(read_only image2d_t in, sampler_t sampler, global float4* out, float2 at) {
        *out = read_imagef(in, sampler, at) +
               read_imagef(in, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR, at);
      })",
      "", r600::features(chip));
  const r600::Statistics counts =
      compile_kernel(program, program.kernels[0], chip, r600::usual_variant(program.kernels[0])).statistics;
  EXPECT_EQ(counts.fetches, 2);
  EXPECT_LT(counts.alu_groups, 10);
}

using Sampling = OnEachChip;

// The API's tests hold the shader's decoding to the standard. Here the same rows lie aligned and then not.
TEST_P(Sampling, EveryFormatReadsAsInShaderCodeUpToTheBorder) {
  constexpr std::uint64_t kSide = 4;
  constexpr std::uint64_t kPitch = 1024;
  const auto reader = [&](std::string_view suffix) -> DeviceKernel& {
    return build(fmt::format(R"(kernel void test(read_only image2d_t in, global uint4* out) {{
        const int i = get_global_id(0);
        out[i] = as_uint4(read_image{}(in, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (int2)(i % 6, i / 6) - 1));
      }})",
                             suffix));
  };
  DeviceKernel& reals = reader("f");
  DeviceKernel& integers = reader("ui");
  std::vector<std::uint32_t> rows(kSide * kPitch / 4);
  std::ranges::generate(rows, std::mt19937{});
  const BufferValue aligned = upload(rows);
  rows.insert(rows.begin(), 4, 0);
  BufferValue shifted = upload(rows);
  shifted.offset = 16;
  const BufferValue out = zeros(36 * 16);

  for (const cl_image_format& format : compiler::image_formats()) {
    SCOPED_TRACE(fmt::format("order {:#x}, type {:#x}", format.image_channel_order, format.image_channel_data_type));
    EXPECT_EQ(is_texture(format, {kSide, kSide, 1}, kPitch, kSide * kPitch),
              format.image_channel_data_type != CL_UNORM_INT_101010_2);
    const auto image = describe_image(format, {kSide, kSide, 1}, kPitch, kSide * kPitch);
    const bool is_integer = image.channel_type >= CL_SIGNED_INT8 && image.channel_type <= CL_UNSIGNED_INT32;
    const bool is_srgb = image.channel_order == CL_sRGBA || image.channel_order == CL_sBGRA;
    const auto read = [&](const BufferValue& pixels) {
      launch(is_integer ? integers : reals, 1, 36, {pixels, out, by_value(image)});
      return download<std::uint32_t>(out);
    };
    const std::vector<std::uint32_t> sampled = read(aligned);
    const std::vector<std::uint32_t> decoded = read(shifted);
    for (std::size_t i = 0; i < sampled.size(); ++i) {
      const auto actual = std::bit_cast<float>(sampled[i]);
      const auto expected = std::bit_cast<float>(decoded[i]);
      if (sampled[i] == decoded[i] || (!is_integer && std::isnan(actual) && std::isnan(expected))) continue;
      ASSERT_FALSE(is_integer) << "word " << i;
      ASSERT_NEAR(actual, expected, is_srgb ? 1e-4 : std::fabs(expected) * 0x1.8p-23) << "word " << i;
    }
  }
}

TEST_P(Sampling, AllOf128ImagesAreReadAndOneChosenAtRunTimeToo) {
  constexpr std::uint32_t kImages = 128;
  std::string parameters;
  std::string reads;
  std::vector<ParameterValue> values{zeros(4 * (kImages + 2))};
  for (std::uint32_t i = 0; i < kImages; ++i) {
    parameters += fmt::format(", read_only image1d_t in{}", i);
    reads += fmt::format("out[{0}] = read_imageui(in{0}, 0).x;", i);
    values.emplace_back(upload(std::vector{i}));
  }
  const auto image = describe_image(kWords, {1, 1, 1}, 4, 4);
  values.resize(1 + (2 * kImages), by_value(image));
  launch(build(fmt::format(R"(
      uint first(read_only image1d_t in) {{ return read_imageui(in, 0).x; }}
      kernel void test(global uint* out {}) {{
        {} out[128 + get_global_id(0)] = 128 + (get_global_id(0) == 0 ? first(in0) : first(in1));
      }})",
                           parameters, reads)),
         1, 2, values);
  std::vector<std::uint32_t> expected(kImages + 2);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(download<std::uint32_t>(std::get<BufferValue>(values[0])), expected);
}

TEST_P(Sampling, SeesWhatTheLaunchBeforeWrote) {
  DeviceKernel& kernel = build(R"(kernel void test(read_only image1d_t in, write_only image1d_t out) {
      write_imageui(out, (int)get_global_id(0), read_imageui(in, 1 - (int)get_global_id(0)) * 3);
    })");
  const auto image = describe_image(kWords, {2, 1, 1}, 8, 8);
  std::array pixels{upload(std::vector{1, 2}), zeros(8)};
  for (int round = 0; round < 3; ++round) {
    launch(kernel, 1, 2, {pixels[0], pixels[1], by_value(image), by_value(image)});
    std::swap(pixels[0], pixels[1]);
  }
  EXPECT_THAT(download<int>(pixels[0]), ElementsAre(54, 27));
}

INSTANTIATE_TEST_SUITE_P(Radeon, Sampling, testing::Values("cayman", "cypress"), chip_name);

}  // namespace
}  // namespace teracl::runtime::radeon
