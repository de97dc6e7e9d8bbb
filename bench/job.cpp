#include "bench/job.h"

namespace teracl::bench {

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

}  // namespace teracl::bench
