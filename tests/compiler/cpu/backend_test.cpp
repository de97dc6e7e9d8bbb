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

TEST(CpuBackend, WithoutMaskRegistersOneRowInTheCachesFetchesNothingAhead) {
  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  const auto module = std::make_shared<const Module>(
      build("kernel void k(global int* p) { p[get_global_id(1) * 4096 + get_global_id(0)] += 1; }"));
  const Program program(module);
  // Fetching ahead is all that sets this kernel's code for large buffers apart.
  const auto fetches_ahead = [&](std::uint64_t rows, Footprint footprint) {
    KernelCompiler compiler(program, module->kernels.at(0), {});
    const auto code = [&](Footprint size) {
      return compiler.compile({.local_size = {64, rows, 1}, .footprint = size}, Choice::Likelier).object;
    };
    return code(footprint) != code(Footprint::Small);
  };
  bool& has_masks = const_cast<Host&>(host()).unit.has_mask_registers;
  const bool real = std::exchange(has_masks, false);
  EXPECT_FALSE(fetches_ahead(1, Footprint::Large));
  EXPECT_TRUE(fetches_ahead(4, Footprint::Large));
  EXPECT_TRUE(fetches_ahead(1, Footprint::Streamed));
  has_masks = real;
}

}  // namespace
}  // namespace teracl::compiler::cpu
