#include "bench/job.h"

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
  for (const auto& check : checks_) check();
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
