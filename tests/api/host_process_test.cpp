// The driver lives in someone else's process, and must leave it as it was.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <cfenv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "tests/api/child_process.h"
#include "tests/api/fixture.h"
#include "tests/compiler/signal_handlers.h"

namespace teracl::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

constexpr const char* kCount = "kernel void k(global uint* n) { ++n[get_global_id(0)]; }";

// The value of one line of each other thread's status.
std::vector<std::string> thread_statuses(std::string_view key) {
  std::vector<std::string> values;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(gettid())) continue;
    std::ifstream status(task.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with(key)) values.push_back(line.substr(key.size()));
    }
  }
  return values;
}

class HostProcess : public ApiTest {
 protected:
  // Has every kind of the driver's threads do some work.
  void work_in_background() {
    const std::size_t items = on_gpu() ? 64 : 1 << 20;
    const Buffer counters = zeros(items * 4);
    const Kernel count = kernel(kCount);
    set_arguments(count, counters);
    cl_event handle = nullptr;
    check(enqueue(queue_, count, {{items}}, {}, &handle));
    const Event event(handle);
    while (query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE) {
      std::this_thread::sleep_for(1ms);
    }
    EXPECT_EQ(read<cl_uint>(counters).back(), 1);
  }
};

TEST_F(HostProcess, KeepsItsSignalsToItself) {
  work_in_background();
  EXPECT_EQ(signal_handlers(), handlers_at_the_start);
  const std::vector<std::string> masks = thread_statuses("SigBlk:");
  ASSERT_FALSE(masks.empty());
  for (const std::string& mask : masks) EXPECT_NE(std::stoull(mask, nullptr, 16) & 1U << (SIGINT - 1), 0) << mask;
}

TEST_F(HostProcess, KeepsItsFloatingPointModeWhichTheDriverIgnores) {
  const Kernel add = kernel(R"(kernel void k(global float* x) {
      x[0] += 0x1p-30f; x[1] = x[1] / x[1] > 0; x[2] *= 2; printf("%.1f", x[3]); })");
  const Buffer values = buffer<cl_float>({1, 0, 0x1p-127F, 0.21F});
  const cl_image_format format{CL_R, CL_UNORM_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE1D;
  shape.image_width = 1;
  const auto image = create<Image>(clCreateImage, context_, 0, &format, &shape, nullptr);
  const cl_float4 color{{0x1p127F}};  // Scaling it overflows.
  const std::array<std::size_t, 3> origin{};
  const std::array<std::size_t, 3> pixel{1, 1, 1};
  constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  constexpr unsigned kFlushDenormals = 0x8040;

  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_UPWARD);
  feenableexcept(kTraps);
  _mm_setcsr(_mm_getcsr() | kFlushDenormals);
  ::testing::internal::CaptureStdout();
  launch(add, {{1}}, values);
  check(clEnqueueFillImage(queue_, image, &color, origin.data(), pixel.data(), 0, nullptr, nullptr));
  const std::tuple mode(std::fegetround(), fegetexcept(), _mm_getcsr() & kFlushDenormals);
  std::fesetenv(&saved);

  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "0.2");
  EXPECT_EQ(mode, std::tuple(FE_UPWARD, kTraps, kFlushDenormals));
  const bool has_denormals =
      (query<cl_device_fp_config>(clGetDeviceInfo, device_, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0;
  EXPECT_THAT(read<cl_float>(values), ElementsAre(1, 0, has_denormals ? 0x1p-126F : 0, 0.21F));
  cl_uchar filled = 0;
  check(clEnqueueReadImage(queue_, image, CL_TRUE, origin.data(), pixel.data(), 0, 0, &filled, 0, nullptr, nullptr));
  EXPECT_EQ(filled, 255);
}

TEST_F(HostProcess, MayPinTheThreadThatStartsTheDriversThreads) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto check_the_threads = [&] {
    std::thread([&] {
      cpu_set_t one{};
      CPU_SET(sched_getcpu(), &one);
      sched_setaffinity(0, sizeof one, &one);
      work_in_background();
    }).join();
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    int threads = 0;
    int confined = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::ifstream(task.path() / "comm") >> name;
      if (name != "teracl-queue" && name != "teracl-worker") continue;
      ++threads;
      cpu_set_t own = cores;
      sched_getaffinity(std::stoi(task.path().filename()), sizeof own, &own);
      confined += CPU_EQUAL(&own, &cores) ? 0 : 1;
    }
    _exit(threads != 0 && confined == 0 && !HasFailure() ? 0 : 1);
  };
  EXPECT_EXIT(check_the_threads(), ::testing::ExitedWithCode(0), "^$");
}

TEST_F(HostProcess, IsNotWokenByAnIdleOrABlockedQueue) {
  work_in_background();
  const auto blocked = create<Queue>(clCreateCommandQueue, context_, device_, 0);
  const auto gate = create<Event>(clCreateUserEvent, context_);
  cl_event handle = gate;
  check(clEnqueueMarkerWithWaitList(blocked, 1, &handle, nullptr));
  const auto stays_asleep = [] {
    const auto before = thread_statuses("voluntary_ctxt_switches:");
    std::this_thread::sleep_for(20ms);
    return thread_statuses("voluntary_ctxt_switches:") == before &&
           std::ranges::all_of(thread_statuses("State:\t"), [](const std::string& state) { return state[0] == 'S'; });
  };
  int tries = 250;
  while (tries != 0 && !stays_asleep()) --tries;
  EXPECT_NE(tries, 0);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
}

