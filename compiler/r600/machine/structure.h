#pragma once

// Lays a reducible function out as ifs, loops and breaks, with each block once.
//
// A block with one way in nests inside its predecessor's branch. Any other follows the code of its dominator. Where
// work-items that are bound for different blocks travel together, each carries its destination's label, and a guard
// admits only its own. Labels rise along the layout; going round a loop again has the label of the loop's end.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
}  // namespace llvm

namespace teracl::r600::machine {

using Label = std::uint32_t;

struct Step {
  enum class Kind : std::uint8_t {
    Code,   // the block's instructions
    If,     // its branch takes `successor`
    Break,  // likewise
    Guard,  // if the work-item carries `label`
    Leave,  // break if it carries a label above `label`
    Else,
    EndIf,
    Loop,
    EndLoop,
  };

  Kind kind;
  llvm::BasicBlock* block = nullptr;
  unsigned successor = 0;
  Label label = 0;
  std::array<std::optional<Label>, 2> carried{};  // for Code: what each way out must carry; a return is the first
};

// Throws CompileError if the control flow is irreducible.
[[nodiscard]] std::vector<Step> structure(llvm::Function& function);

}  // namespace teracl::r600::machine
