// Every call but clSetKernelArg on one kernel may come from any thread at any time. These mean most under TSan.
#include <atomic>
#include <future>
#include <latch>
#include <thread>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::Each;

constexpr unsigned kThreads = 4;
constexpr const char* kAdd = "kernel void k(global uint* n, uint step) { n[get_global_id(0)] += step + EXTRA; }";

class Threads : public ApiTest {
 protected:
  static void at_once(const std::function<void(cl_uint thread)>& work) {
    std::latch start(kThreads);
    std::array<std::future<void>, kThreads> threads;
    for (cl_uint thread = 0; thread < kThreads; ++thread) {
      threads[thread] = std::async(std::launch::async, [&, thread] {
        start.arrive_and_wait();
        work(thread);
      });
    }
    for (std::future<void>& thread : threads) thread.get();
  }

  [[nodiscard]] Queue own_queue() const {
    return create<Queue>(clCreateCommandQueue, context_, device_, CL_QUEUE_PROFILING_ENABLE);
  }
};

TEST_F(Threads, EachBuildAndRunInAContextOfTheirOwn) {
  at_once([&](cl_uint thread) {
    const auto context = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    const auto queue = create<Queue>(clCreateCommandQueue, context, device_, 0);
    const char* source = kAdd;
    const auto program = create<Program>(clCreateProgramWithSource, context, 1, &source, nullptr);
    build(program, fmt::format("-DEXTRA={}", thread));
    const Kernel add = kernel_of(program);
    std::vector<cl_uint> words(on_gpu() ? 256 : 1 << 16);
    const std::size_t bytes = std::span(words).size_bytes();
    const auto counters = create<Buffer>(clCreateBuffer, context, 0, bytes, nullptr);
    set_arguments(add, counters, 10);
    for (int round = 0; round < 3; ++round) check(enqueue(queue, add, {{words.size()}}));
    check(clEnqueueReadBuffer(queue, counters, CL_TRUE, 0, bytes, words.data(), 0, nullptr, nullptr));
    EXPECT_EQ(words, std::vector(words.size(), 3 * (10 + thread)));
  });
}

TEST_F(Threads, MakeVariantsOfOneKernelOnPartsOfOneBuffer) {
  constexpr std::size_t kWords = 192;
  const Program program = program_from_source(kAdd);
  build(program, "-DEXTRA=get_local_size(0)");
  const Buffer whole = zeros(kThreads * kWords * 4);
  at_once([&](cl_uint thread) {
    const Queue queue = own_queue();
    const cl_buffer_region region{thread * kWords * 4, kWords * 4};
    const auto part = create<Buffer>(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    for (std::size_t round = 0; round < 12; ++round) {
      const Kernel add = kernel_of(program);
      set_arguments(add, part, 1);
      check(enqueue(queue, create<Kernel>(clCloneKernel, add), {{kWords}, {8U << ((round + thread) % 3)}}));
    }
    check(clFinish(queue));
  });
  EXPECT_THAT(read<cl_uint>(whole), Each(4 * (9 + 17 + 33)));
}

TEST_F(Threads, MapCopyRetainAndQueryTheSameObjects) {
  const Buffer shared = buffer(std::vector<cl_uint>(64, 7));
  const Program program = program_from_source(kAdd);
  build(program, "-DEXTRA=0");
  std::atomic<unsigned> destroyed = 0;
  const auto count = [](cl_mem, void* counter) { ++*static_cast<std::atomic<unsigned>*>(counter); };
  at_once([&](cl_uint thread) {
    const Queue own = own_queue();
    cl_command_queue queue = thread % 2 == 0 ? own : queue_;
    for (int round = 0; round < 25; ++round) {
      check(clRetainMemObject(shared));
      const Buffer again(shared.get());
      const Buffer copy = zeros(256);
      check(clSetMemObjectDestructorCallback(copy, count, &destroyed));
      check(clEnqueueCopyBuffer(queue, again, copy, 0, 0, 256, 0, nullptr, nullptr));
      for (cl_mem memory : {copy.get(), again.get()}) {
        auto* words = static_cast<cl_uint*>(
            create<void*>(clEnqueueMapBuffer, queue, memory, CL_TRUE, CL_MAP_READ, 0, 256, 0, nullptr, nullptr));
        EXPECT_EQ(words[63], 7);
        EXPECT_GE(query<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_MAP_COUNT), 1);
        check(clEnqueueUnmapMemObject(queue, memory, words, 0, nullptr, nullptr));
      }
      EXPECT_EQ(query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
      EXPECT_GT(query<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
    }
    check(clFinish(queue));
  });
  EXPECT_EQ(destroyed, kThreads * 25);
}

TEST_F(Threads, WaitForAndWatchOneEventWhileItEnds) {
  for (const cl_int status : {CL_COMPLETE, CL_OUT_OF_RESOURCES, CL_COMPLETE, CL_OUT_OF_RESOURCES}) {
    const auto gate = create<Event>(clCreateUserEvent, context_);
    std::latch called(kThreads - 1);
    at_once([&](cl_uint thread) {
      if (thread == 0) return check(clSetUserEventStatus(gate, status));
      const Queue queue = own_queue();
      cl_event before = gate;
      cl_event after = nullptr;
      check(clEnqueueMarkerWithWaitList(queue, 1, &before, &after));
      const Event marker(after);
      const auto arrive = [](cl_event, cl_int, void* latch) { static_cast<std::latch*>(latch)->count_down(); };
      check(clSetEventCallback(marker, CL_COMPLETE, arrive, &called));
      EXPECT_EQ(clWaitForEvents(1, &after),
                status == CL_COMPLETE ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    });
    called.wait();
  }
}

TEST_F(Threads, ABufferMayBeReleasedByTheQueueWhileALaunchTakesIt) {
  const Kernel add = kernel(kAdd, "-DEXTRA=0");
  for (int round = 0; round < 20; ++round) {
    std::atomic<int> destroyed = 0;
    Buffer counter = zeros(4);
    check(clSetMemObjectDestructorCallback(
        counter,
        [](cl_mem, void* count) {
          ++*static_cast<std::atomic<int>*>(count);
          std::this_thread::sleep_for(std::chrono::microseconds(200));
        },
        &destroyed));
    set_arguments(add, counter, 1);
    check(enqueue(queue_, add, {{1}}));
    counter.reset();
    check(clFlush(queue_));
    while (destroyed == 0) std::this_thread::yield();
    EXPECT_EQ(enqueue(queue_, add, {{1}}), CL_INVALID_KERNEL_ARGS);
    check(clFinish(queue_));
    EXPECT_EQ(destroyed, 1);
  }
}

TEST_F(Threads, ABlockingReadThatWasSkippedFailsThoughAnotherCallTookTheFailure) {
  if (on_gpu()) GTEST_SKIP() << "needs a native kernel, to fail";
  const Buffer word = buffer<cl_uint>({7});
  for (int round = 0; round < 20; ++round) {
    cl_event failing = nullptr;
    check(clEnqueueNativeKernel(
        queue_, [](void*) { throw std::bad_alloc(); }, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, &failing));
    check(clSetEventCallback(
        Event(failing), CL_COMPLETE,
        [](cl_event, cl_int, void* queue) { clFinish(static_cast<cl_command_queue>(queue)); }, queue_.get()));
    cl_uint value = 0;
    const cl_int code = clEnqueueReadBuffer(queue_, word, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
    EXPECT_TRUE(code != CL_SUCCESS || value == 7);
    clFinish(queue_);
  }
}

}  // namespace
}  // namespace teracl::test
