#include "bench/job.h"

#include <array>

namespace teracl::bench {

std::vector<cl_uchar> random_letters(std::size_t count, unsigned seed, unsigned alphabet) {
  auto letters = random_bytes(count, seed);
  for (cl_uchar& letter : letters) letter = 'a' + letter % alphabet;
  return letters;
}

void Job::bind(const Program& program) {
  for (Launch& launch : launches_) {
    launch.kernel = create_kernel(program, launch.name.c_str());
    for (cl_uint index = 0; index < launch.arguments.size(); ++index) launch.arguments[index](launch.kernel, index);
  }
}

void Job::run() const {
  for (const Launch& launch : launches_) device_.enqueue(launch.kernel, launch.global, launch.local);
  device_.finish();
}

void Job::check() const {
  for (const Output& output : outputs_) output.check();
}

void Job::clear_outputs() const {
  for (const Output& output : outputs_) {
    const std::vector<std::byte> zeros(output.bytes);
    if (output.picture) {
      const std::array<std::size_t, 3> origin{};
      const std::array<std::size_t, 3> region{output.picture->width, output.picture->height, 1};
      samples::check(clEnqueueWriteImage(device_.queue(), output.memory, CL_TRUE, origin.data(), region.data(), 0, 0,
                                         zeros.data(), 0, nullptr, nullptr),
                     "clEnqueueWriteImage");
    } else {
      samples::check(clEnqueueWriteBuffer(device_.queue(), output.memory, CL_TRUE, 0, zeros.size(), zeros.data(), 0,
                                          nullptr, nullptr),
                     "clEnqueueWriteBuffer");
    }
  }
}

std::size_t Job::buffer_bytes() const {
  std::size_t total = 0;
  for (const Buffer& buffer : buffers_) {
    std::size_t size = 0;
    samples::check(clGetMemObjectInfo(buffer.get(), CL_MEM_SIZE, sizeof size, &size, nullptr), "clGetMemObjectInfo");
    total += size;
  }
  return total;
}

}  // namespace teracl::bench
