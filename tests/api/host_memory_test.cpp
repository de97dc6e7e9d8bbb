// However long a program runs, the driver takes a bounded part of its heap.
#include <malloc.h>

#include <functional>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::ElementsAre;

constexpr const char* kCount = "kernel void k(global uint* n) { ++n[get_global_id(0)]; }";

std::size_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// What 200 cycles leave on the heap, once the first have made all that is made once.
std::ptrdiff_t bytes_left_by_each(const std::function<void()>& cycle) {
  constexpr int kCycles = 200;
  for (int round = 0; round < 20; ++round) cycle();
  const std::size_t before = heap_bytes();
  for (int round = 0; round < kCycles; ++round) cycle();
  return static_cast<std::ptrdiff_t>(heap_bytes() - before) / kCycles;
}

// A leak of the smallest of the driver's objects would be more.
constexpr std::ptrdiff_t kNoiseBytes = 128;

using HostMemory = ApiTest;

TEST_F(HostMemory, IsBoundedUnderAFloodOfLaunches) {
  // A million would take the virtual card too long, so it gets enough to fill the queue several times.
  const cl_uint launches = on_gpu() ? 100'000 : 1'000'000;
  const Kernel count = kernel("kernel void k(global uint* n, uint step) { *n += step != 0; }");
  const Buffer counter = zeros(4);
  launch(count, {{1}}, counter, 0);
  const std::size_t before = heap_bytes();
  std::size_t most = before;
  const std::size_t one = 1;
  for (cl_uint step = 1; step <= launches; ++step) {
    check(clSetKernelArg(count, 1, sizeof step, &step));
    check(clEnqueueNDRangeKernel(queue_, count, 1, nullptr, &one, &one, 0, nullptr, nullptr));
    if (step % (launches / 20) == 0) most = std::max(most, heap_bytes());
  }
  EXPECT_THAT(read<cl_uint>(counter), ElementsAre(launches));
  EXPECT_LT(most - before, 8 << 20);
}

TEST_F(HostMemory, IsBoundedUnderAChainOfOutOfOrderCommands) {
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

TEST_F(HostMemory, IsBoundedWhileTwoQueuesWaitForEachOther) {
  for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const std::array queues{create<Queue>(clCreateCommandQueue, context_, device_, order),
                            create<Queue>(clCreateCommandQueue, context_, device_, order)};
    const std::size_t before = heap_bytes();
    cl_event last = nullptr;
    check(clEnqueueMarkerWithWaitList(queues[1], 0, nullptr, &last));
    for (int step = 0; step < 60'000; ++step) {
      const Event previous(last);
      cl_event handle = previous;
      check(clEnqueueMarkerWithWaitList(queues.at(step % 2), 1, &handle, &last));
    }
    EXPECT_LT(heap_bytes(), before + (10 << 20)) << order;
    const Event end(last);
    check(clWaitForEvents(1, &last));
  }
}

TEST_F(HostMemory, IsBoundedForEachBarrierBehindAUserEvent) {
  const auto loose = create<Queue>(clCreateCommandQueue, context_, device_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const auto gate = create<Event>(clCreateUserEvent, context_);
  cl_event handle = gate;
  check(clEnqueueMarkerWithWaitList(loose, 1, &handle, nullptr));
  constexpr std::size_t kRounds = 2000;
  const std::size_t before = heap_bytes();
  for (std::size_t round = 0; round < kRounds; ++round) {
    check(clEnqueueBarrierWithWaitList(loose, 0, nullptr, nullptr));
    check(clEnqueueMarkerWithWaitList(loose, 0, nullptr, nullptr));
  }
  check(clEnqueueMarkerWithWaitList(loose, 0, nullptr, &handle));
  const Event last(handle);
  EXPECT_LT(heap_bytes(), before + kRounds * 2048);
  EXPECT_EQ(query<cl_int>(clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_QUEUED);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clWaitForEvents(1, &handle));
}

TEST_F(HostMemory, ComesBackFromReleasedObjects) {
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
  EXPECT_LT(bytes_left_by_each(cycle), kNoiseBytes);
}

TEST_F(HostMemory, ComesBackFromContextsAndTheirPrograms) {
  const auto cycle = [&] {
    context_ = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    queue_ = create<Queue>(clCreateCommandQueue, context_, device_, 0);
    EXPECT_THAT(run<cl_uint>(kCount, 1, {{1}}), ElementsAre(1));
  };
  EXPECT_LT(bytes_left_by_each(cycle), kNoiseBytes);
}

TEST_F(HostMemory, IsBoundedOverAMillionObjects) {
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

}  // namespace
}  // namespace teracl::test
