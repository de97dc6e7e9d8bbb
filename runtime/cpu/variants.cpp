#include "runtime/cpu/variants.h"

#include <algorithm>

#include "runtime/cpu/perf_map.h"

namespace teracl::runtime::cpu {
namespace {

constexpr std::size_t kMostFamilies = 16;
constexpr std::size_t kMostVariants = 32;
// Loading code says nothing of what compiling its rival would cost, and the run that stored it did not need one.
constexpr std::chrono::milliseconds kUnknownCompileTime{400};

// Moves the entry with that key to the front of `recent`, making it if there is none.
template <typename Entry, typename Key, typename Projection, typename Make>
const Entry& use(std::vector<Entry>& recent, std::size_t most, const Key& key, Projection key_of, const Make& make) {
  if (const auto found = std::ranges::find(recent, key, key_of); found != recent.end()) {
    std::rotate(recent.begin(), found, found + 1);
  } else {
    recent.insert(recent.begin(), make());
    if (recent.size() > most) recent.pop_back();
  }
  return recent.front();
}

}  // namespace

Routine::Routine(const compiler::cpu::CompiledKernel& compiled, std::string_view kernel_name)
    : arenas(compiled.arenas), loaded(compiled.object) {
  name_for_perf(loaded.function(), compiled.object, kernel_name);
}

void Variants::compile_rival(Code& code) noexcept {
  try {
    const std::scoped_lock lock(mutex_);
    code.rival.emplace(family_for(code.assumptions).compiler.compile(code.variant, compiler::cpu::Choice::Rival),
                       info_.name);
    // Local arguments are laid out after the kernel's own variables, once for both.
    code.trial.compiled(code.rival->arenas.local <= code.first.arenas.local);
  } catch (const std::exception&) {
    code.trial.compiled(false);
  }
}

Variants::Family& Variants::family_for(const Assumptions& assumptions) {
  return *use(families_, kMostFamilies, assumptions, &Family::assumptions,
              [&] { return std::unique_ptr<Family>(new Family{assumptions, {program_, info_, assumptions}}); });
}

std::shared_ptr<Code> Variants::code_in(Family& family, const compiler::cpu::Variant& variant) const {
  return use(family.codes, kMostVariants, variant, &Code::variant, [&] {
    const auto start = std::chrono::steady_clock::now();
    const compiler::cpu::CompiledKernel compiled = family.compiler.compile(variant, compiler::cpu::Choice::Likelier);
    std::chrono::nanoseconds compile_time = std::chrono::steady_clock::now() - start;
    if (compiled.has_rival && compiled.was_cached && !family.compiler.is_cached(variant, compiler::cpu::Choice::Rival))
      compile_time = kUnknownCompileTime;
    auto code = std::make_shared<Code>(family.assumptions, variant, compiled, info_.name, compile_time);
    if (variant.private_tallies) code->tallies = family.compiler.tallies();
    code->cost.may_contend = family.compiler.traits().has_global_atomics && !variant.private_tallies;
    return code;
  });
}

}  // namespace teracl::runtime::cpu
