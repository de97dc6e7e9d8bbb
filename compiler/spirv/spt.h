#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace teracl::compiler::spirv {

// Reads SPIRV-LLVM-Translator's text form: the header's five numbers, then an instruction a line, as a word count, an
// opcode's name and operands. An operand is a word in decimal, a quoted string, or the name of a capability, a
// decoration, a linkage type or an extended instruction. Lines with a word count of 0 are skipped. Throws InvalidInput.
[[nodiscard]] std::vector<std::uint32_t> parse_translator_text(std::string_view text);

}  // namespace teracl::compiler::spirv
