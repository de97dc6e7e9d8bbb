#include <array>
#include <numeric>

#include "tests/api/fixture.h"
#include "tests/api/guarded_page.h"

namespace teracl::test {
namespace {

using ::testing::ElementsAre;
using Triple = std::array<std::size_t, 3>;
using Bytes = std::vector<cl_uchar>;

constexpr cl_image_format kByte{CL_R, CL_UNSIGNED_INT8};
constexpr Triple kOrigin{0, 0, 0};

cl_image_desc shape(cl_mem_object_type type, const Triple& size, std::size_t row_pitch = 0, cl_mem buffer = nullptr) {
  return {type, size[0], size[1], size[2], size[2], row_pitch, 0, 0, 0, {buffer}};
}

class ImageObjects : public ApiTest {
 protected:
  Image image(const cl_image_format& format, const cl_image_desc& description, cl_mem_flags flags = 0,
              void* host = nullptr) {
    return create<Image>(clCreateImage, context_, flags, &format, &description, host);
  }
  Bytes pixels(cl_mem image, const Triple& region) {
    Bytes bytes(region[0] * region[1] * region[2] * query<std::size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE));
    check(clEnqueueReadImage(queue_, image, CL_TRUE, kOrigin.data(), region.data(), 0, 0, bytes.data(), 0, nullptr,
                             nullptr));
    return bytes;
  }
};

TEST_F(ImageObjects, RefuseBadFormatsShapesAndRegions) {
  const auto code = [&](const cl_image_format& format, const cl_image_desc& description) {
    return refusal(clCreateImage, context_, 0, &format, &description, nullptr);
  };
  EXPECT_EQ(code({CL_RGBA, CL_UNORM_SHORT_565}, shape(CL_MEM_OBJECT_IMAGE2D, {2, 2})),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(code({CL_RGBx, CL_UNORM_SHORT_565}, shape(CL_MEM_OBJECT_IMAGE2D, {2, 2})), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(code(kByte, shape(CL_MEM_OBJECT_IMAGE2D, {1 << 20, 2})), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(code(kByte, shape(CL_MEM_OBJECT_IMAGE2D, {2, 2}, 4)), CL_INVALID_IMAGE_DESCRIPTOR);
  const Image small = image(kByte, shape(CL_MEM_OBJECT_IMAGE2D, {2, 2}), CL_MEM_READ_ONLY);
  EXPECT_THROW(pixels(small, {2, 2, 2}), std::runtime_error);
  EXPECT_EQ(clSetKernelArg(kernel("kernel void k(sampler_t s) {}"), 0, sizeof(cl_sampler), nullptr),
            CL_INVALID_SAMPLER);
  cl_mem handle = small;
  EXPECT_EQ(clSetKernelArg(kernel("kernel void k(write_only image2d_t i) {}"), 0, sizeof(cl_mem),
                           static_cast<void*>(&handle)),
            CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel("kernel void k(image3d_t i) {}"), 0, sizeof(cl_mem), static_cast<void*>(&handle)),
            CL_INVALID_MEM_OBJECT);
}

TEST_F(ImageObjects, TakeHostRowsWithAPitchAndReadNothingPastTheLastPixel) {
  auto page = std::make_unique<GuardedPage<cl_uchar>>();
  const std::span host = page->last(7);
  std::ranges::copy(Bytes{1, 2, 0, 0, 0, 3, 4}, host.begin());
  const Image copy = image(kByte, shape(CL_MEM_OBJECT_IMAGE2D, {2, 2}, 5), CL_MEM_COPY_HOST_PTR, host.data());
  page.reset();
  EXPECT_THAT(pixels(copy, {2, 2, 1}), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(query<std::size_t>(clGetImageInfo, copy, CL_IMAGE_ROW_PITCH), 5);
}

TEST_F(ImageObjects, AFillConvertsItsColour) {
  const Image target = image({CL_BGRA, CL_UNORM_INT8}, shape(CL_MEM_OBJECT_IMAGE1D, {2}));
  const cl_float4 color{{1.5F, 0.2F, -1.0F, 0.6F}};
  const Triple second{1, 0, 0};
  const Triple one{1, 1, 1};
  check(clEnqueueFillImage(queue_, target, &color, second.data(), one.data(), 0, nullptr, nullptr));
  EXPECT_THAT(pixels(target, {2, 1, 1}), ElementsAre(0, 0, 0, 0, 0, 51, 255, 153));
}

TEST_F(ImageObjects, CopyBetweenTypesAndMap) {
  Bytes counting(12);
  std::iota(counting.begin(), counting.end(), 1);
  const Image volume = image(kByte, shape(CL_MEM_OBJECT_IMAGE3D, {3, 2, 2}));
  const Triple whole{3, 2, 2};
  check(clEnqueueCopyBufferToImage(queue_, buffer(counting), volume, 0, kOrigin.data(), whole.data(), 0, nullptr,
                                   nullptr));
  const Image layers = image(kByte, shape(CL_MEM_OBJECT_IMAGE1D_ARRAY, {2, 0, 2}));
  const Triple corner{1, 0, 1};
  const Triple square{2, 2, 1};
  check(clEnqueueCopyImage(queue_, volume, layers, corner.data(), kOrigin.data(), square.data(), 0, nullptr, nullptr));
  EXPECT_THAT(pixels(layers, square), ElementsAre(8, 9, 11, 12));

  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
  auto* mapped =
      static_cast<cl_uchar*>(create<void*>(clEnqueueMapImage, queue_, volume, CL_TRUE, CL_MAP_WRITE, corner.data(),
                                           square.data(), &row_pitch, &slice_pitch, 0, nullptr, nullptr));
  mapped[row_pitch] += 100;
  check(clEnqueueUnmapMemObject(queue_, volume, mapped, 0, nullptr, nullptr));
  counting[10] += 100;
  EXPECT_EQ(pixels(volume, whole), counting);
}

TEST_F(ImageObjects, OneMadeFromABufferIsSampledThroughASamplerObject) {
  const Buffer rows = buffer<cl_float>({1, 2, -1, 3, 4, -1});
  const Image view = image({CL_R, CL_FLOAT}, shape(CL_MEM_OBJECT_IMAGE2D, {2, 2}, 12, rows));
  const auto sampler = create<Sampler>(clCreateSampler, context_, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST);
  EXPECT_THAT(run<cl_float>(R"(kernel void k(global float* out, image2d_t image, sampler_t sampler) {
                  out[get_global_id(0)] = read_imagef(image, sampler, (float2)(0.25f + 0.5f * get_global_id(0), 0.75f)).x; })",
                            3, {{3}}, view, sampler),
              ElementsAre(3, 4, 3));
}

}  // namespace
}  // namespace teracl::test
