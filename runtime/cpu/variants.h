#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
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
  WorkerPool::Cost cost;
};

// The recently used variants of a kernel, each compiled when first asked for. Thread-safe.
class Variants {
 public:
  Variants(const compiler::cpu::Program& program, const compiler::KernelInfo& info, bool disjoint_arguments)
      : program_(program), info_(info), disjoint_arguments_(disjoint_arguments) {}

  [[nodiscard]] const compiler::cpu::KernelTraits& traits();
  [[nodiscard]] std::shared_ptr<Code> code_for(const compiler::cpu::Variant& variant);

 private:
  [[nodiscard]] compiler::cpu::KernelCompiler& compiler();

  const compiler::cpu::Program& program_;
  const compiler::KernelInfo& info_;
  bool disjoint_arguments_;

  std::mutex mutex_;
  std::optional<compiler::cpu::KernelCompiler> compiler_;
  std::atomic<bool> has_compiler_ = false;
  std::vector<std::shared_ptr<Code>> codes_;  // The most recently used comes first.
};

}  // namespace teracl::runtime::cpu
