#include "compiler/cpu/backend.h"

#include <gtest/gtest.h>

#include "compiler/cpu/host.h"
#include "compiler/debug.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler::cpu {
namespace {

// Whether the kernel needed no compiling.
bool finds_code(const std::shared_ptr<const Module>& module) {
  const Program program(module);
  return KernelCompiler(program, module->kernels.at(0), {}).compile({}, Choice::Likelier).was_cached;
}

TEST(CpuBackend, TakesTheCodeInABinaryOnlyOnTheSameKindOfProcessor) {
  if (debug_bypasses_cache()) GTEST_SKIP() << "TERACL_DEBUG bypasses the cache";
  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  const auto built = std::make_shared<const Module>(build("kernel void k(global int* p) { *p = 1; }"));
  EXPECT_FALSE(finds_code(built));
  const auto reloaded = [&] { return std::make_shared<const Module>(load_binary(save_binary(*built))); };
  EXPECT_TRUE(finds_code(reloaded()));
  std::string& features = const_cast<Host&>(host()).features;
  const std::string real = std::exchange(features, features + ",-xsave");
  EXPECT_FALSE(finds_code(reloaded()));
  features = real;
}

}  // namespace
}  // namespace teracl::compiler::cpu
