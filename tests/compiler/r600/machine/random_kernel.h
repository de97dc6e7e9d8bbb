#pragma once

// A random kernel that can be written as legal IR and evaluated on the host.

#include <array>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "compiler/r600/isa/chip.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace teracl::r600::test {

struct KernelShape {
  unsigned registers = 12;  // words that stay live throughout; a multiple of 4
  unsigned blocks = 20;
  unsigned operations_per_block = 4;  // at most
  unsigned loop_percent = 15;         // the chance that a block starts a loop
  // The first so many registers start as arguments and the next as the local id. They are computed only from each
  // other, and so are most conditions.
  unsigned shared_registers = 0;
};

// Each work-item has `item_words()` of heap 0, from `local id x item_words()` on. It starts with its registers in the
// first of them and ends by storing them there. It also has cells of local memory, and spills to the scratch window.
class RandomKernel {
 public:
  static constexpr unsigned kMemoryCells = 8;
  static constexpr unsigned kArguments = 160;
  static constexpr unsigned kSpillBytes = 4096;

  struct Operation {
    unsigned kind;
    unsigned result;
    std::array<unsigned, 3> sources;  // a register; past them, an argument; past those, one of `constants_`
  };

  struct Block {
    std::vector<Operation> operations;
    Operation condition;              // it takes the first target if this is not 0
    std::array<unsigned, 2> targets;  // only the first may lead backwards, and then only while there is fuel
  };

  RandomKernel(unsigned seed, const KernelShape& shape, const Chip& chip);

  [[nodiscard]] unsigned item_words() const { return registers_ + kMemoryCells; }
  [[nodiscard]] llvm::Function& build(llvm::Module& module) const;
  void evaluate(unsigned id, std::span<std::uint32_t> item, std::span<const std::uint32_t> arguments) const;

 private:
  [[nodiscard]] unsigned below(unsigned limit) { return random_() % limit; }
  [[nodiscard]] Operation random_operation(unsigned kinds, bool is_condition);

  std::mt19937 random_;
  unsigned registers_;
  unsigned shared_registers_;
  std::vector<std::uint32_t> constants_;
  std::vector<Block> blocks_;
};

}  // namespace teracl::r600::test
