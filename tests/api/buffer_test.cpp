#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "tests/api/fixture.h"

namespace teracl::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Bytes = std::vector<cl_uchar>;
using Triple = std::array<std::size_t, 3>;

constexpr const char* kIncrement = "kernel void k(global int* n) { ++n[get_global_id(0)]; }";

Bytes counting(std::size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 1);
  return bytes;
}

struct Rectangle {
  Triple origin;
  std::size_t row_pitch;
  std::size_t slice_pitch;

  [[nodiscard]] std::vector<std::size_t> offsets(const Triple& region) const {
    std::vector<std::size_t> all;
    for (std::size_t z = origin[2]; z < origin[2] + region[2]; ++z) {
      for (std::size_t y = origin[1]; y < origin[1] + region[1]; ++y) {
        for (std::size_t x = origin[0]; x < origin[0] + region[0]; ++x)
          all.push_back(z * slice_pitch + y * row_pitch + x);
      }
    }
    return all;
  }
};

class Buffers : public ApiTest {
 protected:
  static Buffer part(cl_mem whole, cl_buffer_region region) {
    return create<Buffer>(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }
  cl_int* map(cl_mem buffer, cl_map_flags flags, std::size_t offset, std::size_t size) {
    return static_cast<cl_int*>(
        create<void*>(clEnqueueMapBuffer, queue_, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr));
  }
  cl_int unmap(cl_mem buffer, void* pointer) {
    return clEnqueueUnmapMemObject(queue_, buffer, pointer, 0, nullptr, nullptr);
  }
};

TEST_F(Buffers, HoldZerosWhereOthersHeldData) {
  for (const std::size_t size : {1, 100, 4096, 300'000, 1'100'000}) {
    EXPECT_EQ(read<cl_uchar>(buffer(Bytes(size, 0xAB))), Bytes(size, 0xAB));
    EXPECT_EQ(read<cl_uchar>(zeros(size)), Bytes(size));
  }
}

TEST_F(Buffers, RefuseBadFlagsSizesAndRanges) {
  cl_int word = 0;
  EXPECT_EQ(refusal(clCreateBuffer, context_, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);
  EXPECT_EQ(refusal(clCreateBuffer, context_, 0, 4, &word), CL_INVALID_HOST_PTR);
  EXPECT_EQ(refusal(clCreateBuffer, context_, 0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  const Buffer whole = zeros(256);
  EXPECT_EQ(clEnqueueReadBuffer(queue_, whole, CL_TRUE, SIZE_MAX, 4, &word, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueFillBuffer(queue_, whole, &word, 4, 2, 8, 0, nullptr, nullptr), CL_INVALID_VALUE);
  for (const auto& [region, code] : {std::pair{cl_buffer_region{128, SIZE_MAX - 100}, CL_INVALID_VALUE},
                                     {{4, 4}, CL_MISALIGNED_SUB_BUFFER_OFFSET},
                                     {{0, 0}, CL_INVALID_BUFFER_SIZE}}) {
    EXPECT_EQ(refusal(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region), code);
  }
  const auto hidden = create<Buffer>(clCreateBuffer, context_, CL_MEM_HOST_NO_ACCESS, 4, nullptr);
  EXPECT_EQ(clEnqueueReadBuffer(queue_, hidden, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr), CL_INVALID_OPERATION);
  const auto elsewhere = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
  const auto foreign = create<Buffer>(clCreateBuffer, elsewhere, 0, 4, nullptr);
  EXPECT_EQ(clEnqueueCopyBuffer(queue_, whole, foreign, 0, 0, 4, 0, nullptr, nullptr), CL_INVALID_CONTEXT);
}

TEST_F(Buffers, FillWithPatternsOfEverySize) {
  for (std::size_t size = 1; size <= 128; size *= 2) {
    const Bytes pattern = counting(size);
    const Buffer target = zeros(size * 7);
    check(clEnqueueFillBuffer(queue_, target, pattern.data(), size, size, size * 5, 0, nullptr, nullptr));
    Bytes expected(size * 7);
    for (std::size_t at = size; at < size * 6; ++at) expected[at] = pattern[at % size];
    EXPECT_EQ(read<cl_uchar>(target), expected) << size;
  }
}

TEST_F(Buffers, RectanglesMoveExactlyTheirBytes) {
  std::mt19937 random(1);
  const auto below = [&](std::size_t limit) -> std::size_t { return random() % limit; };
  constexpr std::size_t kSize = 1024;
  for (int round = 0; round < 40; ++round) {
    const Triple region{1 + below(7), 1 + below(3), 1 + below(3)};
    const auto pick = [&] {
      const std::size_t row = region[0] + below(9);
      return Rectangle{{below(5), below(3), below(3)}, row, row * (region[1] + below(3))};
    };
    const Rectangle from = pick();
    const Rectangle to = pick();
    const Bytes source = counting(kSize);
    Bytes expected(kSize);
    const auto sources = from.offsets(region);
    const auto targets = to.offsets(region);
    for (std::size_t at = 0; at < sources.size(); ++at) expected[targets[at]] = source[sources[at]];

    const Buffer copied = zeros(kSize);
    const Buffer written = zeros(kSize);
    Bytes fetched(kSize);
    check(clEnqueueCopyBufferRect(queue_, buffer(source), copied, from.origin.data(), to.origin.data(), region.data(),
                                  from.row_pitch, from.slice_pitch, to.row_pitch, to.slice_pitch, 0, nullptr, nullptr));
    check(clEnqueueWriteBufferRect(queue_, written, CL_FALSE, to.origin.data(), from.origin.data(), region.data(),
                                   to.row_pitch, to.slice_pitch, from.row_pitch, from.slice_pitch, source.data(), 0,
                                   nullptr, nullptr));
    check(clEnqueueReadBufferRect(queue_, buffer(source), CL_TRUE, from.origin.data(), to.origin.data(), region.data(),
                                  from.row_pitch, from.slice_pitch, to.row_pitch, to.slice_pitch, fetched.data(), 0,
                                  nullptr, nullptr));
    ASSERT_EQ(fetched, expected);
    ASSERT_EQ(read<cl_uchar>(copied), expected);
    ASSERT_EQ(read<cl_uchar>(written), expected);
  }
}

TEST_F(Buffers, ACopyWithinOneIsRefusedExactlyWhenItSharesAByte) {
  const Buffer target = zeros(512);
  const Triple region{3, 2, 2};
  const Rectangle from{{2, 1, 0}, 8, 32};
  for (std::size_t start = 0; start < 64; ++start) {
    const Rectangle to{{start, 0, 0}, 8, 32};
    const auto sources = from.offsets(region);
    const bool shares = std::ranges::find_first_of(sources, to.offsets(region)) != sources.end();
    EXPECT_EQ(clEnqueueCopyBufferRect(queue_, target, target, from.origin.data(), to.origin.data(), region.data(), 8,
                                      32, 8, 32, 0, nullptr, nullptr),
              shares ? CL_MEM_COPY_OVERLAP : CL_SUCCESS)
        << start;
  }
  EXPECT_EQ(
      clEnqueueCopyBuffer(queue_, part(target, {0, 256}), part(target, {128, 256}), 130, 0, 4, 0, nullptr, nullptr),
      CL_MEM_COPY_OVERLAP);
}

TEST_F(Buffers, ASubBufferIsAWindowThatKeepsItsParent) {
  Buffer whole = zeros(512);
  const Buffer window = part(whole, {128, 8});
  launch(kernel(kIncrement), {{2}}, window);
  std::vector<cl_int> expected(128);
  expected[32] = expected[33] = 1;
  EXPECT_EQ(read<cl_int>(whole), expected);
  whole.reset();
  EXPECT_THAT(read<cl_int>(window), ElementsAre(1, 1));
}

TEST_F(Buffers, MapsShowResultsAndTakeChanges) {
  const Buffer numbers = buffer<cl_int>({1, 2, 3, 4});
  const Kernel increment = kernel(kIncrement);
  launch(increment, {{4}}, numbers);
  cl_int* middle = map(numbers, CL_MAP_READ | CL_MAP_WRITE, 4, 8);
  EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, numbers, CL_MEM_MAP_COUNT), 1);
  middle[1] = middle[0] * 10;
  check(unmap(numbers, middle));
  EXPECT_EQ(unmap(numbers, middle), CL_INVALID_VALUE);
  cl_int* last = map(numbers, CL_MAP_WRITE_INVALIDATE_REGION, 12, 4);
  *last = 99;
  check(unmap(numbers, last));
  launch(increment, {{4}}, numbers);
  EXPECT_THAT(read<cl_int>(numbers), ElementsAre(3, 4, 31, 100));
}

TEST_F(Buffers, AHostPointerOfAnyAlignmentIsWhereMapsShowIt) {
  alignas(128) std::array<cl_int, 257> host{};
  const auto numbers = create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, 1024, &host[1]);
  launch(kernel("kernel void k(global int16* n) { n[get_global_id(0)] += 5; }"), {{16}}, numbers);
  if (!on_gpu()) EXPECT_EQ(host[256], 5) << "the CPU works in place";
  EXPECT_EQ(map(numbers, CL_MAP_READ, 0, 1024), &host[1]);
  EXPECT_EQ(host[0], 0);
  EXPECT_THAT(std::span(host).subspan(1), Each(5));
}

TEST_F(Buffers, DestructorCallbacksRunNewestFirstAfterTheLastCommand) {
  static std::string calls;
  calls.clear();
  Buffer numbers = zeros(4);
  check(clSetMemObjectDestructorCallback(numbers, [](cl_mem, void*) { calls += 'a'; }, nullptr));
  check(clSetMemObjectDestructorCallback(numbers, [](cl_mem, void*) { calls += 'b'; }, nullptr));
  const auto gate = create<Event>(clCreateUserEvent, context_);
  const Kernel increment = kernel(kIncrement);
  set_arguments(increment, numbers);
  check(enqueue(queue_, increment, {{1}}, {gate}));
  numbers.reset();
  EXPECT_EQ(calls, "");
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue_));
  EXPECT_EQ(calls, "ba");
  EXPECT_EQ(enqueue(queue_, increment, {{1}}), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Buffers, SharedVirtualMemoryHoldsTheHostsPointers) {
  struct Node {
    Node* next;
    cl_long value;
  };
  auto* nodes = static_cast<Node*>(clSVMAlloc(context_, CL_MEM_SVM_FINE_GRAIN_BUFFER, 3 * sizeof(Node), 0));
  ASSERT_EQ(nodes != nullptr, query<cl_bitfield>(clGetDeviceInfo, device_, CL_DEVICE_SVM_CAPABILITIES) != 0);
  if (nodes == nullptr) return;
  nodes[0] = {nullptr, 1};
  nodes[1] = {&nodes[2], 20};
  nodes[2] = {&nodes[0], 300};
  const Kernel sum = kernel(R"(struct Node { global struct Node* next; long value; };
      kernel void k(global struct Node* first) {
        for (global struct Node* n = first->next; n; n = n->next) first->value += n->value; })",
                            "-cl-std=CL3.0");
  check(clSetKernelArgSVMPointer(sum, 0, &nodes[1]));
  launch(sum, {{1}});
  EXPECT_EQ(nodes[1].value, 321);
  EXPECT_EQ(refusal(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, 3 * sizeof(Node), &nodes[1]),
            CL_INVALID_BUFFER_SIZE);
  clSVMFree(context_, nodes);
  EXPECT_EQ(enqueue(queue_, sum, {{1}}), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Buffers, AKernelAndTheHostShareAnAtomicCounter) {
  const auto sharing = query<cl_bitfield>(clGetDeviceInfo, device_, CL_DEVICE_SVM_CAPABILITIES);
  if ((sharing & CL_DEVICE_SVM_ATOMICS) == 0) GTEST_SKIP() << "the device has no shared atomics";
  constexpr int kAdditions = 1 << 16;
  auto* counter = static_cast<int*>(clSVMAlloc(context_, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0));
  *counter = 0;
  const Kernel add = kernel(R"(kernel void k(global atomic_int* counter) {
      atomic_fetch_add_explicit(counter, 1, memory_order_relaxed, memory_scope_all_svm_devices); })",
                            "-cl-std=CL3.0");
  check(clSetKernelArgSVMPointer(add, 0, counter));
  check(enqueue(queue_, add, {{kAdditions}}));
  check(clFlush(queue_));
  for (int count = 0; count < kAdditions; ++count) ++std::atomic_ref(*counter);
  check(clFinish(queue_));
  EXPECT_EQ(*counter, 2 * kAdditions);
  clSVMFree(context_, counter);
}

