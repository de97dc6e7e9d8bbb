// A program of its own, since it replaces malloc for the whole process, and so for the driver.
#include <dlfcn.h>

#include <atomic>
#include <optional>

#include "tests/api/child_process.h"
#include "tests/api/fixture.h"
#include "tests/compiler/address_space_limit.h"

namespace {

// The allocation that takes this to zero fails.
std::atomic<long> allocations_left = 0;
// Whether all after it fail too.
std::atomic<bool> shortage_lasts = false;
std::atomic<int> requests_to_the_card = 0;

bool next_allocation_fails() {
  if (requests_to_the_card != 0) return false;
  long left = allocations_left;
  while (left > 0 && !allocations_left.compare_exchange_weak(left, left - 1)) continue;
  const bool fails = left == 1 || (left == 0 && shortage_lasts);
  if (fails) errno = ENOMEM;
  return fails;
}

}  // namespace

// The virtual card stands for hardware, which takes none of the host's memory, so its allocations never fail.
extern "C" [[gnu::visibility("default")]] int ioctl(int file, unsigned long request, void* argument) {
  static const auto next = reinterpret_cast<int (*)(int, unsigned long, void*)>(dlsym(RTLD_NEXT, "ioctl"));
  ++requests_to_the_card;
  const int result = next(file, request, argument);
  --requests_to_the_card;
  return result;
}

void* libc_malloc(std::size_t) asm("__libc_malloc");
void* libc_calloc(std::size_t, std::size_t) asm("__libc_calloc");
void* libc_realloc(void*, std::size_t) asm("__libc_realloc");
void* libc_aligned_alloc(std::size_t, std::size_t) asm("__libc_memalign");

#pragma GCC visibility push(default)
extern "C" void* malloc(std::size_t bytes) { return next_allocation_fails() ? nullptr : libc_malloc(bytes); }
extern "C" void* calloc(std::size_t count, std::size_t bytes) {
  return next_allocation_fails() ? nullptr : libc_calloc(count, bytes);
}
extern "C" void* realloc(void* block, std::size_t bytes) {
  return next_allocation_fails() ? nullptr : libc_realloc(block, bytes);
}
extern "C" void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  return next_allocation_fails() ? nullptr : libc_aligned_alloc(alignment, bytes);
}
#pragma GCC visibility pop

namespace teracl::test {
namespace {

using ::testing::AnyOf;

constexpr const char* kIncrement = "kernel void k(global uint* n) { ++n[get_global_id(0)]; }";

auto is_lack_of_memory() {
  return AnyOf(CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE,
               CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

class OutOfMemory : public ApiTest {
 protected:
  OutOfMemory() { context_ = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr); }

  // A short program's whole life, which allocates nothing itself. Gives the first error, or else checks its result.
  cl_int increment_once(cl_program program, cl_command_queue_properties order) const {
    cl_int code = CL_SUCCESS;
    const auto fails = [&](cl_int result) { return (code = result) != CL_SUCCESS; };
    std::array<cl_uint, 4> words{1, 2, 3, 4};
    const std::size_t items = words.size();
    const Queue queue(clCreateCommandQueue(context_, device_, order, &code));
    if (code != CL_SUCCESS) return code;
    const Buffer values(clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, sizeof words, words.data(), &code));
    if (code != CL_SUCCESS) return code;
    const Kernel kernel(clCreateKernel(program, "k", &code));
    if (code != CL_SUCCESS) return code;
    const Event gate(clCreateUserEvent(context_, &code));
    cl_mem argument = values;
    if (code != CL_SUCCESS || fails(clSetKernelArg(kernel, 0, sizeof(cl_mem), &argument))) return code;
    cl_event before = gate;
    cl_event after = nullptr;
    if (fails(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 1, &before, &after))) return code;
    const Event launched(after);
    EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_SUCCESS);
    code = clEnqueueReadBuffer(queue, values, CL_TRUE, 0, sizeof words, words.data(), 1, &after, nullptr);
    clFinish(queue);
    EXPECT_TRUE(code != CL_SUCCESS || words == (std::array<cl_uint, 4>{2, 3, 4, 5}));
    return code;
  }
};

TEST_F(OutOfMemory, AtAnyAllocationOfALaunchIsAnErrorCodeAndTheContextLives) {
  const Program program = program_from_source(kIncrement);
  build(program);
  for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    int refusals = 0;
    for (long failing = 1;; ++failing) {
      ASSERT_EQ(increment_once(program, order), CL_SUCCESS) << "after allocation " << failing - 1 << " failed";
      allocations_left = failing;
      const cl_int code = increment_once(program, order);
      if (allocations_left.exchange(0) > 0) break;
      EXPECT_THAT(code, AnyOf(CL_SUCCESS, is_lack_of_memory())) << failing;
      refusals += code != CL_SUCCESS ? 1 : 0;
    }
    EXPECT_GT(refusals, 5);
  }
}