TEST_F(HostProcess, SurvivesPrivateArraysThatNoMemoryCouldHold) {
  const Buffer word = zeros(4);
  const Program program = program_from_source(
      "kernel void k(global uint* n) { char a[1UL << (sizeof(size_t) == 8 ? 50 : 30)]; a[n[0]] = 1; *n = a[*n / 2]; }");
  cl_int code = clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
  if (code == CL_SUCCESS) {
    const Kernel huge = kernel_of(program);
    set_arguments(huge, word);
    code = enqueue(queue_, huge, {{64}});
    if (code == CL_SUCCESS) code = clFinish(queue_);
  }
  EXPECT_THAT(code, ::testing::AnyOf(CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY));
  EXPECT_THAT(messages(), ::testing::HasSubstr("private"));
  work_in_background();
}

TEST_F(HostProcess, ForksAChildThatCannotUseOldObjectsButCanMakeNewOnes) {
  work_in_background();
  const Kernel count = kernel(kCount);
  const Buffer counter = zeros(4);
  launch(count, {{1}}, counter);
  const auto gate = create<Event>(clCreateUserEvent, context_);
  check(enqueue(queue_, count, {{1}}, {gate}));
  const int status = status_of_child([&] {
    if (clFinish(queue_) != CL_INVALID_COMMAND_QUEUE) return 1;
    context_ = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    queue_ = create<Queue>(clCreateCommandQueue, context_, device_, 0);
    work_in_background();
    return HasFailure() ? 2 : 0;
  });
  EXPECT_EQ(status, 0);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read<cl_uint>(counter), ElementsAre(2));
  work_in_background();
}

// What it made through its parent's descriptor would stay on the card after its end.
TEST_F(HostProcess, ForksAChildThatOpensTheCardForItself) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU has no card";
  const auto descriptors_of_a_new_context = [&] {
    const auto count = [] { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd")); };
    const auto before = count();
    const auto context = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    return static_cast<int>(count() - before);
  };
  constexpr int kUnlikeAFailure = 10;
  const int in_the_parent = descriptors_of_a_new_context();
  const int status = status_of_child([&] { return kUnlikeAFailure + descriptors_of_a_new_context(); });
  EXPECT_TRUE(testing::ExitedWithCode(kUnlikeAFailure + in_the_parent + 1)(status)) << status;
}

// Other code at the same address would take the blame for its samples.
TEST_F(HostProcess, UnderPerfKeepsTheCodeOfAReleasedKernel) {
  if (on_gpu()) GTEST_SKIP() << "perf cannot see the card";
  const std::string map = fmt::format("/tmp/perf-{}.map", getpid());
  std::filesystem::remove(map);
  setenv("PERF_BUILDID_DIR", "", 1);
  launch(kernel(kCount), {{1}}, zeros(4));
  unsetenv("PERF_BUILDID_DIR");
  std::uintptr_t address = 0;
  std::ifstream(map) >> std::hex >> address;
  std::filesystem::remove(map);
  ASSERT_NE(address, 0);
  EXPECT_EQ(syscall(SYS_msync, address - (address % getpagesize()), 1, MS_ASYNC), 0);
}

TEST_F(HostProcess, MayLaunchFromAnExitHandler) {
  if (on_gpu()) GTEST_SKIP() << "the GPU refuses so much private memory";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto launch_before_and_during_exit = [&] {
    const Kernel pick =
        kernel("kernel void k(global uint* n) { uint a[1 << 20]; a[n[0]] = n[1] + 1; n[1] = a[n[2]]; }");
    const Buffer values = buffer<cl_uint>({5, 0, 5});
    static const std::function<cl_uint()> step = [&] {
      launch(pick, {{1}}, values);
      return read<cl_uint>(values)[1];
    };
    step();
    std::atexit([] { _exit(static_cast<int>(step())); });
    std::exit(0);
  };
  EXPECT_EXIT(launch_before_and_during_exit(), ::testing::ExitedWithCode(2), "^$");
}

TEST_F(HostProcess, MayExitWhileAKernelIsBeingCompiled) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_after = [&](std::chrono::milliseconds delay) {
    // Runs after the destructors of all that the driver makes from here on, and gives its threads time to miss them.
    std::atexit([] { std::this_thread::sleep_for(100ms); });
    const Kernel waves = kernel("kernel void k(global float* x) { x[get_global_id(0)] = tgamma(tan(x[SEED % 7])); }",
                                "-DSEED=" + std::to_string(getpid()));
    const Buffer values = zeros(4096);
    set_arguments(waves, values);
    for (std::size_t size = 1; size < 64; ++size) check(enqueue(queue_, waves, {{size}, {size}}));
    check(clFlush(queue_));
    std::this_thread::sleep_for(delay);
    std::exit(0);
  };
  EXPECT_EXIT(exit_after(5ms), ::testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace teracl::test
