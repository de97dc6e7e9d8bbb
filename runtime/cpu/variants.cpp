#include "runtime/cpu/variants.h"

#include <algorithm>

#include "runtime/cpu/perf_map.h"

namespace teracl::runtime::cpu {
namespace {

constexpr std::size_t kMostFamilies = 16;
constexpr std::size_t kMostVariants = 32;

using compiler::cpu::Choice;
using compiler::cpu::Verdict;

Choice other_than(Choice choice) { return choice == Choice::Likelier ? Choice::Rival : Choice::Likelier; }

// How long a variant runs before its other way is tried. `compile_time` is absent for code from the cache.
std::chrono::nanoseconds wait_for_rival(Verdict verdict, std::optional<std::chrono::nanoseconds> compile_time) {
  // Long enough to measure a turn.
  constexpr std::chrono::nanoseconds kWhenCompiled = std::chrono::microseconds(100);
  constexpr std::chrono::nanoseconds kShortest = std::chrono::milliseconds(2);
  // An earlier process needed no trial or held one, but this one's data may differ.
  constexpr std::chrono::nanoseconds kWhenSettled = std::chrono::milliseconds(100);
  if (verdict == Verdict::Pending) return kWhenCompiled;
  // Code for one item at a time compiles in a fraction of the time that code for lanes does.
  return verdict == Verdict::None && compile_time ? std::max(kShortest, *compile_time / 4) : kWhenSettled;
}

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
  if (name_for_perf(loaded.function(), compiled.object, kernel_name)) loaded.keep_forever();
}

void Variants::serve_trial(Code& code, Trial::Duty duty) noexcept {
  if (duty == Trial::Duty::None) return;
  try {
    const std::scoped_lock lock(mutex_);
    compiler::cpu::KernelCompiler& compiler = family_for(code.assumptions).compiler;
    if (duty == Trial::Duty::RememberWinner) {
      const bool is_upset = (code.trial.stage() == Trial::Stage::RivalWon) == (code.first_choice == Choice::Likelier);
      compiler.remember(code.variant, is_upset ? Verdict::RivalWon : Verdict::LikelierWon);
      return;
    }
    const compiler::cpu::CompiledKernel rival = compiler.compile(code.variant, other_than(code.first_choice));
    // The launch may well have ended meanwhile.
    if (!rival.was_cached) compiler.remember(code.variant, Verdict::Pending);
    code.rival.emplace(rival, info_.name);
    // Local arguments are laid out after the kernel's own variables, once for both.
    code.trial.compiled(code.rival->arenas.local <= code.first.arenas.local);
  } catch (const std::exception&) {
    if (duty == Trial::Duty::CompileRival) code.trial.compiled(false);
  }
}

Variants::Family& Variants::family_for(const Assumptions& assumptions, const Notice& before_compiling) {
  return *use(families_, kMostFamilies, assumptions, &Family::assumptions, [&] {
    before_compiling();
    return std::unique_ptr<Family>(new Family{assumptions, {program_, info_, assumptions}});
  });
}

std::shared_ptr<Code> Variants::code_in(Family& family, const compiler::cpu::Variant& variant,
                                        const Notice& before_compiling) const {
  return use(family.codes, kMostVariants, variant, &Code::variant, [&] {
    before_compiling();
    const auto start = std::chrono::steady_clock::now();
    compiler::cpu::CompiledKernel compiled = family.compiler.compile(variant, Choice::Likelier);
    const auto compile_time =
        compiled.was_cached ? std::nullopt : std::optional(std::chrono::steady_clock::now() - start);
    const Verdict verdict = compiled.has_rival ? family.compiler.recall(variant) : Verdict::None;
    const Choice choice = verdict == Verdict::RivalWon ? Choice::Rival : Choice::Likelier;
    if (choice == Choice::Rival) compiled = family.compiler.compile(variant, choice);
    auto code = std::make_shared<Code>(family.assumptions, variant, compiled, info_.name, choice,
                                       wait_for_rival(verdict, compile_time));
    if (variant.private_tallies) code->tallies = family.compiler.tallies();
    code->cost.may_contend = family.compiler.traits().has_global_atomics && !variant.private_tallies;
    return code;
  });
}

}  // namespace teracl::runtime::cpu