TEST_F(OutOfMemory, ThatLastsAndComesBackOftenCostsTheDeviceNoMemory) {
  const Program program = program_from_source(kIncrement);
  build(program);
  ASSERT_EQ(increment_once(program, 0), CL_SUCCESS);
  for (long failing = 1, left = 0; left == 0; ++failing) {
    allocations_left = failing;
    shortage_lasts = true;
    const cl_int code = increment_once(program, 0);
    shortage_lasts = false;
    left = allocations_left.exchange(0);
    EXPECT_THAT(code, AnyOf(CL_SUCCESS, is_lack_of_memory())) << failing;
    ASSERT_EQ(increment_once(program, 0), CL_SUCCESS) << failing;
  }
}

TEST_F(OutOfMemory, AtAnyAllocationOfAContextsFirstBufferLeavesItUsable) {
  for (long failing = 1, left = 0; left == 0; ++failing) {
    const auto context = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    const auto queue = create<Queue>(clCreateCommandQueue, context, device_, 0);
    const auto write_and_read = [&] {
      cl_uint word = 42;
      cl_int code = CL_SUCCESS;
      const Buffer buffer(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof word, &word, &code));
      word = 0;
      if (code == CL_SUCCESS) code = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr);
      EXPECT_TRUE(code != CL_SUCCESS || word == 42);
      return code;
    };
    allocations_left = failing;
    const cl_int code = write_and_read();
    left = allocations_left.exchange(0);
    EXPECT_THAT(code, AnyOf(CL_SUCCESS, CL_OUT_OF_HOST_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE)) << failing;
    ASSERT_EQ(write_and_read(), CL_SUCCESS) << failing;
  }
}

TEST_F(OutOfMemory, AtAnyAllocationOfABarrierLeavesTheQueueUsable) {
  const auto queue = create<Queue>(clCreateCommandQueue, context_, device_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const auto word = create<Buffer>(clCreateBuffer, context_, 0, 4, nullptr);
  for (long failing = 1, left = 0; left == 0; ++failing) {
    const auto gate = create<Event>(clCreateUserEvent, context_);
    cl_event before = gate;
    allocations_left = failing;
    const cl_int code = clEnqueueBarrierWithWaitList(queue, 1, &before, nullptr);
    left = allocations_left.exchange(0);
    EXPECT_THAT(code, AnyOf(CL_SUCCESS, is_lack_of_memory())) << failing;
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    clFinish(queue);
    cl_uint value = 0;
    ASSERT_EQ(clEnqueueReadBuffer(queue, word, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_SUCCESS) << failing;
  }
}

TEST_F(OutOfMemory, InAMapLeavesNoMapAndNoEvent) {
  const auto word = create<Buffer>(clCreateBuffer, context_, 0, 4, nullptr);
  const auto queue = create<Queue>(clCreateCommandQueue, context_, device_, 0);
  for (long failing = 1, left = 0; left == 0; ++failing) {
    cl_event handle = nullptr;
    cl_int code = CL_SUCCESS;
    allocations_left = failing;
    clEnqueueMapBuffer(queue, word, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr, &handle, &code);
    left = allocations_left.exchange(0);
    const Event event(handle);
    EXPECT_THAT(code, AnyOf(CL_SUCCESS, is_lack_of_memory())) << failing;
    EXPECT_EQ(handle != nullptr, code == CL_SUCCESS) << failing;
    EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, word, CL_MEM_MAP_COUNT) != 0, code == CL_SUCCESS) << failing;
  }
}

TEST_F(OutOfMemory, InAnUnmapKeepsWhatTheHostWrote) {
  const auto queue = create<Queue>(clCreateCommandQueue, context_, device_, 0);
  const auto word = create<Buffer>(clCreateBuffer, context_, 0, 4, nullptr);
  auto* mapped = static_cast<cl_uint*>(
      create<void*>(clEnqueueMapBuffer, queue, word, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr, nullptr));
  *mapped = 42;
  allocations_left = 1;
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, word, mapped, 0, nullptr, nullptr), CL_OUT_OF_HOST_MEMORY);
  check(clEnqueueUnmapMemObject(queue, word, mapped, 0, nullptr, nullptr));
  cl_uint value = 0;
  check(clEnqueueReadBuffer(queue, word, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr));
  EXPECT_EQ(value, 42);
}

class ShortageInABuild : public OutOfMemory {
 protected:
  // Its kernel is new to the cache, so the back end runs too.
  Program fresh_program() {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    return program_from_source(fmt::format("constant long fresh_{} = 0; {}", now, kIncrement));
  }

