#pragma once

#include <string>

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace teracl::compiler::cpu {

inline constexpr const char* kEntrySymbol = "teracl_groups";

// Gives the module the host's triple and layout. Its own layouts must be frozen already.
void retarget_to_host(llvm::Module& module);

// An ELF object file that defines `entry` as kEntrySymbol.
[[nodiscard]] std::string emit_object_code(llvm::Function& entry);

}  // namespace teracl::compiler::cpu
