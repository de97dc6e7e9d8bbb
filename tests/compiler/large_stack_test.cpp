#include "compiler/large_stack.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/ErrorHandling.h>

#include <barrier>
#include <cfenv>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "compiler/limits.h"
#include "compiler/passes/lower_kernel.h"
#include "tests/compiler/address_space_limit.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler {
namespace {

TEST(LargeStack, HoldsMoreThanAnOrdinaryThread) {
  EXPECT_EQ(with_large_stack([] {
              std::array<volatile char, 32 << 20> bytes;
              bytes.front() = 1;
              bytes.back() = 2;
              return bytes.front() + bytes.back();
            }),
            3);
}

TEST(LargeStack, NestedWorkStaysOnTheThread) {
  run_on_large_stack(
      [] { EXPECT_EQ(with_large_stack([] { return std::this_thread::get_id(); }), std::this_thread::get_id()); });
}

TEST(LargeStack, RoundsToNearestWhateverTheHostDoes) {
  std::fesetround(FE_DOWNWARD);
  EXPECT_EQ(with_large_stack([] { return std::fegetround(); }), FE_TONEAREST);
  std::fesetround(FE_TONEAREST);
}

TEST(LargeStack, AFatalErrorInLlvmIsAFailedBuild) {
  EXPECT_THAT(failure_of([] { run_on_large_stack([] { llvm::reportFatalInternalError("cannot select"); }); }),
              testing::HasSubstr("cannot select"));
}

// Each runs out of address space while it holds an object, and says whether that was destroyed.
class ShortOfMemory : public testing::Test {
 protected:
  void SetUp() override {
    if (dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr)
      GTEST_SKIP() << "a sanitizer needs more address space";
  }

  static bool is_unwound_after(std::size_t bytes, const std::function<void()>& next_step) {
    bool is_unwound = false;
    std::optional<AddressSpaceLimit> limit;
    std::vector<char> block;
    EXPECT_THROW(run_on_large_stack([&] {
                   const llvm::scope_exit on_the_way_out([&] { is_unwound = true; });
                   limit.emplace(0);
                   block.reserve(bytes);
                   next_step();
                 }),
                 std::bad_alloc);
    EXPECT_TRUE(limit) << "the work never began";
    return is_unwound;
  }
};

TEST_F(ShortOfMemory, AStepEndsOnTheSpareAndTheNextDoesNotStart) {
  const std::string source = "kernel void k(global uint* p) { __TIME__; *p = 1; }  // That keeps it out of the cache.";
  const Module program = build(source);
  // More than a heap of the C library's holds, so it needs a mapping of its own.
  constexpr std::size_t kStepBytes = kSpareBytes * 5 / 8;
  EXPECT_TRUE(is_unwound_after(kStepBytes, [&] { static_cast<void>(compile_object(source)); }));
  EXPECT_TRUE(is_unwound_after(kStepBytes, [&] { static_cast<void>(lower_kernel(program, program.kernels[0], {})); }));
}

TEST_F(ShortOfMemory, AStepThatNeedsMoreThanTheSpareIsAbandoned) {
  EXPECT_FALSE(is_unwound_after(kMaxBlockBytes, [] {}));
}

// Allocates so much that the work is abandoned.
std::size_t ask_for_too_much() {
  static std::vector<char> block;
  block.reserve(kMaxBlockBytes + 1);
  return block.capacity();
}

TEST(AbandonedWork, GivesUpItsLocksAndNoOthers) {
  std::mutex mutex;
  std::mutex released;
  std::shared_mutex read;
  std::shared_mutex written;
  std::barrier turns(2);
  std::jthread other;
  EXPECT_THROW(run_on_large_stack([&] {
                 std::unique_lock first(released);
                 const std::scoped_lock second(mutex);
                 const std::shared_lock reader(read);
                 const std::scoped_lock writer(written);
                 first.unlock();
                 other = std::jthread([&] {
                   const std::scoped_lock taken(released);
                   turns.arrive_and_wait();
                   turns.arrive_and_wait();
                 });
                 turns.arrive_and_wait();
                 ask_for_too_much();
               }),
               CompileError);
  EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock));
  EXPECT_TRUE(std::unique_lock(read, std::try_to_lock));
  EXPECT_TRUE(std::unique_lock(written, std::try_to_lock));
  EXPECT_FALSE(std::unique_lock(released, std::try_to_lock));
  turns.arrive_and_wait();
}

TEST(AbandonedWork, LeavesAStaticVariableToBeInitialisedAgain) {
  const auto first_value = [](const std::function<std::size_t()>& make) {
    return with_large_stack([&] {
      static const std::size_t value = make();
      return value;
    });
  };
  EXPECT_THROW(static_cast<void>(first_value(ask_for_too_much)), CompileError);
  EXPECT_EQ(first_value([] { return 7; }), 7);
}

}  // namespace
}  // namespace teracl::compiler
