#include "compiler/large_stack.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/ErrorHandling.h>

#include <cfenv>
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

}  // namespace
}  // namespace teracl::compiler
