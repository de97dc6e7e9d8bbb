// The driver lives in someone else's process, and must leave it as it was.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "tests/api/fixture.h"
#include "tests/compiler/signal_handlers.h"

namespace teracl::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

constexpr const char* kCount = "kernel void k(global uint* n) { ++n[get_global_id(0)]; }";

std::size_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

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

TEST_F(HostProcess, KeepsItsFloatingPointModeWhichKernelsIgnore) {
  const Kernel add = kernel("kernel void k(global float* x) { x[0] += 0x1p-30f; x[1] = x[1] / x[1] > 0; }");
  const Buffer values = buffer<cl_float>({1, 0});
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  launch(add, {{1}}, values);
  const std::pair mode(std::fegetround(), fegetexcept());
  std::fesetenv(&saved);
  EXPECT_EQ(mode, std::pair(FE_UPWARD, FE_INVALID | FE_DIVBYZERO));
  EXPECT_THAT(read<cl_float>(values), ElementsAre(1, 0));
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

TEST_F(HostProcess, HoldsBoundedMemoryUnderAFloodOfLaunches) {
  const cl_uint launches = on_gpu() ? 1000 : 1'000'000;
  const Kernel count = kernel("kernel void k(global uint* n, uint step) { *n += step != 0; }");
  const Buffer counter = zeros(4);
  launch(count, {{1}}, counter, 0);
  const std::size_t before = heap_bytes();
  std::size_t most = before;
  const std::size_t one = 1;
  for (cl_uint step = 1; step <= launches; ++step) {
    check(clSetKernelArg(count, 1, sizeof step, &step));
    check(clEnqueueNDRangeKernel(queue_, count, 1, nullptr, &one, &one, 0, nullptr, nullptr));
    if (step % 50'000 == 0 || step == launches) most = std::max(most, heap_bytes());
  }
  EXPECT_THAT(read<cl_uint>(counter), ElementsAre(launches));
  EXPECT_LT(most - before, 32 << 20);
}

TEST_F(HostProcess, HoldsBoundedMemoryUnderAChainOfOutOfOrderCommands) {
  const auto loose = create<Queue>(clCreateCommandQueue, context_, device_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Event last = create<Event>(clCreateUserEvent, context_);
  cl_event gate = last;
  check(clRetainEvent(gate));
  const std::size_t before = heap_bytes();
  // A stalled queue must take any number, and a moving one must hold the host back.
  for (int step = 0; step < 150'000; ++step) {
    if (step == 10'000) check(clSetUserEventStatus(Event(gate), CL_COMPLETE));
    cl_event previous = last;
    cl_event next = nullptr;
    check(clEnqueueMarkerWithWaitList(loose, 1, &previous, &next));
    last = Event(next);
  }
  EXPECT_LT(heap_bytes(), before + (8 << 20));
  check(clFinish(loose));
  EXPECT_EQ(query<cl_int>(clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_COMPLETE);
}

TEST_F(HostProcess, GetsBackTheMemoryOfReleasedObjects) {
  const Program program = program_from_source(kCount);
  build(program);
  const auto cycle = [&] {
    const auto queue = create<Queue>(clCreateCommandQueue, context_, device_, 0);
    const Buffer counter = zeros(256);
    const Kernel count = kernel_of(program);
    set_arguments(count, counter);
    cl_event event = nullptr;
    check(enqueue(queue, count, {{1}}, {}, &event));
    check(clReleaseEvent(event));
    check(clFinish(queue));
  };
  for (int round = 0; round < 20; ++round) cycle();
  const std::size_t before = heap_bytes();
  for (int round = 0; round < 200; ++round) cycle();
  // A leak of the smallest of those objects in each cycle would be more.
  EXPECT_LT(heap_bytes(), before + 200 * 128);
}

TEST_F(HostProcess, HoldsBoundedMemoryOverAMillionObjects) {
  const Program program = program_from_source(kCount);
  build(program);
  const std::size_t before = heap_bytes();
  for (int round = 0; round < 1'000'000; ++round) {
    cl_mem counter = clCreateBuffer(context_, 0, 4, nullptr, nullptr);
    cl_kernel count = clCreateKernel(program, "k", nullptr);
    check(clSetKernelArg(count, 0, sizeof(cl_mem), static_cast<void*>(&counter)));
    check(clReleaseEvent(clCreateUserEvent(context_, nullptr)) | clReleaseKernel(count) | clReleaseMemObject(counter));
  }
  EXPECT_LT(heap_bytes(), before + (1 << 20));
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
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    if (clFinish(queue_) != CL_INVALID_COMMAND_QUEUE) _exit(1);
    context_ = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    queue_ = create<Queue>(clCreateCommandQueue, context_, device_, 0);
    work_in_background();
    _exit(HasFailure() ? 2 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  work_in_background();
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
