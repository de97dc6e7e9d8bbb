#include "compiler/clc/source_limits.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>

#include "compiler/allocation_limit.h"
#include "compiler/error.h"
#include "compiler/limits.h"

namespace teracl::compiler::clc {
namespace {

// Clang's parser takes quadratic time in the depth. At 7.75 MiB it also moves to a new thread, where nothing would
// catch a refusal.
constexpr std::uintptr_t kMaxParserStackBytes = 7680U << 10;
// A long token counts as several, since pasting and quoting can double one again and again.
constexpr unsigned kBytesPerToken = 32;

std::uintptr_t stack_position() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

class SourceWatcher : public clang::PPCallbacks {
 public:
  explicit SourceWatcher(const clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro, clang::SourceRange /*range*/,
                    const clang::MacroArgs* /*arguments*/) override {
    count(name, macro.getMacroInfo()->getNumTokens());
  }

  void see(const clang::Token& token) {
    count(token, 1 + (token.isAnnotation() ? 0 : token.getLength() / kBytesPerToken));
    // Tokens in directives and macro arguments do not reach the parser.
    if (std::exchange(parsed_tokens_, preprocessor_.getTokenCount()) == preprocessor_.getTokenCount()) return;
    // A chain such as a + b + c is parsed in a loop, but gives a tree as deep as it is long, which Clang recurses on.
    switch (token.getKind()) {
      case clang::tok::l_brace: enclosing_.push_back(std::exchange(chain_, {.is_list = opens_list()})); break;
      case clang::tok::r_brace:
        if (!enclosing_.empty()) chain_ = enclosing_.pop_back_val();
        if (chain_.parentheses == 0) chain_.operators = 0;
        break;
      case clang::tok::l_paren: ++chain_.parentheses; break;
      case clang::tok::r_paren: --chain_.parentheses; break;
      case clang::tok::semi: chain_.operators = 0; break;
      case clang::tok::comma:
        chain_.operators = chain_.is_list && chain_.parentheses == 0 ? 0 : chain_.operators + 1;
        break;
      default: chain_.operators += clang::tok::getPunctuatorSpelling(token.getKind()) != nullptr ? 1 : 0;
    }
    previous_ = token.getKind();
    if (chain_.operators > kMaxExpressionOperators) {
      refuse(token, fmt::format("an expression has more than {} operators", kMaxExpressionOperators));
    }
  }

 private:
  // The expression being read, within one pair of braces.
  struct Chain {
    bool is_list = false;  // The braces are an initialiser's, whose commas are not operators.
    int parentheses = 0;
    std::uint64_t operators = 0;
  };

  [[nodiscard]] bool opens_list() const { return previous_ == clang::tok::equal || chain_.is_list; }

  void count(const clang::Token& token, std::uint64_t tokens) {
    tokens_ += tokens;
    if (tokens_ > kMaxSourceTokens)
      refuse(token, fmt::format("the source expands to over {} tokens", kMaxSourceTokens));
    if (stack_start_ > stack_position() + kMaxParserStackBytes) refuse(token, "the source is nested too deeply");
    require_spare_memory();
  }

  [[noreturn]] void refuse(const clang::Token& token, const std::string& reason) const {
    const unsigned line = preprocessor_.getSourceManager().getExpansionLineNumber(token.getLocation());
    throw CompileError(fmt::format("line {}: error: {}, which is past this compiler's limit", line, reason));
  }

  const clang::Preprocessor& preprocessor_;
  unsigned parsed_tokens_ = 0;
  std::uintptr_t stack_start_ = stack_position();
  std::uint64_t tokens_ = 0;
  clang::tok::TokenKind previous_ = clang::tok::unknown;
  Chain chain_;
  llvm::SmallVector<Chain> enclosing_;
};

}  // namespace

void enforce_source_limits(clang::Preprocessor& preprocessor) {
  auto watcher = std::make_unique<SourceWatcher>(preprocessor);
  preprocessor.setPreprocessToken(true);
  preprocessor.setTokenWatcher([&watcher = *watcher](const clang::Token& token) { watcher.see(token); });
  preprocessor.addPPCallbacks(std::move(watcher));
}

}  // namespace teracl::compiler::clc
