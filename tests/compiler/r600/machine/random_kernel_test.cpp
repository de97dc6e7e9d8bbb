// Random kernels must compute on the virtual card what they compute on the host.

#include <gtest/gtest.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "compiler/r600/abi.h"
#include "compiler/r600/legalize/merge_items.h"
#include "compiler/r600/machine/machine.h"
#include "kmd_shim/virtual/shader/shader_core.h"
#include "tests/compiler/r600/machine/random_kernel.h"

namespace teracl::r600::test {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr unsigned kItems = 64;

// One group on a shader core, with heap 0, the scratch window and the return buffer bound as the ABI says.
void run_on_card(const Chip& chip, unsigned threads, MachineCode code, Words arguments, Words& heap) {
  constexpr std::uint32_t kBufferRatInfo = 0x04104134;
  constexpr std::uint32_t kIdentitySelect = 0x3440;
  constexpr std::uint32_t kUncached = 4;
  Words scratch(kItems * RandomKernel::kSpillBytes / 4);
  Words returns(2 * 256 * 64);
  std::vector<vgpu::MappedBuffer> buffers;
  const auto map = [&](Words& words) {
    buffers.push_back({(buffers.size() + 1) << 24, std::as_writable_bytes(std::span(words))});
    return static_cast<std::uint32_t>(buffers.back().address);
  };
  vgpu::Dispatch dispatch{.groups = {1, 1, 1}, .group_size = {threads, 1, 1}, .buffers = {}};
  const auto bind = [&](unsigned resource, unsigned stride, std::uint32_t flags) {
    dispatch.resources[resource] = {static_cast<std::uint32_t>(buffers.back().address),
                                    static_cast<std::uint32_t>(buffers.back().bytes.size() - 1),
                                    stride << 8,
                                    kIdentitySelect | flags,
                                    0,
                                    0,
                                    0,
                                    3U << 30};
  };
  const std::uint32_t return_address = map(returns);
  bind(abi::kReturnResource, 4, kUncached);
  for (const auto& [window, words] :
       {std::pair(abi::Window::Heap0, &heap), std::pair(abi::Window::Scratch, &scratch)}) {
    dispatch.rats[abi::rat(window)] = {.base = map(*words) >> 8,
                                       .info = kBufferRatInfo,
                                       .dim = static_cast<std::uint32_t>(words->size() - 1),
                                       .immediate_base = return_address >> 8};
    dispatch.target_mask |= 0xFU << (4 * abi::rat(window));
    bind(abi::cached_resource(window), 1, 0);
    bind(abi::uncached_resource(window), 1, kUncached);
  }
  arguments.resize(1024);
  dispatch.constant_buffers[abi::kArgumentBank] = {map(arguments) >> 8, 16};
  dispatch.program_start = map(code.words) >> 8;
  dispatch.program_resources = code.gprs | code.stack_size << 8 | 1 << 21;
  dispatch.lds_alloc = kItems * RandomKernel::kMemoryCells | ((threads + chip.wave_size - 1) / chip.wave_size) << 14;
  dispatch.buffers = buffers;
  vgpu::ShaderCore core(chip, {.threads = 1});
  core.run(dispatch);
  core.end_submission();
}

class RandomKernels : public testing::TestWithParam<const char*> {
 protected:
  // Returns how many spilled. GoogleTest's seed, 0 unless it shuffles, moves on to other kernels.
  static unsigned check(unsigned count, const KernelShape& shape, unsigned max_gprs = 120,
                        unsigned items_per_thread = 1) {
    const Chip& chip = *find_chip(GetParam());
    const unsigned first = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * count : 0;
    unsigned spilled = 0;
    for (unsigned seed = first; seed < first + count && !HasFailure(); ++seed) {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      const RandomKernel kernel(seed, shape, chip);
      llvm::LLVMContext context;
      llvm::Module module("random", context);
      llvm::Function& single = kernel.build(module);
      llvm::Function& function =
          items_per_thread == 1
              ? single
              : *legalize::merge_items(
                    single, {seed % 2 == 0 ? Merging::Neighbours : Merging::Spread, items_per_thread}, kItems);
      if (llvm::verifyFunction(function, &llvm::errs())) throw std::logic_error("the IR is invalid");
      const MachineCode code =
          generate_machine_code(function, chip, {.max_gprs = max_gprs, .favours_latency = seed % 3 != 0});
      EXPECT_FALSE(llvm::verifyFunction(function, &llvm::errs()));
      EXPECT_LE(code.gprs, max_gprs);
      EXPECT_LE(code.spill_bytes, RandomKernel::kSpillBytes);
      spilled += code.spill_bytes != 0 ? 1 : 0;

      std::mt19937 random(seed);
      Words arguments(RandomKernel::kArguments);
      Words heap(kItems * kernel.item_words());
      std::ranges::generate(arguments, std::ref(random));
      std::ranges::generate(heap, std::ref(random));
      Words expected = heap;
      for (unsigned item = 0; item < kItems; ++item) {
        kernel.evaluate(item, std::span(expected).subspan(item * kernel.item_words(), kernel.item_words()), arguments);
      }
      run_on_card(chip, kItems / items_per_thread, code, arguments, heap);
      EXPECT_EQ(heap, expected);
    }
    return spilled;
  }
};

TEST_P(RandomKernels, StraightLine) { check(30, {.registers = 16, .blocks = 1, .operations_per_block = 200}); }

TEST_P(RandomKernels, ShortBranches) { check(100, {.registers = 4, .blocks = 12, .operations_per_block = 1}); }

TEST_P(RandomKernels, TangledLoops) { check(60, {.registers = 8, .blocks = 30, .loop_percent = 30}); }

TEST_P(RandomKernels, DeepNesting) { check(6, {.registers = 8, .blocks = 400, .loop_percent = 2}); }

TEST_P(RandomKernels, SpillsFromFewRegisters) {
  EXPECT_EQ(check(30, {.registers = 64, .blocks = 12, .operations_per_block = 12}, 14), 30U);
}

TEST_P(RandomKernels, SpillsFromManyRegisters) {
  EXPECT_EQ(check(3, {.registers = 300, .blocks = 8, .operations_per_block = 150}, 60), 3U);
}

TEST_P(RandomKernels, MergedItemsThatPartOften) {
  check(20, {.registers = 8, .blocks = 14, .loop_percent = 25}, 120, 2);
}

TEST_P(RandomKernels, MergedItemsThatShareMostBranches) {
  check(40, {.registers = 8, .blocks = 8, .loop_percent = 25, .shared_registers = 3}, 120, 4);
}

// One chip for each combination of slots, doubles, wave size and stack erratum.
INSTANTIATE_TEST_SUITE_P(Chips, RandomKernels, testing::Values("cayman", "cypress", "barts", "cedar"),
                         [](const auto& chip) { return std::string(chip.param); });

}  // namespace
}  // namespace teracl::r600::test