  cl_int build_and_launch(cl_program program) const {
    const cl_int code = clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
    return code == CL_SUCCESS ? increment_once(program, 0) : code;
  }

  // They serve as exit codes, and differ from those of a child that is ended early.
  enum class Outcome : std::uint8_t { Refused = 10, Survived, NotReached };

  // Fails that allocation of a build and its launch, and then does them again without a shortage.
  Outcome fail_and_retry(long failing, bool lasts) {
    const Program program = fresh_program();
    allocations_left = failing;
    shortage_lasts = lasts;
    const cl_int code = build_and_launch(program);
    shortage_lasts = false;
    const bool was_reached = allocations_left.exchange(0) == 0;
    if (code == CL_SUCCESS) return was_reached ? Outcome::Survived : Outcome::NotReached;
    EXPECT_TRUE(was_reached) << "the code was " << code;
    EXPECT_THAT(code, is_lack_of_memory()) << failing;
    EXPECT_NE(query<cl_build_status>(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_STATUS),
              CL_BUILD_IN_PROGRESS);
    EXPECT_EQ(build_and_launch(program), CL_SUCCESS) << failing;
    return Outcome::Refused;
  }
};

TEST_F(ShortageInABuild, IsAnErrorCodeAndTheProgramCanBeBuiltAgain) {
  ASSERT_EQ(build_and_launch(fresh_program()), CL_SUCCESS);
  for (const bool lasts : {false, true}) {
    int refusals = 0;
    for (long failing = 1; !HasFailure(); failing += 1 + std::min(failing / 20, 40L)) {
      const Outcome outcome = fail_and_retry(failing, lasts);
      if (outcome == Outcome::NotReached) break;
      refusals += outcome == Outcome::Refused ? 1 : 0;
    }
    EXPECT_GT(refusals, 0);
  }
}

// GoogleTest runs a suite of such a name first, so each child meets a compiler that has set up none of its tables.
using FirstBuildDeathTest = ShortageInABuild;

TEST_F(FirstBuildDeathTest, ThatRunsOutOfMemoryCanBeBuiltAgain) {
  const auto is = [](Outcome outcome) { return testing::ExitedWithCode(static_cast<int>(outcome)); };
  int refusals = 0;
  for (long failing = 1;; failing += 29) {
    const int status = status_of_child([&] {
      context_ = create<Context>(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
      const Outcome outcome = fail_and_retry(failing, true);
      return HasFailure() ? 100 : static_cast<int>(outcome);
    });
    if (is(Outcome::NotReached)(status)) break;
    if (is(Outcome::Survived)(status)) continue;
    ASSERT_TRUE(is(Outcome::Refused)(status)) << "allocation " << failing << " gave the wait status " << status;
    ++refusals;
  }
  EXPECT_GT(refusals, 0);
}

TEST_F(OutOfMemory, AtAnyAllocationOfLoadingOrUnloadingCodeIsAnErrorCode) {
  // The first round, in which nothing fails, fills the cache.
  for (long failing = 0; failing <= 1 || allocations_left.exchange(0) == 0; ++failing) {
    Program program = program_from_source(kIncrement);
    build(program);
    allocations_left = failing;
    const cl_int code = increment_once(program, 0);
    program.reset();
    if (code != CL_SUCCESS) EXPECT_THAT(code, is_lack_of_memory()) << failing;
  }
}

TEST_F(OutOfMemory, UnderALimitOnAddressSpaceRefusesBuffersAndBuildsUntilThereIsRoom) {
  const Program program = program_from_source(kIncrement);
  build(program);
  ASSERT_EQ(increment_once(program, 0), CL_SUCCESS);
  const Program unbuilt = program_from_source(kIncrement);
  const auto queue = create<Queue>(clCreateCommandQueue, context_, device_, 0);
  std::optional<compiler::AddressSpaceLimit> limit(100 << 20);
  cl_int code = CL_SUCCESS;
  const Buffer large(clCreateBuffer(context_, 0, 200 << 20, nullptr, &code));
  const cl_uint word = 1;
  if (code == CL_SUCCESS) code = clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr);
  const cl_int build_code = clBuildProgram(unbuilt, 0, nullptr, nullptr, nullptr, nullptr);
  const cl_int small_code = increment_once(program, 0);
  limit.reset();

  EXPECT_THAT(code, is_lack_of_memory());
  EXPECT_THAT(build_code, AnyOf(CL_SUCCESS, is_lack_of_memory()));
  EXPECT_EQ(small_code, CL_SUCCESS);
  build(unbuilt);
  EXPECT_EQ(increment_once(unbuilt, 0), CL_SUCCESS);
}

}  // namespace
}  // namespace teracl::test
