#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// The forms in which SPIR-V is kept in files. Text may have a byte-order mark, comments and any line ending.
namespace teracl::compiler::spirv {

enum class Form : std::uint8_t {
  Binary,
  Assembly,        // SPIRV-Tools' .spvasm
  TranslatorText,  // SPIRV-LLVM-Translator's .spt
};

// Judges by content. Gives nothing for what does not start as SPIR-V does.
[[nodiscard]] std::optional<Form> detect_form(std::span<const std::byte> file);

// The binary module that `file` holds in any of the forms. Assembly has the version of its "; Version:" comment, or
// else 1.0 if it assembles as that, or else the first version that it does. Throws InvalidInput, naming the line.
[[nodiscard]] std::vector<std::byte> to_binary(std::span<const std::byte> file);

}  // namespace teracl::compiler::spirv
