#include "compiler/large_stack.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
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

// Either job needs far less than is left, so no allocation fails.
TEST(LargeStack, ACompilationStopsBetweenStepsWhileMemoryIsLeft) {
  if (dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr)
    GTEST_SKIP() << "a sanitizer needs more address space";
  std::string source = "kernel void k(global uint* p) { uint a = *p; // __TIME__ keeps it out of the cache.\n__TIME__;";
  for (int line = 0; line < 25'000; ++line) source += "a = a * a + p[a];\n";
  source += "*p = a; }";
  const Module program = build(source);
  const auto when_memory_is_short = [](const auto& job) {
    run_on_large_stack([&] {
      const AddressSpaceLimit limit(kSpareBytes * 3 / 4);
      static_cast<void>(job());
    });
  };
  EXPECT_THROW(when_memory_is_short([&] { return compile_object(source); }), std::bad_alloc);
  EXPECT_THROW(when_memory_is_short([&] { return lower_kernel(program, program.kernels[0], {}); }), std::bad_alloc);
}

}  // namespace
}  // namespace teracl::compiler
