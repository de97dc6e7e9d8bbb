// Adds up SIZE integers, modulo 2^32: each work-group its share, and the host the groups' sums.
#include <numeric>

#include "samples/reference.h"
#include "samples/sample.h"

using namespace teracl::samples;

static cl_uint total(const std::vector<cl_uint>& values) { return std::reduce(values.begin(), values.end()); }

static std::string reduction(Sample& sample) {
  constexpr std::size_t kGroupSize = 256;
  constexpr std::size_t kValuesPerGroup = 8 * kGroupSize;
  const Device& device = sample.device;
  const std::vector<cl_uint> values = random_words(sample.size, 1);
  const std::size_t groups = round_up(values.size(), kValuesPerGroup) / kValuesPerGroup;

  const Program program = device.build_spirv(device.read_spirv("reduction"));
  const Kernel kernel = create_kernel(program, "reduction");
  const Buffer input = device.upload(values);
  const Buffer sums = device.create_buffer(groups * sizeof(cl_uint));
  set_arguments(kernel, input, sums, LocalBytes{kGroupSize * sizeof(cl_uint)}, static_cast<cl_uint>(values.size()));
  sample.launch(kernel, {groups * kGroupSize}, {kGroupSize});

  compare<cl_uint>({total(device.download<cl_uint>(sums, groups))}, {total(values)});
  return "sum of " + std::to_string(values.size()) + " matches the host's";
}

int main(int argc, char** argv) {
  return Sample::run(argc, argv, {.default_size = 4000000, .largest_size = 1 << 28}, reduction);
}