TEST_F(Buffers, TheHostSeesASharedAtomicWhileItsKernelRuns) {
  const auto sharing = query<cl_bitfield>(clGetDeviceInfo, device_, CL_DEVICE_SVM_CAPABILITIES);
  if ((sharing & CL_DEVICE_SVM_ATOMICS) == 0) GTEST_SKIP() << "the device has no shared atomics";
  const auto allocate = [&] {
    return static_cast<int*>(clSVMAlloc(context_, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0));
  };
  int* call = allocate();
  int* reply = allocate();
  const Buffer call_as_buffer = create<Buffer>(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, 4, call);
  const Kernel ask = kernel(R"(kernel void k(global atomic_int* call, global atomic_int* reply) {
      atomic_fetch_add_explicit(call, 1, memory_order_relaxed, memory_scope_all_svm_devices);
      while (atomic_load_explicit(reply, memory_order_relaxed, memory_scope_all_svm_devices) == 0) {} })",
                            "-cl-std=CL3.0");
  check(clSetKernelArgSVMPointer(ask, 1, reply));
  for (const bool is_buffer : {false, true}) {
    *call = *reply = 0;
    is_buffer ? set_arguments(ask, call_as_buffer) : check(clSetKernelArgSVMPointer(ask, 0, call));
    const std::jthread host([&] {
      const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
      while (std::atomic_ref(*call) == 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
      EXPECT_EQ(std::atomic_ref(*call).load(), 1) << is_buffer;
      std::atomic_ref(*reply).store(1);
    });
    launch(ask, {{1}});
  }
  clSVMFree(context_, call);
  clSVMFree(context_, reply);
}

