// Multiplies two square matrices, tile by tile. Their side is SIZE, rounded up to whole tiles.
#include "samples/reference.h"
#include "samples/sample.h"

using namespace teracl::samples;

static std::string matrix_multiply(Sample& sample) {
  constexpr std::size_t kTile = 16;
  const Device& device = sample.device;
  const std::size_t side = round_up(sample.size, kTile);
  const std::vector<float> a = random_floats(side * side, 1);
  const std::vector<float> b = random_floats(side * side, 2);

  const Program program = device.build_spirv(device.read_spirv("matrix_multiply"));
  const Kernel kernel = create_kernel(program, "matrix_multiply");
  const Buffer a_buffer = device.upload(a);
  const Buffer b_buffer = device.upload(b);
  const Buffer product = device.create_buffer(side * side * sizeof(float));
  set_arguments(kernel, a_buffer, b_buffer, product, static_cast<cl_int>(side));
  sample.launch(kernel, {side, side}, {kTile, kTile});

  compare(device.download<float>(product, side * side), multiply(a, b, side), sum_tolerance(side));
  return std::to_string(side) + " x " + std::to_string(side) + " product matches the host's";
}

int main(int argc, char** argv) {
  return Sample::run(argc, argv, {.default_size = 512, .largest_size = 8192}, matrix_multiply);
}
