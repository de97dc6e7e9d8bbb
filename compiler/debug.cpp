#include "compiler/debug.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace teracl {
namespace {

struct DebugWord {
  std::string_view word;
  std::string_view meaning;
};

constexpr auto kWords = std::to_array<DebugWord>({
    // Runtime.
    {"errors", "print each failed API call with its cause, each build's log, and at exit a count of launches"},

    // Shared passes.
    {"ir", "print each kernel's IR as the back ends receive it"},
    {"no-cache", "bypass the kernel cache, as all words but errors do"},
    {"no-optimize", "run only the shared passes that the back ends need"},
    {"verify", "check the IR after every pass"},

    // CPU back end.
    {"cpu-ir", "print each work-group function's IR"},
    {"cpu-asm", "print each work-group function's machine code"},
    {"cpu-avx2", "use no more than AVX2"},
    {"cpu-sse2", "use no more than SSE2"},
    {"cpu-rival", "start with one work-item at a time where lanes look quicker, and the reverse"},
    {"cpu-reference", "run one work-item at a time, unoptimised"},
    {"perf-map", "name kernels for a perf that did not start the process"},

    // r600 back end.
    {"r600-ir", "print each kernel's IR as instruction selection receives it"},
    {"r600-asm", "print each kernel's GPU code"},
    {"r600-passes", "print the machine passes' own form after each of them"},
    {"r600-forms", "print the guess at the cost of each arrangement of work-items that is tried"},
    {"r600-no-merge", "run one work-item in each thread"},
    {"r600-always-merge", "merge and regroup work-items wherever that is possible, even if it does not pay"},
    {"r600-no-tables", "copy no table into local memory"},
    {"r600-no-own-clearing", "wipe local memory in a dispatch of its own, even for small launches"},
    {"r600-no-flatten", "keep short branches instead of turning them into selects"},
    {"r600-no-balance", "keep the order of chains of integer additions and bit operations"},
    {"r600-no-hoist", "move no arithmetic into the empty slots of earlier blocks"},
    {"r600-no-coalesce", "keep the copies of phis"},
    {"r600-no-reorder", "schedule instructions in their original order"},
    {"r600-no-frame", "keep private arrays in memory, even those that fit in registers"},
    {"r600-no-pairs", "read one dword of local memory at a time"},
    {"r600-no-predicate", "jump over the short arms of ifs instead of running them under the predicate"},
    {"r600-no-forward", "read no result from PV or PS"},
    {"r600-no-temporaries", "use no clause temporaries"},
});

void print_words(std::string_view unknown) {
  std::string text = fmt::format("TeraCL: TERACL_DEBUG has no word '{}'. The words are:\n", unknown);
  for (const DebugWord& row : kWords) text += fmt::format("  {:<20} {}\n", row.word, row.meaning);
  std::fputs(text.c_str(), stderr);
}

std::vector<std::string_view> read_words() {
  std::vector<std::string_view> words;
  const char* variable = std::getenv("TERACL_DEBUG");
  if (variable == nullptr) return words;
  std::istringstream list(variable);
  for (std::string word; std::getline(list >> std::ws, word, ',');) {
    const auto* row = std::ranges::find(kWords, word, &DebugWord::word);
    if (row != kWords.end()) {
      words.push_back(row->word);
    } else if (!word.empty()) {
      print_words(word);
    }
  }
  return words;
}

// Never destroyed: the driver's threads may still be compiling while the host exits.
const std::vector<std::string_view>& enabled_words() {
  static const auto& words = *new std::vector<std::string_view>(read_words());
  return words;
}

}  // namespace

bool debug_enabled(std::string_view word) { return std::ranges::count(enabled_words(), word) != 0; }

bool debug_bypasses_cache() {
  return std::ranges::any_of(enabled_words(), [](std::string_view word) { return word != "errors"; });
}

}  // namespace teracl
