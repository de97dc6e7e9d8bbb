// Image reads and writes against the formulas of the specification.
#include "tests/api/builtins/evaluate.h"

namespace teracl::test {
namespace {

using Colour = std::array<double, 4>;

struct Channel {
  Scalar storage;
  bool is_normalized;

  [[nodiscard]] std::string suffix() const {
    return is_normalized || storage.is_real ? "f" : storage.is_signed ? "i" : "ui";
  }
  [[nodiscard]] Scalar texel() const {
    return is_normalized || storage.is_real ? kFloat : storage.is_signed ? kInt : kUint;
  }
  [[nodiscard]] double largest() const { return static_cast<double>(storage.saturate(Wide{1} << 40)); }
};

const std::map<cl_channel_type, Channel> kChannels = {
    {CL_UNORM_INT8, {kUchar, true}},     {CL_UNORM_INT16, {kUshort, true}},   {CL_SNORM_INT8, {kChar, true}},
    {CL_SNORM_INT16, {kShort, true}},    {CL_SIGNED_INT8, {kChar, false}},    {CL_SIGNED_INT16, {kShort, false}},
    {CL_SIGNED_INT32, {kInt, false}},    {CL_UNSIGNED_INT8, {kUchar, false}}, {CL_UNSIGNED_INT16, {kUshort, false}},
    {CL_UNSIGNED_INT32, {kUint, false}}, {CL_HALF_FLOAT, {kHalf, false}},     {CL_FLOAT, {kFloat, false}}};

// For each stored channel, the components of the colour that it gives. It is written from the first.
const std::map<cl_channel_order, std::vector<std::vector<int>>> kOrders = {{CL_R, {{0}}},
                                                                           {CL_A, {{3}}},
                                                                           {CL_RG, {{0}, {1}}},
                                                                           {CL_RA, {{0}, {3}}},
                                                                           {CL_RGBA, {{0}, {1}, {2}, {3}}},
                                                                           {CL_BGRA, {{2}, {1}, {0}, {3}}},
                                                                           {CL_ARGB, {{3}, {0}, {1}, {2}}},
                                                                           {CL_ABGR, {{3}, {2}, {1}, {0}}},
                                                                           {CL_INTENSITY, {{0, 1, 2, 3}}},
                                                                           {CL_LUMINANCE, {{0, 1, 2}}},
                                                                           {CL_sRGBA, {{0}, {1}, {2}, {3}}},
                                                                           {CL_sBGRA, {{2}, {1}, {0}, {3}}}};

struct Packed {
  cl_image_format format;
  std::array<int, 4> bits;  // Of red, green, blue and alpha, with red highest.
};

const std::array kPacked{
    Packed{{CL_RGB, CL_UNORM_SHORT_565}, {5, 6, 5, 0}}, Packed{{CL_RGB, CL_UNORM_SHORT_555}, {5, 5, 5, 0}},
    Packed{{CL_RGB, CL_UNORM_INT_101010}, {10, 10, 10, 0}}, Packed{{CL_RGBA, CL_UNORM_INT_101010_2}, {10, 10, 10, 2}}};

bool is_srgb(const cl_image_format& format, int component) {
  return component < 3 && (format.image_channel_order == CL_sRGBA || format.image_channel_order == CL_sBGRA);
}
double from_srgb(double c) { return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4); }
double to_srgb(double c) { return c < 0.0031308 ? 12.92 * c : 1.055 * std::pow(c, 1 / 2.4) - 0.055; }

std::vector<std::uint32_t> words_of(const Bits& values) { return {values.begin(), values.end()}; }

// The texels that a coordinate touches along one axis, with their weights. -1 is the border.
std::vector<std::pair<int, double>> taps(double s, int size, bool normalized, cl_addressing_mode mode, bool linear) {
  if (mode == CL_ADDRESS_REPEAT) s -= std::floor(s);
  if (mode == CL_ADDRESS_MIRRORED_REPEAT) s = std::fabs(s - 2 * std::nearbyint(s / 2));
  const double u = (normalized ? s * size : s) - (linear ? 0.5 : 0);
  const auto address = [&](int index) {
    if (mode == CL_ADDRESS_REPEAT) return (index + size) % size;
    if (mode == CL_ADDRESS_CLAMP) return index < 0 || index >= size ? -1 : index;
    return std::clamp(index, 0, size - 1);
  };
  const int first = static_cast<int>(std::floor(u));
  if (!linear) return {{address(first), 1}};
  return {{address(first), 1 - (u - first)}, {address(first + 1), u - first}};
}

struct Shape {
  cl_mem_object_type type;
  const char* name;
  const char* coordinate;  // The components of a float4 that address it.
  int axes;
  std::array<int, 3> size;  // Layers come last.
};

const std::array kShapes{Shape{CL_MEM_OBJECT_IMAGE1D, "image1d_t", "x", 1, {5, 1, 1}},
                         Shape{CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "xz", 1, {5, 1, 3}},
                         Shape{CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", 2, {5, 4, 1}},
                         Shape{CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", 2, {5, 4, 3}},
                         Shape{CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", 3, {5, 4, 3}}};

// Each texel of the sampled images holds its own index, plus one.
double sample(const Shape& shape, const float* at, bool normalized, cl_addressing_mode mode, bool linear) {
  std::array<std::vector<std::pair<int, double>>, 3> along;
  for (int axis = 0; axis < 3; ++axis) {
    const int layer = std::clamp(static_cast<int>(std::nearbyint(at[axis])), 0, shape.size[axis] - 1);
    along[axis] = axis < shape.axes ? taps(at[axis], shape.size[axis], normalized, mode, linear)
                                    : std::vector{std::pair{layer, 1.0}};
  }
  double sum = 0;
  for (const auto& [x, x_weight] : along[0]) {
    for (const auto& [y, y_weight] : along[1]) {
      for (const auto& [z, z_weight] : along[2]) {
        if (std::min({x, y, z}) < 0) continue;
        sum += x_weight * y_weight * z_weight * (1 + x + shape.size[0] * (y + shape.size[1] * z));
      }
    }
  }
  return sum;
}

class ImageFunctions : public BuiltinTest {
 protected:
  static constexpr std::size_t kPixels = 64;

  void SetUp() override {
    if (device_value<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) GTEST_SKIP() << "the device has no images";
  }

  std::vector<cl_image_format> unpacked_colour_formats() {
    std::vector<cl_image_format> formats(256);
    cl_uint count = 0;
    EXPECT_EQ(clGetSupportedImageFormats(context_, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE1D, formats.size(),
                                         formats.data(), &count),
              CL_SUCCESS);
    EXPECT_GT(count, 40U);
    formats.resize(count);
    const auto is_packed = [](const cl_image_format& format) {
      return !kChannels.contains(format.image_channel_data_type);
    };
    EXPECT_EQ(std::erase_if(formats, is_packed), kPacked.size());
    return formats;
  }

  cl_mem image(const cl_image_format& format, cl_mem_object_type type, std::array<int, 3> size, void* pixels) {
    cl_image_desc description{};
    description.image_type = type;
    description.image_width = size[0];
    description.image_height = size[1];
    description.image_depth = description.image_array_size = size[2];
    const cl_mem_flags flags = pixels != nullptr ? CL_MEM_COPY_HOST_PTR : 0;
    return images_.emplace_back(create<Image>(clCreateImage, context_, flags, &format, &description, pixels));
  }

  cl_sampler sampler(bool normalized, cl_addressing_mode mode, bool linear) {
    const cl_filter_mode filter = linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    return samplers_.emplace_back(create<Sampler>(clCreateSampler, context_, normalized, mode, filter));
  }

  Column numbers(const Scalar& type, std::size_t count) {
    return type.is_real ? uniform(type, count, -1.25, 1.25) : integers(type, count);
  }

  void check_reads(const cl_image_format& format) {
    const Channel& channel = kChannels.at(format.image_channel_data_type);
    const auto& order = kOrders.at(format.image_channel_order);
    const Column stored = numbers(channel.storage, kPixels * order.size());
    std::vector<std::uint8_t> pixels = stored.bytes();
    std::vector<std::uint32_t> out(4 * kPixels);
    execute(fmt::format("kernel void k(read_only image1d_t in, global uint4* out) {{"
                        "  out[get_global_id(0)] = as_uint4(read_image{}(in, (int)get_global_id(0))); }}",
                        channel.suffix()),
            {{kPixels}}, image(format, CL_MEM_OBJECT_IMAGE1D, {kPixels, 1, 1}, pixels.data()), out);
    for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
      Colour expected{0, 0, 0, 1};
      for (std::size_t at = 0; at < order.size(); ++at) {
        double value = stored.number(pixel * order.size() + at);
        if (channel.is_normalized) value = std::max(-1.0, value / channel.largest());
        for (const int component : order[at])
          expected[component] = is_srgb(format, component) ? from_srgb(value) : value;
      }
      for (int component = 0; component < 4; ++component) {
        const bool is_exact = !channel.is_normalized || std::fabs(expected[component]) == 1;
        const double tolerance = is_exact                     ? 0
                                 : is_srgb(format, component) ? 2e-5
                                                              : 0x1.8p-23 * std::fabs(expected[component]);
        ASSERT_NEAR(channel.texel().to_double(out[4 * pixel + component]), expected[component], tolerance);
      }
    }
  }

  void check_writes(const cl_image_format& format) {
    const Channel& channel = kChannels.at(format.image_channel_data_type);
    const auto& order = kOrders.at(format.image_channel_order);
    const Column colours = numbers(channel.texel(), 4 * kPixels);
    std::vector<std::uint32_t> in = words_of(colours.values);
    cl_mem target = image(format, CL_MEM_OBJECT_IMAGE1D, {kPixels, 1, 1}, nullptr);
    execute(fmt::format("kernel void k(global {}4* in, write_only image1d_t out) {{"
                        "  write_image{}(out, (int)get_global_id(0), in[get_global_id(0)]); }}",
                        channel.texel().name, channel.suffix()),
            {{kPixels}}, in, target);
    std::vector<std::uint8_t> pixels(kPixels * order.size() * channel.storage.bits / 8);
    const std::array<std::size_t, 3> origin{}, region{kPixels, 1, 1};
    ASSERT_EQ(clEnqueueReadImage(queue_, target, CL_TRUE, origin.data(), region.data(), 0, 0, pixels.data(), 0, nullptr,
                                 nullptr),
              CL_SUCCESS);
    const Column stored = Column::from_bytes(channel.storage, pixels);
    for (std::size_t index = 0; index < stored.values.size(); ++index) {
      const int component = order[index % order.size()][0];
      double expected = colours.number(index / order.size() * 4 + component);
      if (channel.is_normalized)
        expected = (is_srgb(format, component) ? to_srgb(expected) : expected) * channel.largest();
      expected = channel.storage.is_real
                     ? channel.storage.to_double(channel.storage.from_double(expected))
                     : std::clamp(expected, channel.storage.is_signed ? -channel.largest() - 1 : 0, channel.largest());
      ASSERT_NEAR(stored.number(index), expected, channel.is_normalized ? 0.6 : 0);
    }
  }

 private:
  std::vector<Image> images_;
  std::vector<Sampler> samplers_;
};

TEST_F(ImageFunctions, EveryFormatReadsAndWrites) {
  for (const cl_image_format& format : unpacked_colour_formats()) {
    SCOPED_TRACE(fmt::format("order {:#x}, type {:#x}", format.image_channel_order, format.image_channel_data_type));
    check_reads(format);
    check_writes(format);
  }
}

TEST_F(ImageFunctions, PackedFormatsAreWrittenFilledAndRead) {
  std::vector<float> colours{0.1F, 0.4F, 0.8F, 0.3F, 1, 2, -1, 1, NAN, 1, 1, 0.7F};
  const std::size_t count = colours.size() / 4;
  for (const Packed& packed : kPacked) {
    SCOPED_TRACE(fmt::format("type {:#x}", packed.format.image_channel_data_type));
    cl_mem target = image(packed.format, CL_MEM_OBJECT_IMAGE2D, {static_cast<int>(count), 2, 1}, nullptr);
    std::vector<float> out(colours.size());
    execute(R"(kernel void k(global float4* in, read_write image2d_t image, global float4* out) {
        const int x = get_global_id(0);
        write_imagef(image, (int2)(x, 0), in[x]);
        barrier(CLK_IMAGE_MEM_FENCE);
        out[x] = read_imagef(image, (int2)(x, 0));
      })",
            {{count}}, colours, target, out);
    for (std::size_t x = 0; x < count; ++x) {
      std::uint32_t expected = 0;
      for (std::size_t component = 0; component < 4; ++component) {
        const double largest = (1 << packed.bits[component]) - 1;
        const double field = std::nearbyint(std::fmin(std::fmax(colours[4 * x + component], 0), 1) * largest);
        expected = expected << packed.bits[component] | static_cast<std::uint32_t>(field);
        const double value = largest == 0 ? 1 : field / largest;
        EXPECT_NEAR(out[4 * x + component], value, value == 1 ? 0 : 0x1.8p-23 * value);
      }
      const std::array<std::size_t, 3> written{x, 0, 0}, filled{x, 1, 0}, one{1, 1, 1};
      check(clEnqueueFillImage(queue_, target, &colours[4 * x], filled.data(), one.data(), 0, nullptr, nullptr));
      for (const auto& origin : {written, filled}) {
        std::uint32_t pixel = 0;
        check(
            clEnqueueReadImage(queue_, target, CL_TRUE, origin.data(), one.data(), 0, 0, &pixel, 0, nullptr, nullptr));
        EXPECT_EQ(pixel, expected) << "at " << x << ", " << origin[1];
      }
    }
  }
}

TEST_F(ImageFunctions, EverySamplerWorksOnEveryShape) {
  // Sixteenths are exact in every step, and include the edges of texels.
  std::vector<float> coordinates(4 * 192);
  for (float& value : coordinates) value = static_cast<float>(static_cast<int>(random_() % 128) - 32) / 16;
  for (const Shape& shape : kShapes) {
    std::vector<float> texels(shape.size[0] * shape.size[1] * shape.size[2]);
    for (std::size_t index = 0; index < texels.size(); ++index) texels[index] = static_cast<float>(index + 1);
    cl_mem in = image({CL_R, CL_FLOAT}, shape.type, shape.size, texels.data());
    const std::string source = fmt::format(
        "kernel void k(read_only {} in, sampler_t s, global float4* at, global float* out) {{"
        "  out[get_global_id(0)] = read_imagef(in, s, at[get_global_id(0)].{}).x; }}",
        shape.name, shape.coordinate);
    for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT; ++mode) {
      for (const auto& [normalized, linear] : {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
        if (!normalized && mode >= CL_ADDRESS_REPEAT) continue;
        std::vector<float> out(coordinates.size() / 4);
        execute(source, {{out.size()}}, in, sampler(normalized, mode, linear), coordinates, out);
        for (std::size_t index = 0; index < out.size(); ++index) {
          ASSERT_EQ(out[index], sample(shape, &coordinates[4 * index], normalized, mode, linear))
              << shape.name << " mode " << mode << " normalized " << normalized << " linear " << linear;
        }
      }
    }
  }
}

TEST_F(ImageFunctions, BorderIsOpaqueOnlyWithoutAlpha) {
  std::array<float, 4> pixel{5, 6, 7, 8};
  std::vector<float> out(8);
  execute(R"(constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    float4 outside(read_only image2d_t image, sampler_t s) { return read_imagef(image, s, (int2)(0, -1)); }
    kernel void k(read_only image2d_t red, read_only image2d_t full, global float4* out) {
      out[0] = outside(red, border);
      out[1] = outside(full, border);
    })",
          {{1}}, image({CL_R, CL_FLOAT}, CL_MEM_OBJECT_IMAGE2D, {1, 1, 1}, pixel.data()),
          image({CL_RGBA, CL_FLOAT}, CL_MEM_OBJECT_IMAGE2D, {1, 1, 1}, pixel.data()), out);
  EXPECT_THAT(out, testing::ElementsAre(0, 0, 0, 1, 0, 0, 0, 0));
}

TEST_F(ImageFunctions, DepthIsAScalarAndCanBeUpdatedInPlace) {
  std::array<float, 2> pixels{0.25, 0.5};
  std::vector<float> out(1);
  execute(R"(kernel void k(read_write image2d_depth_t depth, global float* out) {
      write_imagef(depth, (int2)(0, 1), read_imagef(depth, (int2)(0, 0)) + read_imagef(depth, (int2)(0, 1)));
      barrier(CLK_IMAGE_MEM_FENCE);
      *out = read_imagef(depth, (int2)(0, 1));
    })",
          {{1}}, image({CL_DEPTH, CL_FLOAT}, CL_MEM_OBJECT_IMAGE2D, {1, 2, 1}, pixels.data()), out);
  EXPECT_EQ(out[0], 0.75);
}

TEST_F(ImageFunctions, QueriesDescribeTheImage) {
  std::vector<int> out(8);
  execute(R"(kernel void k(write_only image3d_t volume, read_only image1d_array_t rows, global int8* out) {
      *out = (int8)(get_image_dim(volume), get_image_width(rows), get_image_array_size(rows),
                    get_image_channel_order(rows) == CLK_RG, get_image_channel_data_type(rows) == CLK_SNORM_INT16);
    })",
          {{1}}, image({CL_R, CL_FLOAT}, CL_MEM_OBJECT_IMAGE3D, {2, 3, 4}, nullptr),
          image({CL_RG, CL_SNORM_INT16}, CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 1, 6}, nullptr), out);
  EXPECT_THAT(out, testing::ElementsAre(2, 3, 4, 0, 5, 6, 1, 1));
}

}  // namespace
}  // namespace teracl::test
