#pragma once

#include <exception>
#include <memory>
#include <string>

namespace llvm {
class Function;
class Module;
class TargetMachine;
}  // namespace llvm

namespace teracl::compiler::cpu {

inline constexpr const char* kEntrySymbol = "teracl_groups";

// LLVM's description of the host's processor, which serves one thread for as long as this lives.
class HostMachine {
 public:
  HostMachine();
  ~HostMachine();

  // Lets the function use the widest registers.
  static void tune(llvm::Function& function);

  [[nodiscard]] llvm::TargetMachine& operator*() const { return *machine_; }
  [[nodiscard]] llvm::TargetMachine* operator->() const { return machine_.get(); }

 private:
  std::unique_ptr<llvm::TargetMachine> machine_;
  int exceptions_ = std::uncaught_exceptions();
};

// Gives the module the host's triple and layout. Its own layouts must be frozen already.
void retarget_to_host(llvm::Module& module);

// An ELF object file that defines `entry` as kEntrySymbol.
[[nodiscard]] std::string emit_object_code(llvm::Function& entry);

}  // namespace teracl::compiler::cpu
