#pragma once

#include <cstdint>

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::r600::legalize {

// What may run for work-items that do not need it.
enum class Speculation : std::uint8_t { Arithmetic, Loads };

// Turns branches round short blocks without effects into selects, and chains of such branches into one. A branch costs
// a group and two clause switches, whereas extra operations often fill slots that were empty. It takes a lowered kernel
// or legal IR, and speculates the loads of only the first.
void flatten_short_branches(llvm::Function& function, Speculation speculation = Speculation::Arithmetic);

}  // namespace teracl::r600::legalize
