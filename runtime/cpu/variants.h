#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "compiler/cpu/backend.h"
#include "runtime/cpu/jit.h"
#include "runtime/cpu/trial.h"
#include "runtime/cpu/worker_pool.h"

namespace teracl::runtime::cpu {

// One way to run a variant.
struct Routine {
  Routine(const compiler::cpu::CompiledKernel& compiled, std::string_view kernel_name);

  compiler::cpu::ArenaSizes arenas;
  LoadedCode loaded;
};

struct Code {
  Code(compiler::cpu::Assumptions assumptions, const compiler::cpu::Variant& variant,
       const compiler::cpu::CompiledKernel& compiled, std::string_view kernel_name, compiler::cpu::Choice first_choice,
       std::chrono::nanoseconds wait_for_rival)
      : assumptions(std::move(assumptions)),
        variant(variant),
        first_choice(first_choice),
        first(compiled, kernel_name),
        trial(compiled.has_rival, wait_for_rival) {}

  compiler::cpu::Assumptions assumptions;
  compiler::cpu::Variant variant;
  compiler::cpu::Choice first_choice;
  Routine first;
  std::optional<Routine> rival;  // Set before `trial` starts to compare.
  Trial trial;
  std::vector<compiler::cpu::Tally> tallies;  // Those of which each thread needs a copy.
  WorkerPool::Cost cost;
};

// The recently used variants of a kernel, each compiled when first asked for. Thread-safe.
class Variants {
 public:
  using Assumptions = compiler::cpu::Assumptions;
  using Notice = std::function<void()>;

  Variants(const compiler::cpu::Program& program, const compiler::KernelInfo& info) : program_(program), info_(info) {}

  [[nodiscard]] compiler::cpu::KernelTraits traits(const Assumptions& assumptions) {
    const std::scoped_lock lock(mutex_);
    return family_for(assumptions).compiler.traits();
  }

  // `choose` turns the kernel's traits and tallies under those assumptions into the variant. `before_compiling` is
  // called ahead of each step that needs the compiler or its cache.
  template <typename Choose>
  [[nodiscard]] std::shared_ptr<Code> code_for(const Assumptions& assumptions, const Choose& choose,
                                               const Notice& before_compiling) {
    const std::scoped_lock lock(mutex_);
    Family& family = family_for(assumptions, before_compiling);
    return code_in(family, choose(family.compiler.traits(), family.compiler.tallies()), before_compiling);
  }

  // Throws nothing: the first routine can always go on.
  void serve_trial(Code& code, Trial::Duty duty) noexcept;

 private:
  struct Family {
    Assumptions assumptions;
    compiler::cpu::KernelCompiler compiler;
    std::vector<std::shared_ptr<Code>> codes{};
  };

  [[nodiscard]] Family& family_for(const Assumptions& assumptions, const Notice& before_compiling = [] {});
  [[nodiscard]] std::shared_ptr<Code> code_in(Family& family, const compiler::cpu::Variant& variant,
                                              const Notice& before_compiling) const;

  const compiler::cpu::Program& program_;
  const compiler::KernelInfo& info_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Family>> families_;
};

}  // namespace teracl::runtime::cpu
