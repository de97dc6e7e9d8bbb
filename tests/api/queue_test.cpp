#include <atomic>
#include <future>
#include <thread>

#include "kmd_shim/virtual/control.h"
#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Long enough for any machine. Only a fault makes a test wait for it.
constexpr auto kPatience = 30s;

cl_int status_of(cl_event event) { return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS); }
cl_int wait_for(cl_event event) { return clWaitForEvents(1, &event); }

class Queues : public ApiTest {
 protected:
  Queue make_queue(cl_command_queue_properties properties = 0) {
    return create<Queue>(clCreateCommandQueue, context_, device_, properties);
  }
  Event user_event() { return create<Event>(clCreateUserEvent, context_); }

  // Appends a decimal digit to the number in digits_, so that the number tells the order in which launches ran.
  Event append(cl_command_queue queue, cl_int digit, const std::vector<cl_event>& wait_list = {}) {
    set_arguments(append_, digits_, digit);
    cl_event event = nullptr;
    check(enqueue(queue, append_, {{1}}, wait_list, &event));
    return Event(event);
  }
  cl_uint digits() { return read<cl_uint>(digits_).front(); }

  static std::future<cl_int> completion(cl_event event) {
    auto* promise = new std::promise<cl_int>;
    std::future<cl_int> future = promise->get_future();
    const auto fulfil = [](cl_event, cl_int status, void* data) {
      std::unique_ptr<std::promise<cl_int>>(static_cast<std::promise<cl_int>*>(data))->set_value(status);
    };
    check(clSetEventCallback(event, CL_COMPLETE, fulfil, promise));
    return future;
  }

  Kernel append_ = kernel("kernel void k(global uint* n, int digit) { *n = *n * 10 + digit; }");
  Buffer digits_ = zeros(4);
};

TEST_F(Queues, WorkProceedsWithNoFurtherCall) {
  for (const bool flushes : {true, false, false}) {
    std::future<cl_int> done = completion(append(queue_, 4));
    if (flushes) check(clFlush(queue_));
    ASSERT_EQ(done.wait_for(kPatience), std::future_status::ready);
    EXPECT_EQ(done.get(), CL_COMPLETE);
    std::this_thread::sleep_for(10ms);  // The queue's thread falls asleep.
  }
  EXPECT_EQ(digits(), 444);
}

TEST_F(Queues, AUserEventHoldsBackAllThatFollowsInOrder) {
  const Event gate = user_event();
  const Event first = append(queue_, 1, {gate});
  const Event second = append(queue_, 2);
  check(clFlush(queue_));
  std::this_thread::sleep_for(5ms);
  EXPECT_GT(status_of(second), CL_RUNNING);
  std::future<cl_int> done = completion(second);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_EQ(done.wait_for(kPatience), std::future_status::ready);
  EXPECT_EQ(digits(), 12);
  EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
}

TEST_F(Queues, AFailedEventFailsWhatWaitsOnIt) {
  for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const Queue other = make_queue(order);
    const Event gate = user_event();
    const Event first = append(other, 1, {gate});
    const Event second = append(queue_, 2, {first});
    std::future<cl_int> done = completion(second);
    check(clSetUserEventStatus(gate, -1234));
    EXPECT_EQ(wait_for(second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT_LT(status_of(first), 0);
    EXPECT_LT(done.get(), 0);
    cl_uint word = 0;
    cl_event failed = first;
    EXPECT_EQ(clEnqueueReadBuffer(other, digits_, CL_TRUE, 0, 4, &word, 1, &failed, nullptr),
              CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT_EQ(digits(), 0);
  }
}

TEST_F(Queues, AFailedLaunchFailsTheNextWaitThoughItHadNoEvent) {
  if (!on_gpu()) GTEST_SKIP() << "only the virtual card can be made to fail";
  check(wait_for(append(queue_, 1)));
  ASSERT_TRUE(vgpu::inject_fault("refuse:1"));
  check(enqueue(queue_, append_, {{1}}));
  cl_uint word = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue_, digits_, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(messages(), HasSubstr("a command failed"));
  check(wait_for(append(queue_, 2)));
  EXPECT_EQ(digits(), 12);
}

TEST_F(Queues, TwoQueuesTakeTurnsThroughEvents) {
  const Queue other = make_queue();
  Event last = append(queue_, 1);
  for (cl_int digit = 2; digit <= 9; ++digit) last = append(digit % 2 == 0 ? other : queue_, digit, {last});
  EXPECT_EQ(digits(), 123456789);
}

TEST_F(Queues, OutOfOrderCommandsOvertakeBlockedOnesButNotABarrier) {
  const Queue loose = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Event gate = user_event();
  append(loose, 2, {gate});
  check(wait_for(append(loose, 1)));
  cl_event marker_handle = nullptr;
  check(clEnqueueMarkerWithWaitList(loose, 0, nullptr, &marker_handle));
  const Event marker(marker_handle);
  check(clEnqueueBarrierWithWaitList(loose, 0, nullptr, nullptr));
  append(loose, 3);
  check(clFlush(loose));
  std::this_thread::sleep_for(5ms);
  EXPECT_GT(status_of(marker), CL_RUNNING);
  EXPECT_EQ(digits(), 1);
  const std::jthread opener([&] { check(clSetUserEventStatus(gate, CL_COMPLETE)); });
  check(clFinish(loose));
  EXPECT_EQ(status_of(marker), CL_COMPLETE);
  EXPECT_EQ(digits(), 123);
}

TEST_F(Queues, CallbacksReportEachStatusOnceEvenForAReleasedEvent) {
  std::vector<cl_int> statuses;
  const Event gate = user_event();
  Event event = append(queue_, 1, {gate});
  const auto record = [](cl_event, cl_int status, void* list) {
    static_cast<std::vector<cl_int>*>(list)->push_back(status);
  };
  for (const cl_int status : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE})
    check(clSetEventCallback(event, status, record, &statuses));
  event.reset();
  append(queue_, 2);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue_));
  EXPECT_THAT(statuses, ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
}