TEST_F(Buffers, AnEmptyFillOfSharedMemoryWritesNothing) {
  auto* word = static_cast<int*>(clSVMAlloc(context_, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
  if (word == nullptr) GTEST_SKIP() << "the device has no shared virtual memory";
  *word = 1;
  const int pattern = 2;
  check(clEnqueueSVMMemFill(queue_, word, &pattern, sizeof pattern, 0, 0, nullptr, nullptr));
  check(clFinish(queue_));
  EXPECT_EQ(*word, 1);
  clSVMFree(context_, word);
}

TEST_F(Buffers, AnUnmapKeepsTheMapForTheTransfersBeforeIt) {
  for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_READ | CL_MAP_WRITE}) {
    Buffer pinned = buffer<cl_uint>({7});
    const Buffer target = zeros(4);
    std::atomic<bool> is_gone = false;
    check(clSetMemObjectDestructorCallback(
        pinned, [](cl_mem, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &is_gone));
    void* mapped = create<void*>(clEnqueueMapBuffer, queue_, pinned, CL_TRUE, flags, 0, 4, 0, nullptr, nullptr);
    const auto gate = create<Event>(clCreateUserEvent, context_);
    cl_event before = gate;
    check(clEnqueueWriteBuffer(queue_, target, CL_FALSE, 0, 4, mapped, 1, &before, nullptr));
    check(clEnqueueUnmapMemObject(queue_, pinned, mapped, 0, nullptr, nullptr));
    pinned.reset();
    EXPECT_FALSE(is_gone);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_EQ(read<cl_uint>(target).front(), 7);
    EXPECT_TRUE(is_gone);
  }
}

}  // namespace
}  // namespace teracl::test
