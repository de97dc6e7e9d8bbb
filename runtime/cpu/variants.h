#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "compiler/cpu/backend.h"
#include "runtime/cpu/jit.h"
#include "runtime/cpu/worker_pool.h"

namespace teracl::runtime::cpu {

struct Code {
  Code(const compiler::cpu::Variant& variant, const compiler::cpu::CompiledKernel& compiled)
      : variant(variant), arenas(compiled.arenas), loaded(compiled.object) {}

  compiler::cpu::Variant variant;
  compiler::cpu::ArenaSizes arenas;
  LoadedCode loaded;
  std::vector<compiler::cpu::Tally> tallies;  // Those of which each thread needs a copy.
  WorkerPool::Cost cost;
};

// The recently used variants of a kernel, each compiled when first asked for. Thread-safe.
class Variants {
 public:
  using Assumptions = compiler::cpu::Assumptions;

  Variants(const compiler::cpu::Program& program, const compiler::KernelInfo& info) : program_(program), info_(info) {}

  [[nodiscard]] compiler::cpu::KernelTraits traits(const Assumptions& assumptions) {
    const std::scoped_lock lock(mutex_);
    return family_for(assumptions).compiler.traits();
  }

  // `choose` turns the kernel's traits and tallies under those assumptions into the variant.
  template <typename Choose>
  [[nodiscard]] std::shared_ptr<Code> code_for(const Assumptions& assumptions, const Choose& choose) {
    const std::scoped_lock lock(mutex_);
    Family& family = family_for(assumptions);
    return code_in(family, choose(family.compiler.traits(), family.compiler.tallies()));
  }

 private:
  struct Family {
    Assumptions assumptions;
    compiler::cpu::KernelCompiler compiler;
    std::vector<std::shared_ptr<Code>> codes{};
  };

  [[nodiscard]] Family& family_for(const Assumptions& assumptions);
  [[nodiscard]] std::shared_ptr<Code> code_in(Family& family, const compiler::cpu::Variant& variant) const;

  const compiler::cpu::Program& program_;
  const compiler::KernelInfo& info_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Family>> families_;
};

}  // namespace teracl::runtime::cpu
