#include "compiler/large_stack.h"

#include <gmock/gmock.h>
#include <llvm/Support/ErrorHandling.h>

#include <cfenv>
#include <thread>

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

}  // namespace
}  // namespace teracl::compiler
