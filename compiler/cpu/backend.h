#pragma once

#include <memory>
#include <string>

#include "compiler/cpu/abi.h"
#include "compiler/cpu/kernel_traits.h"
#include "compiler/module.h"
#include "compiler/passes/known_words.h"

namespace teracl::compiler {
struct LoweredKernel;
}  // namespace teracl::compiler

namespace teracl::compiler::cpu {

[[nodiscard]] Features features();

enum class Lanes : std::uint8_t;

struct CompiledKernel {
  std::string object;  // An ELF file whose kEntrySymbol is a GroupFunction.
  ArenaSizes arenas;
  bool has_rival = false;  // Only timing can tell whether Choice::Rival is quicker.
  bool was_cached = false;
};

// How far the trial of a variant's two ways has come. It is pending once both are compiled.
enum class Verdict : std::uint8_t { None, Pending, LikelierWon, RivalWon };

// What is known of a launch's arguments before the kernel is optimised.
struct Assumptions {
  bool disjoint_buffers = true;
  std::vector<KnownWord> known_words{};

  bool operator==(const Assumptions&) const = default;
};

// An executable, and the digest that stands for it and for this processor in the cache.
struct Program {
  explicit Program(std::shared_ptr<const Module> executable);

  // Throws CompileError if a kernel uses what cannot be compiled. It is much quicker than making machine code.
  void check_kernels() const;

  std::shared_ptr<const Module> executable;
  std::string digest;
};

// Makes the variants of one kernel. It serves one thread at a time, and throws CompileError.
class KernelCompiler {
 public:
  // The program must outlive it.
  KernelCompiler(const Program& program, const KernelInfo& kernel, Assumptions assumptions);
  ~KernelCompiler();

  [[nodiscard]] const KernelTraits& traits() const { return traits_; }
  [[nodiscard]] const std::vector<Tally>& tallies() const { return tallies_; }
  [[nodiscard]] CompiledKernel compile(const Variant& variant, Choice choice);

  // These use the user's cache alone, since a program's binary should not depend on timings.
  [[nodiscard]] Verdict recall(const Variant& variant) const;
  void remember(const Variant& variant, Verdict verdict) const;

 private:
  void examine();
  [[nodiscard]] LoweredKernel lower(std::optional<Extent> local_size, bool keeps_vectors = false) const;
  [[nodiscard]] Lanes lanes_for(const Variant& variant) const;
  [[nodiscard]] CompiledKernel generate(LoweredKernel lowered, const Variant& variant, Lanes lanes) const;

  const Module& executable_;
  const KernelInfo& kernel_;
  std::string key_;  // Stands for the kernel in the keys of its variants.
  Assumptions assumptions_;
  KernelTraits traits_;
  std::vector<Tally> tallies_;
  std::unique_ptr<LoweredKernel> unused_;  // What the traits were read from, until a variant takes it.
};

}  // namespace teracl::compiler::cpu
