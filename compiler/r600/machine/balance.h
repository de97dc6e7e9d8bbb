#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::r600::machine {

// Regroups chains of one associative integer operation so that what is known first is combined first. The count of
// operations stays, but fewer of them wait for each other.
void balance_chains(llvm::Function& function);

}  // namespace teracl::r600::machine
