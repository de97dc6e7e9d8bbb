// Draws the Mandelbrot set SIZE pixels wide, into mandelbrot.png in the current folder.
#include <png.h>

#include <cmath>
#include <stdexcept>

#include "samples/reference.h"
#include "samples/sample.h"

using namespace teracl::samples;

// Black inside the set; outside, from blue to yellow as the orbit takes longer to escape.
static void save_png(const char* path, const View& view, const std::vector<cl_uint>& counts) {
  std::vector<png_byte> pixels;
  for (const cl_uint count : counts) {
    const double level = count == view.limit ? 0 : std::sqrt(static_cast<double>(count) / view.limit);
    for (const double channel : {level * std::sqrt(level), level, 4 * level * (1 - level)}) {
      pixels.push_back(static_cast<png_byte>(255 * channel));
    }
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = view.width;
  image.height = view.height;
  image.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&image, path, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot write ") + path + ": " + image.message);
  }
}

static std::string mandelbrot(Sample& sample) {
  constexpr std::size_t kGroupSide = 16;
  const Device& device = sample.device;
  const View view(static_cast<int>(sample.size));
  const std::size_t pixels = sample.size * view.height;

  const Program program = device.build_spirv(device.read_spirv("mandelbrot"));
  const Kernel kernel = create_kernel(program, "mandelbrot");
  const Buffer output = device.create_buffer(pixels * sizeof(cl_uint));
  set_arguments(kernel, output, view.width, view.height, cl_float2{{view.left, view.top}}, view.pitch, view.limit);
  sample.launch(kernel, {round_up(view.width, kGroupSide), round_up(view.height, kGroupSide)},
                {kGroupSide, kGroupSide});

  const std::vector<cl_uint> counts = device.download<cl_uint>(output, pixels);
  compare(counts, escape_counts(view));
  save_png("mandelbrot.png", view, counts);
  return std::to_string(view.width) + " x " + std::to_string(view.height) + " pixels match the host's";
}

int main(int argc, char** argv) {
  return Sample::run(argc, argv, {.default_size = 1024, .largest_size = 16384}, mandelbrot);
}
