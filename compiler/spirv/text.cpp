#include "compiler/spirv/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "compiler/byte_order_mark.h"
#include "compiler/error.h"
#include "compiler/spirv/binary.h"
#include "compiler/spirv/spt.h"
#include "compiler/spirv/tools_object.h"

namespace teracl::compiler::spirv {
namespace {

constexpr std::array kEnvironments{SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2,
                                   SPV_ENV_UNIVERSAL_1_3, SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5,
                                   SPV_ENV_UNIVERSAL_1_6};

// Without a byte-order mark or a terminating NUL, and with every line ended by a line feed.
std::string as_text(std::span<const std::byte> file) {
  std::string_view raw = without_byte_order_mark({reinterpret_cast<const char*>(file.data()), file.size()});
  raw = raw.substr(0, raw.find_last_not_of('\0') + 1);
  std::string text;
  text.reserve(raw.size() + 1);
  for (std::size_t i = 0; i < raw.size(); ++i) {
    if (raw.substr(i, 2) != "\r\n") text += raw[i] == '\r' ? '\n' : raw[i];
  }
  return text + '\n';
}

std::size_t end_of_leading_comments(std::string_view text) {
  std::size_t position = 0;
  while (position < text.size() &&
         (text[position] == ';' || std::isspace(static_cast<unsigned char>(text[position])))) {
    position = text[position] == ';' ? text.find('\n', position) : position + 1;
  }
  return position;
}

std::optional<Form> detect_text_form(std::string_view text) {
  text.remove_prefix(end_of_leading_comments(text));
  if (text.starts_with(std::to_string(spv::MagicNumber))) return Form::TranslatorText;
  if (text.starts_with('%')) {  // LLVM IR can start with a name too, but assigns no "Op...".
    text.remove_prefix(std::min(text.find('='), text.size()));
    text.remove_prefix(std::min(text.find_first_not_of("= \t\n"), text.size()));
  }
  if (text.size() > 2 && text.starts_with("Op") && text[2] >= 'A' && text[2] <= 'Z') return Form::Assembly;
  return std::nullopt;
}

std::vector<std::byte> as_bytes(Words words) {
  const auto bytes = std::as_bytes(words);
  return {bytes.begin(), bytes.end()};
}

std::size_t stated_minor_version(std::string_view text) {
  constexpr std::string_view kPrefix = "; Version: 1.";
  const std::size_t position = text.substr(0, end_of_leading_comments(text)).find(kPrefix);
  if (position == std::string_view::npos) return 0;
  const auto minor = static_cast<std::size_t>(text[position + kPrefix.size()] - '0');
  return minor < kEnvironments.size() ? minor : 0;
}

std::vector<std::byte> assemble(std::string_view text) {
  std::string message;
  for (const spv_target_env environment : std::span(kEnvironments).subspan(stated_minor_version(text))) {
    const ToolsObject<spv_context_t> context(spvContextCreate(environment));
    spv_binary binary = nullptr;
    spv_diagnostic fault = nullptr;
    // Numbered ids keep their numbers, so that messages point at the file's own lines.
    const spv_result_t result = spvTextToBinaryWithOptions(
        context.get(), text.data(), text.size(), SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, &binary, &fault);
    const ToolsObject<spv_binary_t> owned_binary(binary);
    const ToolsObject<spv_diagnostic_t> owned_fault(fault);
    if (result == SPV_SUCCESS) return as_bytes({binary->code, binary->wordCount});
    if (fault != nullptr) message = fmt::format(", line {}: {}", fault->position.line + 1, fault->error);
  }
  throw InvalidInput("invalid SPIR-V assembly" + message);
}

}  // namespace

std::optional<Form> detect_form(std::span<const std::byte> file) {
  return has_magic_number(file) ? Form::Binary : detect_text_form(as_text(file));
}

std::vector<std::byte> to_binary(std::span<const std::byte> file) {
  if (file.empty()) throw InvalidInput("the SPIR-V module is empty");
  if (has_magic_number(file)) return {file.begin(), file.end()};
  const std::string text = as_text(file);
  const std::optional<Form> form = detect_text_form(text);
  if (!form) throw InvalidInput("not SPIR-V: it starts with neither the magic number nor an instruction in UTF-8 text");
  // The assembler would take it for the end of the text.
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    const auto line = std::ranges::count(text.substr(0, nul), '\n') + 1;
    throw InvalidInput(fmt::format("invalid SPIR-V text, line {}: it has a NUL character", line));
  }
  return form == Form::Assembly ? assemble(text) : as_bytes(parse_translator_text(text));
}

}  // namespace teracl::compiler::spirv
