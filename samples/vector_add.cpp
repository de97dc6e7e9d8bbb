// Adds two vectors of SIZE floats.
#include "samples/reference.h"
#include "samples/sample.h"

using namespace teracl::samples;

static std::string vector_add(Sample& sample) {
  constexpr std::size_t kGroupSize = 256;
  const Device& device = sample.device;
  const auto count = static_cast<cl_uint>(sample.size);
  const std::vector<float> a = random_floats(count, 1);
  const std::vector<float> b = random_floats(count, 2);

  const Program program = device.build_spirv(device.read_spirv("vector_add"));
  const Kernel kernel = create_kernel(program, "vector_add");
  const Buffer a_buffer = device.upload(a);
  const Buffer b_buffer = device.upload(b);
  const Buffer sum = device.create_buffer(count * sizeof(float));
  set_arguments(kernel, a_buffer, b_buffer, sum, count);
  sample.launch(kernel, {round_up(count, kGroupSize)}, {kGroupSize});

  compare(device.download<float>(sum, count), add(a, b));
  return std::to_string(count) + " sums match the host's";
}

int main(int argc, char** argv) {
  return Sample::run(argc, argv, {.default_size = 1000000, .largest_size = 1 << 28}, vector_add);
}
