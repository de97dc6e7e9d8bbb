#include "compiler/clc/options.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <utility>

#include "compiler/error.h"

namespace teracl::compiler::clc {
namespace {

using Names = std::initializer_list<llvm::StringRef>;

bool is_one_of(llvm::StringRef word, Names names) { return llvm::is_contained(names, word); }

// Both the compiler and the linker take these. Each only permits something, so the linker may ignore them.
bool relaxes_mathematics(llvm::StringRef word) {
  return is_one_of(word, {"-cl-mad-enable", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
                          "-cl-finite-math-only", "-cl-fast-relaxed-math"});
}

bool is_unused_permission(llvm::StringRef word) {
  return is_one_of(word, {"-cl-denorms-are-zero", "-cl-no-subgroup-ifp", "-cl-no-signed-zeroes"});
}

// What programs written for these cards pass to AMD's driver, to tune it or to choose what its binaries hold.
bool is_amd_option(llvm::StringRef word) {
  if (word.size() == 3 && word.starts_with("-O")) return llvm::StringRef("012345s").contains(word.back());
  if (word.starts_with("-save-temps")) return true;
  if (word.consume_front("-fno-") || word.consume_front("-f")) {
    return word.starts_with("bin-") || is_one_of(word, {"alias", "use-native", "per-pointer-uav", "inline"});
  }
  return is_one_of(word, {"-O", "-legacy"});
}

// Options that change no compiled code here. Argument information is always kept.
bool has_no_effect(llvm::StringRef word) {
  return word.empty() || is_unused_permission(word) || is_amd_option(word) ||
         is_one_of(word, {"-cl-opt-disable", "-cl-strict-aliasing", "-cl-kernel-arg-info"});
}

bool consume_continuation(llvm::StringRef& rest) { return rest.consume_front("\\\n") || rest.consume_front("\\\r\n"); }

// Takes what follows an opening quote from `rest`, up to and with the closing one.
std::string take_quoted(char quote, llvm::StringRef& rest) {
  const llvm::StringRef start = rest;
  std::string text;
  while (!rest.consume_front({&quote, 1})) {
    if (rest.empty())
      throw InvalidOptions(fmt::format("a quote in the options is not closed: {}{}", quote, start.str()));
    if (quote == '"' && consume_continuation(rest)) continue;
    if (quote == '"' && is_one_of(rest.take_front(2), {R"(\")", R"(\\)", R"(\$)", R"(\`)"})) rest = rest.drop_front();
    text += rest.front();
    rest = rest.drop_front();
  }
  return text;
}

// As a POSIX shell does, without its expansions. LLVM's tokenisers drop empty words, and backslashes inside quotes.
std::vector<std::string> split(llvm::StringRef rest) {
  std::vector<std::string> words;
  bool is_in_word = false;
  while (!rest.empty()) {
    if (consume_continuation(rest)) continue;
    const char first = rest.front();
    rest = rest.drop_front();
    const bool was_in_word = std::exchange(is_in_word, !llvm::isSpace(first));
    if (!is_in_word) continue;
    std::string& word = was_in_word ? words.back() : words.emplace_back();
    if (first == '"' || first == '\'') {
      word += take_quoted(first, rest);
    } else if (first == '\\' && !rest.empty()) {
      word += rest.front();
      rest = rest.drop_front();
    } else {
      word += first;
    }
  }
  return words;
}

std::string checked_standard(llvm::StringRef name) {
  const std::string standard = name.upper();
  if (!is_one_of(standard, {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"})) {
    throw InvalidOptions(fmt::format("-cl-std={} is not CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0", name.str()));
  }
  return standard;
}

}  // namespace

CompileOptions parse_compile_options(std::string_view text) {
  CompileOptions options;
  std::vector<std::string>& arguments = options.clang_arguments;
  const std::vector<std::string> words = split(text);
  for (auto next = words.begin(); next != words.end();) {
    llvm::StringRef word = *next++;
    if (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I")) {
      const bool is_joined = word.size() > 2;
      if (!is_joined && next == words.end()) throw InvalidOptions(fmt::format("{} needs a value", word.str()));
      arguments.emplace_back(word.take_front(2));
      arguments.push_back(is_joined ? word.drop_front(2).str() : *next++);
    } else if (word.consume_front("-cl-std=")) {
      options.standard = checked_standard(word);
    } else if (word == "-g") {
      arguments.insert(arguments.end(), {"-debug-info-kind=limited", "-dwarf-version=5", "-gembed-source"});
    } else if (word == "-cl-uniform-work-group-size") {
      options.uniform_groups = true;
    } else if (word == "-cl-denorms-are-zero") {
      arguments.emplace_back("-fdenormal-fp-math-f32=preserve-sign");
    } else if (relaxes_mathematics(word)) {
      arguments.emplace_back(word);
      if (!is_one_of(word, {"-cl-no-signed-zeros", "-cl-finite-math-only"})) {
        arguments.emplace_back("-ffp-contract=fast-honor-pragmas");
      }
    } else if ((word.starts_with("-W") && word.size() > 2 && !word.contains(',')) ||
               is_one_of(word, {"-w", "-cl-single-precision-constant", "-cl-fp32-correctly-rounded-divide-sqrt"})) {
      arguments.emplace_back(word);
    } else if (!has_no_effect(word)) {
      throw InvalidOptions(fmt::format("unknown build option '{}'", word.str()));
    }
  }
  return options;
}

LinkOptions parse_link_options(std::string_view text) {
  LinkOptions options;
  bool enables_link_options = false;
  for (const std::string& word : split(text)) {
    if (word == "-create-library") {
      options.create_library = true;
    } else if (word == "-enable-link-options") {
      enables_link_options = true;
    } else if (!relaxes_mathematics(word) && !has_no_effect(word) && word != "-g") {
      throw InvalidOptions(fmt::format("unknown link option '{}'", word));
    }
  }
  if (enables_link_options && !options.create_library) {
    throw InvalidOptions("-enable-link-options needs -create-library");
  }
  return options;
}

}  // namespace teracl::compiler::clc
