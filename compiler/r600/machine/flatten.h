#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::r600::machine {

// Turns branches round short blocks without effects into selects, and chains of such branches into one. A branch costs
// a group and two clause switches, whereas extra operations often fill slots that were empty.
void flatten_short_branches(llvm::Function& function);

}  // namespace teracl::r600::machine