TEST_F(Queues, ACallbackMayEnqueueWaitAndReleaseItsQueue) {
  struct Errand {
    Queue queue;
    cl_kernel kernel;
    std::promise<cl_int> result;
  } errand{make_queue(), append_, {}};
  const Event gate = user_event();
  const auto run_errand = [](cl_event, cl_int, void* data) {
    auto& errand = *static_cast<Errand*>(data);
    const cl_int code = enqueue(errand.queue, errand.kernel, {{1}}) | clFinish(errand.queue);
    errand.queue.reset();
    std::promise(std::move(errand.result)).set_value(code);
  };
  std::future<cl_int> result = errand.result.get_future();
  check(clSetEventCallback(append(errand.queue, 5, {gate}), CL_COMPLETE, run_errand, &errand));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_EQ(result.wait_for(kPatience), std::future_status::ready);
  EXPECT_EQ(result.get(), CL_SUCCESS);
  EXPECT_EQ(digits(), 55);
}

TEST_F(Queues, AReleasedQueueStillRunsItsCommands) {
  const Event gate = user_event();
  append(make_queue(), 7, {gate});
  std::future<cl_int> done = completion(append(make_queue(), 8));
  ASSERT_EQ(done.wait_for(kPatience), std::future_status::ready);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  for (const auto end = std::chrono::steady_clock::now() + kPatience; digits() != 87;) {
    ASSERT_LT(std::chrono::steady_clock::now(), end);
    std::this_thread::sleep_for(1ms);
  }
}

TEST_F(Queues, ProfilingTimesAscendOnTheTimersClock) {
  cl_ulong time = 0;
  EXPECT_EQ(clGetEventProfilingInfo(append(queue_, 1), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
  check(clFinish(queue_));
  const Queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
  std::vector<cl_ulong> times(1);
  check(clGetHostTimer(device_, times.data()));
  const Event event = append(timed, 2);
  check(wait_for(event));
  for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; ++name) {
    times.push_back(query<cl_ulong>(clGetEventProfilingInfo, event, name));
  }
  check(clGetDeviceAndHostTimer(device_, &times.emplace_back(), &time));
  EXPECT_TRUE(std::ranges::is_sorted(times)) << ::testing::PrintToString(times);
  EXPECT_LT(times[3], times[4]);
}

TEST_F(Queues, AProfiledCommandStartsAfterTheCallbacksOfItsRunningStatus) {
  struct Seen {
    cl_device_id device;
    cl_ulong time = 0;
  } seen{device_};
  const Queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Event gate = user_event();
  const Event event = append(timed, 2, {gate});
  const auto read_clock = [](cl_event, cl_int, void* data) {
    auto& [device, time] = *static_cast<Seen*>(data);
    clGetHostTimer(device, &time);
  };
  check(clSetEventCallback(event, CL_RUNNING, read_clock, &seen));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(timed));
  EXPECT_NE(seen.time, 0U);
  EXPECT_GE(query<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START), seen.time);
}

TEST_F(Queues, ANativeKernelSeesBuffersAndNeverRunsWithinItsEnqueue) {
  struct Arguments {
    void* digits;
    std::future<void>* enqueued;
  };
  std::promise<void> promise;
  std::future<void> enqueued = promise.get_future();
  cl_mem buffer = digits_;
  Arguments arguments{buffer, &enqueued};
  const void* place = static_cast<void*>(&arguments.digits);
  const auto function = [](void* block) {
    const auto& [digits, enqueued] = *static_cast<Arguments*>(block);
    if (enqueued->wait_for(kPatience) == std::future_status::ready) *static_cast<cl_uint*>(digits) = 42;
  };
  ASSERT_EQ(
      clEnqueueNativeKernel(queue_, function, &arguments, sizeof arguments, 1, &buffer, &place, 0, nullptr, nullptr),
      on_gpu() ? CL_INVALID_OPERATION : CL_SUCCESS);
  check(clFlush(queue_));
  promise.set_value();
  EXPECT_EQ(digits(), on_gpu() ? 0 : 42);
}

TEST_F(Queues, ThreadsShareAQueueAndAKernel) {
  const int rounds = on_gpu() ? 50 : 3000;
  const Kernel count = kernel("kernel void k(global uint* n) { ++*n; }");
  set_arguments(count, digits_);
  for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const Queue shared = make_queue(order);
    const auto work = [&](int style) {
      for (int round = 0; round < rounds; ++round) {
        const Event gate = user_event();
        cl_event handle = nullptr;
        check(enqueue(shared, count, {{1}}, std::vector<cl_event>(style == 0 ? 1 : 0, gate),
                      style == 1 ? &handle : nullptr));
        check(clSetUserEventStatus(gate, CL_COMPLETE));
        if (style == 1) check(wait_for(Event(handle)));
        if (style == 2) check(round % 2 == 0 ? clFlush(shared) : clFinish(shared));
      }
    };
    for (auto& thread : std::array{std::async(work, 0), std::async(work, 1), std::async(work, 2), std::async(work, 3)})
      thread.wait();
    check(clFinish(shared));
  }
  EXPECT_EQ(digits(), 8 * rounds);
}

}  // namespace
}  // namespace teracl::test
