// A host without the C++ library, which the driver then brings in. It compiles under each of many limits on address
// space, in a process of its own, and fails if one of those ends with anything but success or a lack of memory.
#include <CL/cl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

constexpr int kRefused = 2;

rlim_t mapped_bytes() {
  char pages[32]{};
  std::FILE* status = std::fopen("/proc/self/statm", "r");
  if (status == nullptr || std::fgets(pages, sizeof pages, status) == nullptr) _exit(1);
  std::fclose(status);
  return std::strtoul(pages, nullptr, 10) * getpagesize();
}

int compile_with_room_for(rlim_t bytes) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
  const char* source = "kernel void k(global uint* p) { __TIME__; *p = 1; }  // That keeps it out of the cache.";
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = mapped_bytes() + bytes;
  setrlimit(RLIMIT_AS, &limit);
  const cl_int code = clCompileProgram(program, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr);
  if (code == CL_OUT_OF_HOST_MEMORY) return kRefused;
  return code == CL_SUCCESS ? 0 : 1;
}

}  // namespace

int main() {
  int refusals = 0;
  int successes = 0;
  // The first three just hold the compiler's stack, then its spare memory too, and then a heap of the C library's as
  // well.
  for (const rlim_t tight : {256 << 20, 384 << 20, 448 << 20, 1024 << 20}) {
    for (rlim_t more = 4096; more < 8 << 20; more += more / 2) {
      if (fork() == 0) _exit(compile_with_room_for(tight + more));
      int status = -1;
      wait(&status);
      if (WIFEXITED(status) && WEXITSTATUS(status) == kRefused) {
        ++refusals;
      } else if (status == 0) {
        ++successes;
      } else {
        std::printf("with room for %lu bytes, the process ended with status %d\n", tight + more, status);
        return 1;
      }
    }
  }
  return refusals > 0 && successes > 0 ? 0 : 1;
}
