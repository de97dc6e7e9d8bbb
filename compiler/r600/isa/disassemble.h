#pragma once

// Text with AMD's mnemonics. Each clause is printed under its CF instruction, and targets are indices of those.

#include <string>

#include "compiler/r600/isa/program.h"

namespace teracl::r600 {

[[nodiscard]] std::string disassemble(const Program& program);

// One line each, without a newline.
[[nodiscard]] std::string to_string(const AluInstruction& instruction);
[[nodiscard]] std::string to_string(const Fetch& fetch);
[[nodiscard]] std::string to_string(const CfInstruction& instruction);

}  // namespace teracl::r600
