#include <random>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::ElementsAre;

class BothDevices : public ApiTest {
 protected:
  void SetUp() override {
    const std::vector<cl_device_id> devices = all_devices();
    if (devices.size() < 2) GTEST_SKIP() << "needs a card beside the CPU";
    context_ = create<Context>(clCreateContext, nullptr, devices.size(), devices.data(), nullptr, nullptr);
    for (cl_device_id device : devices) queues_.push_back(create<Queue>(clCreateCommandQueue, context_, device, 0));
    queue_ = create<Queue>(clCreateCommandQueue, context_, devices.back(), 0);
    add_ = kernel("kernel void k(global uint* n, uint step) { n[get_global_id(0)] += step; }");
  }

  static Buffer words_of(cl_mem whole, std::size_t first, std::size_t count) {
    const cl_buffer_region region{first * 4, count * 4};
    return create<Buffer>(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }

  std::vector<Queue> queues_;
  Kernel add_;
};

TEST_F(BothDevices, ACardComesFirstAndIsTheDefault) {
  cl_device_id usual = nullptr;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_DEFAULT, 1, &usual, nullptr));
  EXPECT_EQ(usual, device_);
  EXPECT_TRUE(on_gpu());
  EXPECT_EQ(query<cl_device_type>(clGetDeviceInfo, all_devices().back(), CL_DEVICE_TYPE), CL_DEVICE_TYPE_CPU);
}

TEST_F(BothDevices, EachWorksOnItsOwnSubBufferAtOnce) {
  const Buffer whole = buffer(std::vector<cl_uint>(32 * queues_.size(), 100));
  std::vector<cl_uint> expected;
  for (cl_uint index = 0; index < queues_.size(); ++index) {
    const Buffer part = words_of(whole, 32 * index, 32);
    set_arguments(add_, part, index + 1);
    for (int round = 0; round < 10; ++round) check(enqueue(queues_[index], add_, {{32}}));
    check(clFlush(queues_[index]));
    expected.resize(expected.size() + 32, 100 + 10 * (index + 1));
  }
  for (const Queue& queue : queues_) check(clFinish(queue));
  EXPECT_EQ(read<cl_uint>(whole), expected);
}

TEST_F(BothDevices, AnyMixOfCommandsSeesTheNewestData) {
  constexpr std::size_t kWords = 256;
  std::mt19937 random(3);
  std::vector<cl_uint> model(kWords);
  const Buffer whole = zeros(kWords * 4);
  for (cl_uint step = 1; step <= 400; ++step) {
    cl_command_queue queue = queues_[random() % queues_.size()];
    const std::size_t first = random() % (kWords / 32) * 32;
    const std::size_t count = 1 + random() % (kWords - first);
    const Buffer part = words_of(whole, first, count);
    const std::span expected = std::span(model).subspan(first, count);
    const auto kind = random() % 5;
    if (kind == 0) {
      set_arguments(add_, part, step);
      check(enqueue(queue, add_, {{count}}));
      for (cl_uint& word : expected) word += step;
    } else if (kind == 1) {
      check(clEnqueueFillBuffer(queue, part, &step, 4, 0, count * 4, 0, nullptr, nullptr));
      std::ranges::fill(expected, step);
    } else if (kind == 2) {
      auto* mapped = static_cast<cl_uint*>(
          create<void*>(clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_WRITE, 0, count * 4, 0, nullptr, nullptr));
      ASSERT_TRUE(std::ranges::equal(std::span(mapped, count), expected)) << step;
      mapped[0] = expected[0] = step;
      check(clEnqueueUnmapMemObject(queue, part, mapped, 0, nullptr, nullptr));
    } else if (kind == 3) {
      cl_mem handle = part;
      check(clEnqueueMigrateMemObjects(queue, 1, &handle, step % 2 == 0 ? 0 : CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr,
                                       nullptr));
    } else {
      std::vector<cl_uint> seen(count);
      check(clEnqueueReadBuffer(queue, whole, CL_TRUE, first * 4, count * 4, seen.data(), 0, nullptr, nullptr));
      ASSERT_TRUE(std::ranges::equal(seen, expected)) << step;
    }
    check(clFinish(queue));
  }
  EXPECT_EQ(read<cl_uint>(whole), model);
}

TEST_F(BothDevices, ACardsKernelSeesWhatItsQueueReadIntoAMap) {
  const Buffer source = buffer<cl_uint>({7});
  const Buffer target = zeros(4);
  cl_command_queue card = queues_.front();
  void* mapped = create<void*>(clEnqueueMapBuffer, card, target, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr, nullptr);
  const auto gate = create<Event>(clCreateUserEvent, context_);
  cl_event before = gate;
  check(clEnqueueReadBuffer(card, source, CL_FALSE, 0, 4, mapped, 1, &before, nullptr));
  check(clEnqueueUnmapMemObject(card, target, mapped, 0, nullptr, nullptr));
  set_arguments(add_, target, 10);
  check(enqueue(card, add_, {{1}}));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(card));
  EXPECT_THAT(read<cl_uint>(target), ElementsAre(17));
}

TEST_F(BothDevices, WhatTheHostWritesToAMapOutlastsACardsKernelThatRanMeanwhile) {
  const Buffer words = zeros(8);
  cl_command_queue card = queues_.front();
  auto* mapped = static_cast<cl_uint*>(
      create<void*>(clEnqueueMapBuffer, card, words, CL_TRUE, CL_MAP_WRITE, 4, 4, 0, nullptr, nullptr));
  set_arguments(add_, words, 10);
  check(enqueue(card, add_, {{1}}));
  check(clFinish(card));
  *mapped = 7;
  check(clEnqueueUnmapMemObject(card, words, mapped, 0, nullptr, nullptr));
  check(clFinish(card));
  EXPECT_THAT(read<cl_uint>(words), ElementsAre(10, 7));
}

TEST_F(BothDevices, AWriteThatACardHasNoRoomForLeavesTheDataOnTheCpu) {
  const Buffer huge = zeros(query<cl_ulong>(clGetDeviceInfo, device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 4);
  cl_uint word = 7;
  check(clEnqueueWriteBuffer(queue_, huge, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr));
  word = 8;
  EXPECT_EQ(clEnqueueWriteBuffer(queues_.front(), huge, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr),
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
  check(clEnqueueReadBuffer(queue_, huge, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr));
  EXPECT_EQ(word, 7);
}

TEST_F(BothDevices, EventsCarryDataFromOneToTheOther) {
  const Buffer total = zeros(4);
  Event last;
  for (cl_uint turn = 0; turn < 9; ++turn) {
    set_arguments(add_, total, 1U << turn);
    cl_event event = nullptr;
    check(enqueue(queues_[turn % queues_.size()], add_, {{1}}, std::vector<cl_event>(turn != 0 ? 1 : 0, last), &event));
    last = Event(event);
  }
  cl_event handle = last;
  check(clWaitForEvents(1, &handle));
  EXPECT_THAT(read<cl_uint>(total), ElementsAre(511));
}

}  // namespace
}  // namespace teracl::test
