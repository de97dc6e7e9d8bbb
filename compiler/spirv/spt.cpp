#include "compiler/spirv/spt.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "compiler/error.h"
#include "compiler/spirv/binary.h"
#include "compiler/spirv/grammar.h"

namespace teracl::compiler::spirv {
namespace {

std::optional<std::uint32_t> parse_word(std::string_view token) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), value);
  if (error != std::errc() || end != token.end() || value < INT32_MIN || value > UINT32_MAX) return std::nullopt;
  return static_cast<std::uint32_t>(value);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  std::vector<std::uint32_t> parse() && {
    while (words_.size() < kHeaderWords) {
      if (!find_line()) fail("the header needs five numbers");
      words_.push_back(number("a number of the header"));
    }
    while (find_line()) read_instruction();
    return std::move(words_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    const auto line = std::ranges::count(text_.substr(0, position_), '\n') + 1;
    throw InvalidInput(fmt::format("invalid SPIR-V text, line {}: {}", line, cause));
  }

  void move_to(std::size_t position) { position_ = std::min(position, text_.size()); }
  void skip_line() { move_to(text_.find('\n', position_)); }

  // Moves to the next token, if this line has one.
  bool find_token() {
    move_to(text_.find_first_not_of(" \t\f\v", position_));
    if (text_.substr(position_).starts_with(';')) skip_line();
    return position_ < text_.size() && text_[position_] != '\n';
  }

  bool find_line() {
    while (position_ < text_.size() && !find_token()) move_to(position_ + 1);
    return position_ < text_.size();
  }

  std::string_view token() {
    const std::size_t start = position_;
    move_to(text_.find_first_of(" \t\f\v\n;", start));
    return text_.substr(start, position_ - start);
  }

  std::uint32_t number(std::string_view what) {
    const std::string_view text = token();
    const std::optional<std::uint32_t> word = parse_word(text);
    if (!word) fail(fmt::format("expected {}, found '{:.40}'", what, text));
    return *word;
  }

  void read_string() {
    std::string content;
    std::size_t next = position_ + 1;
    for (; next < text_.size() && text_[next] != '"'; ++next) {
      if (text_.substr(next, 2) == "\\\"") ++next;
      content += text_[next];
    }
    if (next == text_.size()) fail("a string has no closing quote");
    move_to(next + 1);
    append_string(words_, content);
  }

  // The name is the next operand of the instruction whose operands so far are `operands`.
  std::optional<std::uint32_t> named_operand(std::uint32_t op, Words operands, std::string_view name) const {
    if (op == spv::OpCapability) return number_of(Kind::Capability, name);
    if (op == spv::OpExtInst) {
      // Other sets are debug information, of which the reader skips every instruction.
      return operands.size() == 3 && operands[2] != opencl_set_ ? 0 : number_of(Kind::OpenClStd, name);
    }
    for (const Kind kind : {Kind::Decoration, Kind::LinkageType, Kind::BuiltIn}) {
      if (const auto word = number_of(kind, name)) return word;
    }
    return std::nullopt;
  }

  void read_instruction() {
    const std::uint32_t stated_count = number("a word count");
    if (stated_count == 0) return skip_line();
    if (!find_token()) fail("the word count is not followed by an opcode");
    const std::string_view name = token();
    const std::optional<std::uint32_t> op = number_of(Kind::Op, name);
    if (!op) fail(fmt::format("unknown or unsupported opcode '{:.60}'", name));

    const std::size_t start = words_.size();
    words_.push_back(0);
    bool has_string = false;
    while (find_token()) {
      if (text_[position_] == '"') {
        read_string();
        has_string = true;
        continue;
      }
      const std::string_view operand = token();
      std::optional<std::uint32_t> word = parse_word(operand);
      if (!word) word = named_operand(*op, Words(words_).subspan(start + 1), operand);
      if (!word) fail(fmt::format("unknown or unsupported operand '{:.60}' of {}", operand, name));
      words_.push_back(*word);
    }
    // These files are edited by hand, and the translator minds neither a string's stated length nor the id bound.
    const std::size_t count = words_.size() - start;
    if ((count != stated_count && !has_string) || count > kMaxInstructionWords) {
      fail(fmt::format("{} has a word count of {}, but takes {} words", name, stated_count, count));
    }
    words_[start] = first_word(*op, count);
    const Instruction in = decode(Words(words_).subspan(start));
    words_[kIdBoundWord] = std::max(words_[kIdBoundWord], in.result + 1);
    if (in.op == spv::OpExtInstImport && in.string(0) == "OpenCL.std") opencl_set_ = in.result;
  }

  std::string_view text_;
  std::size_t position_ = 0;
  std::vector<std::uint32_t> words_;
  Id opencl_set_ = 0;
};

}  // namespace

std::vector<std::uint32_t> parse_translator_text(std::string_view text) { return Parser(text).parse(); }

}  // namespace teracl::compiler::spirv
